"""Read a file to its end and sort it by user, before any of it is applied."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db import transaction

from profiles.models.subjects import subject_lookup
from profiles.sealing import Keyring
from transfers import holdings
from transfers.entries import Entry, Kind
from transfers.faults import Place, Problem, Unreadable
from transfers.models import Import, Parcel
from transfers.readers.files import read
from transfers.readers.sources import Source

# Small, because a subject is locked while one is written.
PARCEL_SIZE = 50
BUFFER_ENTRIES = 5000
BUFFER_CHARACTERS = 4_000_000
REPORT_COLUMNS = ["format", "counts", "total", "row_problems", "updated_at"]


class Stopped(Exception):
    """The import was cancelled or destroyed while its file was being read."""


@dataclass(frozen=True)
class Contents:
    kind: Kind
    user_id: str
    group: str
    # Each entry's body, with its `place` and `at`.
    entries: list[dict[str, Any]]

    @property
    def place(self) -> Place:
        return Place(*self.entries[0]["place"])


def survey(job: Import, source: Source, keep: Callable[[list[Entry]], None]) -> None:
    """Fill in the job's report, and hand on the entries a bufferful at a time."""
    job.counts, job.row_problems, job.total = {}, [], 0
    users: set[int] = set()
    buffer: list[Entry] = []
    characters = 0
    for found in read(source):
        if isinstance(found, Problem):
            job.note(found)
            continue
        job.format, job.total = job.format or found.format, job.total + 1
        job.count(found.kind)
        if source.options.user and found.user_id not in ("", source.options.user):
            job.count("others")
        if found.at is None and found.kind != Kind.RECORD:
            job.count("undated")
        if found.user_id and hash(found.user_id) not in users:
            users.add(hash(found.user_id))
            job.count("users")
        buffer.append(found)
        characters += len(found.body.get("text") or str(found.body))
        if len(buffer) >= BUFFER_ENTRIES or characters >= BUFFER_CHARACTERS:
            keep(buffer)
            buffer, characters = [], 0
    if not job.total:
        codes = {problem.code for problem in job.problems}
        if "missing_user" in codes:
            job.counts, job.row_problems = {}, []
            raise Unreadable("no_user")
        raise Unreadable("nothing_usable" if codes else "empty")
    keep(buffer)


@transaction.atomic
def store(job: Import, entries: list[Entry]) -> None:
    if holdings.locked(job).status != Import.Status.READING:
        raise Stopped
    job.save(update_fields=REPORT_COLUMNS)
    if not job.dry_run:
        ring = Keyring()
        parcels = [packed(job, ring, some) for some in grouped(job, entries)]
        ring.commit()
        Parcel.objects.bulk_create(parcels, batch_size=500)


def grouped(job: Import, entries: list[Entry]) -> Iterable[list[Entry]]:
    groups: dict[tuple[str, str, str], list[Entry]] = {}
    for entry in entries:
        groups.setdefault((entry.kind, entry.user_id, entry.group), []).append(entry)
    for group in groups.values():
        if all(entry.at for entry in group):
            group.sort(key=lambda entry: entry.at or job.created_at)
        for start in range(0, len(group), PARCEL_SIZE):
            yield group[start : start + PARCEL_SIZE]


def packed(job: Import, ring: Keyring, entries: list[Entry]) -> Parcel:
    head = entries[0]
    lookup = subject_lookup(job.project_id, head.user_id)
    bodies = [entry.body | {"place": entry.place, "at": entry.at} for entry in entries]
    # Not orjson, which refuses some of what a file may hold: huge numbers, lone surrogates.
    clear = json.dumps([head.kind, head.user_id, head.group, bodies], default=datetime.isoformat)
    sealed = ring.seal_bytes(
        job.id, holdings.user_key(lookup), clear.encode(), job.id.bytes + lookup
    )
    at = head.at or job.created_at
    return Parcel(job=job, lookup=lookup, at=at, size=len(entries), ciphertext=sealed)


def unpacked(parcel: Parcel) -> Contents:
    bound_to = parcel.job_id.bytes + bytes(parcel.lookup)
    return Contents(*json.loads(Keyring().open_bytes(parcel.ciphertext, bound_to)))
