"""Read any file that can be imported. Its format is told from its content, never its name."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import PurePosixPath

from transfers.entries import Entry
from transfers.faults import Problem, Unreadable
from transfers.readers.json_files import without_remarks
from transfers.readers.shapes import read_json
from transfers.readers.sources import Source
from transfers.readers.tables import read_csv, read_workbook

JSON_START = re.compile(r"\s*(\{|\[\s*[\[{\]])")
CONVERSATIONS = re.compile(r"conversations(-\d+)?\.json")
DATA_SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", ".tsv")
# Text deflates to a tenth or so, a sheet's XML to a thirtieth, and a bomb to a thousandth.
MAX_RATIO = 200
ALWAYS_SAFE = 10 * 2**20
# A workbook's sheets are streamed, but its other parts are held in memory.
MAX_WORKBOOK_PART = 256 * 2**20


def read(source: Source) -> Iterator[Entry | Problem]:
    """Raises Unreadable, possibly after yielding entries."""
    with source.open() as file:
        magic = file.read(4)
    if magic == b"\xd0\xcf\x11\xe0":
        raise Unreadable("old_excel")
    try:
        yield from read_zip(source) if magic in (b"PK\3\4", b"PK\5\6") else read_text(source)
    except UnicodeError:
        raise Unreadable("encoding") from None
    # A SyntaxError is what XML parsers raise.
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, SyntaxError):
        raise Unreadable("bad_archive") from None


def read_text(source: Source) -> Iterator[Entry | Problem]:
    is_json = JSON_START.match(without_remarks(source.head(4096)))
    return read_json(source) if is_json else read_csv(source)


def read_zip(source: Source) -> Iterator[Entry | Problem]:
    with source.open() as file, zipfile.ZipFile(file) as archive:
        members = archive.infolist()
        is_workbook = "xl/workbook.xml" in archive.namelist()
        wanted = members if is_workbook else data_members(members)
        check_sizes(wanted, packed=file.seek(0, 2))
        if is_workbook:
            held = (m for m in members if not m.filename.startswith("xl/worksheets/sheet"))
            if any(member.file_size > MAX_WORKBOOK_PART for member in held):
                raise Unreadable("bomb")
            yield from read_workbook(source)
            return
        for member in wanted:
            yield from read_text(Source(partial(archive.open, member), source.options))


def data_members(members: list[zipfile.ZipInfo]) -> list[zipfile.ZipInfo]:
    named = [(PurePosixPath(member.filename).name.lower(), member) for member in members]
    if conversations := [member for name, member in named if CONVERSATIONS.fullmatch(name)]:
        return conversations
    data = [member for name, member in named if name.endswith(DATA_SUFFIXES) and name[0] != "."]
    if len(data) != 1:
        raise Unreadable("no_member")
    return data


def check_sizes(members: list[zipfile.ZipInfo], packed: int) -> None:
    """zipfile inflates a little at a time, and never past a member's declared size."""
    for member in members:
        if member.flag_bits & 1 or member.compress_type > zipfile.ZIP_DEFLATED:
            raise Unreadable("bad_archive")
    # Members can overlap, so together they count for no more than the file.
    packed = min(packed, sum(member.compress_size for member in members))
    if sum(member.file_size for member in members) > max(ALWAYS_SAFE, MAX_RATIO * packed):
        raise Unreadable("bomb")
