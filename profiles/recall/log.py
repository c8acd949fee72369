"""Record what each recall showed. A web process does it in batches, off the hot path."""

import os
import threading
import time
from collections import Counter, deque
from datetime import timedelta
from typing import Any
from uuid import UUID

import orjson
from django.db import connection, transaction

from profiles.models import Memory, Project, Recall, Subject
from profiles.prepared import columns_of

# Every column of a Recall, and the `session_gap` that tells a first turn without a session id.
Entry = dict[str, Any]

# Beyond this many, as in a long outage, the oldest entries are given up.
MOST_WAITING = 20_000
# How long after a recall its entry may still be on its way from another process.
IN_FLIGHT = timedelta(seconds=3)
LONGEST_WAIT = timedelta(seconds=15)

RECALLS, SUBJECTS, MEMORIES = (model._meta.db_table for model in (Recall, Subject, Memory))
# Holding the subject's lock, an entry cannot slip in after an erasure has begun. A subject that
# is being edited is skipped, and its entries wait.
LOCK = f"""
    SELECT id, id IN (
        SELECT id FROM {SUBJECTS} WHERE id = ANY(%(ids)s) AND erased_at IS NULL
        FOR NO KEY UPDATE SKIP LOCKED
    )
    FROM {SUBJECTS} WHERE id = ANY(%(ids)s) AND erased_at IS NULL
"""
FIRST_TURN = f"""
    first_turn AND NOT EXISTS (
        SELECT FROM {RECALLS} earlier
        WHERE earlier.subject_id = entry.subject_id
        AND earlier.session_lookup = entry.session_lookup
        AND earlier.at <= entry.at
        AND earlier.at > CASE WHEN entry.session_lookup = ''
            THEN entry.at - make_interval(secs => (given->>'session_gap')::float)
            ELSE '-infinity' END
    )
"""
INSERT = f"""
    INSERT INTO {RECALLS} ({", ".join(columns_of(Recall))})
    SELECT {", ".join(FIRST_TURN if c == "first_turn" else c for c in columns_of(Recall))}
    FROM jsonb_array_elements(%s::jsonb) given, jsonb_populate_record(NULL::{RECALLS}, given) entry
    WHERE EXISTS (SELECT FROM {Project._meta.db_table} project WHERE project.id = project_id)
    ON CONFLICT DO NOTHING
"""
COUNT_USES = f"""
    UPDATE {MEMORIES} memory SET use_count = use_count + used.times, last_used_at = %s
    FROM unnest(%s::uuid[], %s::int[]) used(id, times) WHERE memory.id = used.id
"""

_waiting: deque[Entry] = deque(maxlen=MOST_WAITING)
_writing = threading.Lock()
# Set while a thread of this process flushes regularly.
deferred = threading.Event()


def new_id() -> UUID:
    """A UUID of version 7: in order of time, so it indexes cheaply and tells its age."""
    random = int.from_bytes(os.urandom(10)) & ~(0xF << 76 | 0x3 << 62)
    return UUID(int=time.time_ns() // 1_000_000 << 80 | 0x7 << 76 | 0x2 << 62 | random)


def record(entry: Entry) -> None:
    _waiting.append(entry)
    if not deferred.is_set():
        flush()


def flush() -> bool:
    """Write what this process holds. Returns whether any entry still has to wait."""
    with _writing:
        entries = left = [_waiting.popleft() for _ in range(len(_waiting))]
        try:
            left = write(entries) if entries else []
        finally:
            _waiting.extendleft(reversed(left))
        return bool(left)


def write(entries: list[Entry]) -> list[Entry]:
    """Returns those whose subject is busy. Those of an erased subject are dropped."""
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(LOCK, {"ids": list({entry["subject_id"] for entry in entries} - {None})})
        is_locked = {None: True, **dict(cursor.fetchall())}
        ready = [entry for entry in entries if is_locked.get(entry["subject_id"])]
        # The statement cannot see its own rows.
        sessions = set()
        for entry in ready:
            session = (entry["subject_id"] or entry["id"], entry["session_lookup"])
            entry["first_turn"] &= session not in sessions
            sessions.add(session)
        cursor.execute(INSERT, [orjson.dumps(ready, default=as_bytea).decode()])
        uses = Counter(
            memory_id
            for entry in ready
            for memory_id in set(entry["returned_ids"]).intersection(entry["injected_ids"])
        )
        if uses:
            cursor.execute(COUNT_USES, [ready[-1]["at"], list(uses), list(uses.values())])
    return [entry for entry in entries if is_locked.get(entry["subject_id"]) is False]


def as_bytea(value: bytes) -> str:
    return "\\x" + value.hex()


def find(project: Project, recall_id: UUID) -> Recall | None:
    """Waits for the entry of a recall that was answered a moment ago, here or elsewhere."""
    age = timedelta(milliseconds=time.time_ns() // 1_000_000 - (recall_id.int >> 80))
    patience = IN_FLIGHT - max(age, timedelta(0)) if abs(age) < IN_FLIGHT else timedelta(0)
    started = time.monotonic()
    while True:
        flush()
        if recall := Recall.objects.filter(project=project, id=recall_id).first():
            return recall
        with _writing:
            is_here = any(entry["id"] == recall_id for entry in _waiting.copy())
        if time.monotonic() - started >= (LONGEST_WAIT if is_here else patience).total_seconds():
            return Recall.objects.filter(project=project, id=recall_id).first()
        time.sleep(0.05)
