"""Empty and refill pgvector's partitions. A deleted row stays in its file until that is done."""

import time
from collections.abc import Collection
from contextlib import suppress
from datetime import timedelta
from typing import cast
from uuid import UUID

from django.conf import settings
from django.db import OperationalError, connection, transaction
from django.db.models import BooleanField
from django.db.models.expressions import RawSQL
from psycopg.errors import LockNotAvailable

from profiles import locks, vectors
from profiles.dispatch import redis_client
from profiles.edits import SCHEDULER, editing
from profiles.errors import Gone
from profiles.models import SealedVector, Subject
from profiles.vocabulary import LIVE

PARTITIONS = 64
# Writes queue behind a waiting TRUNCATE, so it gives up quickly and tries again.
LOCK_TIMEOUT = "50ms"
LOCK_ATTEMPTS = 20
REFILL_BATCH = 200
EMPTIED = "vectors-emptied"
# The memories `m` that may have a working copy, as `vectors.has_working_copy` has it.
ELIGIBLE = "m.sensitivity = '' AND m.status = ANY(%(live)s)"
IN_PARTITION = f"satisfies_hash_partition('{vectors.TABLE}'::regclass, {PARTITIONS}, {{}}::int, id)"
LIVE_STATUSES = [status.value for status in LIVE]


class PartitionBusy(Exception):
    """A long reader, such as a backup, holds the partition."""


def partitions_of(subject_ids: Collection[UUID]) -> list[int]:
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT DISTINCT n FROM generate_series(0, {PARTITIONS - 1}) n, unnest(%s::uuid[]) id"
            f" WHERE {IN_PARTITION.format('n')}",
            [list(subject_ids)],
        )
        return [number for (number,) in cursor.fetchall()]


def claim_tending() -> bool:
    """True once a day, and once after Postgres has started: a crash empties the partitions."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_postmaster_start_time()")
        marker = f"vectors-tended:{cursor.fetchone()[0].timestamp()}"
    return bool(redis_client().set(marker, 1, nx=True, ex=timedelta(days=1)))


def empty(number: int) -> None:
    """Takes the same time however much it holds. Many erasures then share one refill."""
    partition = f"{vectors.TABLE}_{number}"
    with locks.holding(partition):
        _truncate(partition)
    # If Redis loses this, the day's tending makes it good.
    redis_client().sadd(EMPTIED, number)


def take_emptied() -> list[int]:
    return sorted(map(int, cast("list[bytes]", redis_client().spop(EMPTIED, PARTITIONS))))


def rewrite(number: int) -> None:
    """Move the living rows to a new file. Writes use the sealed vectors in the meantime."""
    partition = f"{vectors.TABLE}_{number}"
    with locks.holding(partition), connection.cursor() as cursor:
        _truncate(
            partition,
            "DROP TABLE IF EXISTS pg_temp.set_aside",
            # Readers go on during the copy, and wait only for the TRUNCATE.
            f"LOCK {partition} IN EXCLUSIVE MODE",
            f"CREATE TEMP TABLE set_aside (LIKE {partition} INCLUDING STORAGE)",
            f"INSERT INTO set_aside SELECT * FROM {partition}",
        )
        # If this is lost to a crash, `refill` makes it good. The memories are read subject by
        # subject, which takes far fewer pages than looking each one up.
        cursor.execute(
            f"INSERT INTO {partition} SELECT * FROM set_aside WHERE %(wanted)s AND memory_id IN ("
            "  SELECT m.id FROM (SELECT DISTINCT subject_id FROM set_aside) s, LATERAL ("
            f"   SELECT id FROM profiles_memory m WHERE subject_id = s.subject_id AND {ELIGIBLE}"
            "    OFFSET 0"
            "  ) m"
            ") ON CONFLICT DO NOTHING",
            {"live": LIVE_STATUSES, "wanted": settings.VECTOR_WORKING_COPIES},
        )
        cursor.execute("DROP TABLE set_aside")


def _truncate(partition: str, *before: str) -> None:
    for _ in range(LOCK_ATTEMPTS):
        try:
            with transaction.atomic(), connection.cursor() as cursor:
                cursor.execute(f"SET LOCAL lock_timeout = '{LOCK_TIMEOUT}'")
                for statement in (*before, f"TRUNCATE {partition}"):
                    cursor.execute(statement)
            return
        except OperationalError as error:
            if not isinstance(error.__cause__, LockNotAvailable):
                raise
            time.sleep(0.1)
    raise PartitionBusy


def refill(after: UUID | None = None, number: int | None = None) -> UUID | None:
    """Give one batch of subjects, of one partition or any, the working copies that they lack."""
    if not settings.VECTOR_WORKING_COPIES:
        return None
    subjects = Subject.objects.in_use().filter(id__gt=after or UUID(int=0)).order_by("id")
    if number is not None:
        subjects = subjects.filter(RawSQL(IN_PARTITION.format("%s"), [number], BooleanField()))
    batch = list(subjects.values_list("id", flat=True)[:REFILL_BATCH])
    for subject_id in _lacking(batch):
        # Under the lock, so that a vector cannot come back after its erasure.
        with suppress(Gone), editing(subject_id, SCHEDULER) as edit:
            rows = SealedVector.objects.filter(
                memory__in=_lacking([subject_id]).get(subject_id, [])
            )
            vectors.put_working_copies(edit.ring.open_all(rows))
    return batch[-1] if len(batch) == REFILL_BATCH else None


def _lacking(subject_ids: list[UUID]) -> dict[UUID, list[UUID]]:
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT m.subject_id, array_agg(m.id) FROM profiles_memory m"
            f" WHERE m.subject_id = ANY(%(ids)s) AND {ELIGIBLE} AND NOT EXISTS (SELECT FROM"
            f" {vectors.TABLE} v WHERE v.subject_id = ANY(%(ids)s) AND v.memory_id = m.id)"
            " GROUP BY 1",
            {"ids": subject_ids, "live": LIVE_STATUSES},
        )
        return dict(cursor.fetchall())
