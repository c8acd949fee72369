"""A file that can be read more than once, as bytes or as text, in bounded memory."""

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import IO

from transfers.faults import Unreadable
from transfers.options import Options

MAX_RECORD = 64 * 2**20
BYTE_ORDER_MARK = "\ufeff"

Opener = Callable[[], IO[bytes]]


@dataclass(frozen=True)
class Source:
    open: Opener
    options: Options

    def text(self) -> IO[str]:
        return io.TextIOWrapper(self.open(), self.options.encoding or "utf-8-sig", newline="")

    def head(self, size: int) -> str:
        with self.text() as text:
            return text.read(size).lstrip(BYTE_ORDER_MARK)

    def lines(self) -> Iterator[str]:
        with self.text() as text:
            while line := text.readline(MAX_RECORD):
                if len(line) == MAX_RECORD:
                    raise Unreadable("huge_record")
                yield line.lstrip(BYTE_ORDER_MARK)
