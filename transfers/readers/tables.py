"""CSV files and workbooks: find the header under any titles, then read the rows."""

import csv
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

from transfers.entries import Entry
from transfers.faults import BadRow, Place, Problem, Unreadable
from transfers.options import Options
from transfers.readers.cells import plain
from transfers.readers.rows import Row, RowReader, checked, columns_in, time_in
from transfers.readers.sources import Source
from transfers.readers.times import Times

SEPARATORS = ",;\t|，"
HEADER_WITHIN = 50
# Room for a message that is too long, so that it is reported as that.
csv.field_size_limit(2**22)

Cells = Iterator[tuple[Place, Sequence[Any]] | Problem]


def read_csv(source: Source) -> Iterator[Entry | Problem]:
    top = list(islice(source.lines(), HEADER_WITHIN))
    for separator in SEPARATORS:
        if find_header(csv_cells(top, separator), source.options):
            break
    else:
        raise Unreadable("no_header" if "".join(top).strip() else "empty")
    return read_table("csv", lambda: csv_cells(source.lines(), separator), source.options)


def csv_cells(lines: Iterable[str], separator: str) -> Cells:
    """After a stray quotation mark, the lines that it swallowed are read again."""
    unread, again, taken, number = iter(lines), deque[str](), list[str](), 1

    def take() -> str | None:
        line = again.popleft() if again else next(unread, None)
        if line is not None:
            taken.append(line)
        return line

    def new_reader() -> Iterator[list[str]]:
        return csv.reader(iter(take, None), delimiter=separator, skipinitialspace=True, strict=True)

    reader = new_reader()
    while True:
        taken.clear()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            yield Problem("bad_quotes", Place("line", number))
            again.extendleft(reversed(taken[1:]))
            number, reader = number + 1, new_reader()
        else:
            yield Place("line", number), cells
            number += len(taken)


def read_workbook(source: Source) -> Iterator[Entry | Problem]:
    import openpyxl  # Slow to import, and few processes ever need it.

    with source.open() as file:
        try:
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        except (KeyError, TypeError, ValueError, OSError):
            raise Unreadable("bad_archive") from None
        sheets = [partial(sheet_cells, sheet, n) for n, sheet in enumerate(book.worksheets, 1)]
        logs = [cells for cells in sheets if find_header(cells(), source.options)]
        if not logs:
            raise Unreadable("no_header")
        for cells in logs:
            yield from read_table("xlsx", cells, source.options)


def sheet_cells(sheet: Any, sheet_number: int) -> Cells:
    sheet.reset_dimensions()  # Some programs declare a wrong size.
    try:
        for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
            yield Place("row", number, sheet_number), cells
    except (ValueError, IndexError):
        raise Unreadable("bad_archive") from None


def find_header(table: Cells, options: Options) -> tuple[list[str], dict[str, int]] | None:
    for found in islice(table, HEADER_WITHIN):
        if not isinstance(found, Problem) and (columns := columns_in(found[1], options)):
            return list(map(plain, found[1])), columns
    return None


def rows_of(table: Cells, options: Options) -> Iterator[tuple[Place, Row] | Problem]:
    heads, columns = find_header(table, options) or ([], {})
    for found in table:
        if isinstance(found, Problem):
            yield found
            continue
        place, cells = found
        # Files that were joined end to end repeat their header.
        if any(map(plain, cells)) and not all(map(is_same, cells, heads)):
            try:
                yield place, checked(cells, len(heads), columns)
            except BadRow as bad:
                yield Problem(str(bad), place)


def is_same(cell: Any, head: str) -> bool:
    return plain(cell) == head


def read_table(
    format: str, table: Callable[[], Cells], options: Options
) -> Iterator[Entry | Problem]:
    def every_time() -> Iterator[Any]:
        rows = rows_of(table(), options)
        return (time_in(found[1]) for found in rows if not isinstance(found, Problem))

    reader = RowReader(format, options, Times(options, every_time))
    for found in rows_of(table(), options):
        if isinstance(found, Problem):
            yield found
            continue
        try:
            yield from reader.entries(found[1], found[0])
        except BadRow as bad:
            yield Problem(str(bad), found[0])
