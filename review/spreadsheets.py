"""CSV downloads in which no cell can be taken for a formula."""

import csv
import io
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

ROWS_PER_CHUNK = 500
FORMULA_STARTS = ("=", "+", "-", "@")


def inert_cell(cell: object) -> object:
    """Numbers stay numbers. Chinese editions also take the full-width signs for a formula."""
    if not isinstance(cell, str):
        return cell
    start = unicodedata.normalize("NFKC", cell.lstrip()[:1])
    return f"'{cell}" if start in FORMULA_STARTS or cell.startswith(("\t", "\r", "\n")) else cell


def csv_chunks(rows: Iterable[Sequence[object]]) -> Iterator[str]:
    # Without the byte order mark, Excel garbles Chinese.
    yield "\ufeff"
    remaining = iter(rows)
    while chunk := list(islice(remaining, ROWS_PER_CHUNK)):
        text = io.StringIO()
        # All text is quoted, so that a reader who splits on semicolons finds no cell inside one.
        csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(
            map(inert_cell, row) for row in chunk
        )
        yield text.getvalue()


def csv_response(filename: str, rows: Iterable[Sequence[object]]) -> StreamingHttpResponse:
    """`rows` starts with the column heads, and is read as the download proceeds."""
    return StreamingHttpResponse(
        csv_chunks(rows),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": content_disposition_header(True, filename) or ""},
    )
