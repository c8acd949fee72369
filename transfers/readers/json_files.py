"""JSON Lines and JSON documents, one item at a time."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import IO, Any

import ijson

from transfers.faults import Place, Problem, Unreadable
from transfers.readers.sources import BYTE_ORDER_MARK, MAX_RECORD, Source

HEAD_SIZE = 2**20
# The keys under which an export may keep its list.
WRAPPERS = ("conversations", "results", "memories", "data", "items", "chats")
# ShareGPT also says "conversations", for the messages of one.
SPEAKER_KEYS = ("from", "role")
# A comment or a Markdown fence. No line of JSON can start so.
REMARK = re.compile(r"\n(?:```|//|#).*")

Items = Iterator[tuple[Place, Any] | Problem]


class Utf8:
    """Text as the bytes that ijson reads, and no more than one item may take.

    It gives at most a line at a time, so `line` is the one that the parser has reached.
    """

    def __init__(self, text: IO[str]) -> None:
        self.text, self.in_item, self.line, self.line_ended = text, 0, 0, True

    def read(self, size: int) -> bytes:
        if not (chunk := self.text.readline(size)):
            return b""
        self.in_item += len(chunk)
        if self.in_item > MAX_RECORD:
            raise Unreadable("huge_record")
        starts_line, self.line_ended = self.line_ended, chunk[-1] in "\r\n"
        if starts_line:
            self.line += 1
            chunk = REMARK.sub("\n", "\n" + chunk.lstrip(BYTE_ORDER_MARK))
        return chunk.encode()


def without_remarks(text: str) -> str:
    return REMARK.sub("", "\n" + text).strip()


def json_items(source: Source) -> Items:
    head = without_remarks(source.head(HEAD_SIZE))
    prefix = list_in(head)
    return lines_of(source) if is_json_lines(head, prefix) else items_of(source, prefix)


def list_in(head: str) -> str:
    """ijson's prefix for the document's items: empty if the document is itself the one item."""
    if head.startswith("["):
        return "item"
    prefix = ""
    with suppress(ijson.JSONError, UnicodeError):
        for path, event, value in ijson.parse(io.BytesIO(head.encode()), buf_size=1024):
            if not prefix and event == "start_array" and path in WRAPPERS:
                prefix = f"{path}.item"
            elif prefix and path == prefix and event == "map_key" and value in SPEAKER_KEYS:
                return "" if prefix == "conversations.item" else prefix
            elif event == "end_map" and path in (prefix, ""):
                break
    return prefix


def is_json_lines(head: str, prefix: str) -> bool:
    """Only there does a whole value start a line and another line follow. Any may be broken."""
    lines = list(islice(filter(str.strip, io.StringIO(head, newline="")), 20))
    if not prefix and len(lines) == 1:
        return True
    # A list may have its items one to a line, without being JSON Lines.
    for line in (lines[:1] if prefix else lines) if len(lines) > 1 else ():
        with suppress(ValueError, RecursionError):
            if line[0] in "[{" and json.loads(line):
                return True
    return False


def lines_of(source: Source) -> Items:
    for number, line in enumerate(source.lines(), 1):
        if line := without_remarks(line).rstrip(","):
            try:
                yield Place("line", number), json.loads(line)
            except (ValueError, RecursionError):
                yield Problem("bad_json", Place("line", number))


def items_of(source: Source, prefix: str) -> Items:
    number = 0
    with source.text() as text:
        stream = Utf8(text)
        try:
            items = ijson.items(stream, prefix, use_float=True, multiple_values=True)
            for number, item in enumerate(items, 1):
                stream.in_item = 0
                yield Place("item", number, line=stream.line), item
        except ijson.JSONError:
            # Its own message quotes the file.
            yield Problem("cut_short", Place("item", number + 1, line=stream.line))
