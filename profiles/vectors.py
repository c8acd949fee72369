"""Embeddings: sealed with their memory, with a working copy in pgvector that can always be lost."""

import zlib
from collections.abc import Collection, Iterable
from typing import Any
from uuid import UUID

import numpy as np
from django.conf import settings
from django.db import connection
from numpy.typing import NDArray
from pgvector import Vector as PgVector

from profiles.dispatch import send
from profiles.encoder.runtime import encoder
from profiles.models import Memory, SealedVector
from profiles.recall.ranker import edition
from profiles.sealing import Keyring
from profiles.vocabulary import LIVE

Vector = NDArray[np.float32]

TABLE = "profiles_workingvector"


def embed(text: str) -> Vector:
    vector: Vector = encoder().embed([text])[0]
    return vector


def models() -> str:
    """What a vector records: its encoder, and the ranker that made its memory's offer."""
    return f"{encoder().name}+{edition():08x}"


def parameter(vector: Vector) -> Any:
    """For raw SQL, where it is bound in binary."""
    return PgVector(vector)


def tag(encoder_name: str) -> int:
    """How a working copy records its model. Those of another model are never read."""
    return zlib.crc32(encoder_name.encode())


def has_working_copy(memory: Memory) -> bool:
    return settings.VECTOR_WORKING_COPIES and not memory.sensitivity and memory.status in LIVE


def store(ring: Keyring, memory: Memory, vector: Vector) -> None:
    # The same id as the memory, so that storing again replaces it.
    row = SealedVector(id=memory.id, subject_id=memory.subject_id, memory=memory)
    row.vector, row.encoder = vector, models()
    SealedVector.objects.bulk_create(
        [ring.seal(row)],
        update_conflicts=True,
        unique_fields=["id"],
        update_fields=["sealed", "encoder"],
    )
    if has_working_copy(memory):
        put_working_copies([row])
    elif memory.version > 1:
        drop_working_copies(memory.subject_id, [memory.id])


def put_working_copies(opened: Iterable[SealedVector]) -> None:
    with connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {TABLE} VALUES (%s, %s, %s, %s) ON CONFLICT (subject_id, memory_id) "
            "DO UPDATE SET encoder = excluded.encoder, embedding = excluded.embedding",
            [(r.subject_id, r.memory_id, tag(r.encoder), parameter(r.vector)) for r in opened],
        )


def drop_working_copies(subject_id: UUID, memory_ids: Collection[UUID]) -> None:
    with connection.cursor() as cursor:
        cursor.execute(
            f"DELETE FROM {TABLE} WHERE subject_id = %s AND memory_id = ANY(%s)",
            [subject_id, list(memory_ids)],
        )


def similarities(
    ring: Keyring, subject_id: UUID, memory_ids: Collection[UUID], query: Vector
) -> dict[UUID, float]:
    """The cosine of each of these memories to the query, by an exact scan."""
    if not memory_ids:
        return {}
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT memory_id, -(embedding <#> %s) FROM {TABLE} "
            "WHERE subject_id = %s AND encoder = %s",
            [parameter(query), subject_id, tag(models())],
        )
        scanned = dict(cursor.fetchall())
    if missing := [memory_id for memory_id in memory_ids if memory_id not in scanned]:
        for memory_id, vector in from_sealed(ring, subject_id, missing).items():
            scanned[memory_id] = float(vector @ query)
    return {memory_id: scanned[memory_id] for memory_id in memory_ids if memory_id in scanned}


def reembed_soon(subject_id: UUID) -> None:
    """A subject in use goes ahead of the sweep."""
    send("profiles.tasks.reembed_subject", subject_id)


def from_sealed(ring: Keyring, subject_id: UUID, memory_ids: list[UUID]) -> dict[UUID, Vector]:
    """Always by today's encoder: a memory that waits to be re-embedded is embedded here."""
    rows = ring.open_all(SealedVector.objects.filter(memory_id__in=memory_ids))
    found = {row.memory_id: row.vector for row in rows if row.encoder == models()}
    if outdated := [row.memory_id for row in rows if row.memory_id not in found]:
        reembed_soon(subject_id)
        memories = ring.open_all(Memory.objects.filter(id__in=outdated))
        fresh = encoder().embed([memory.text for memory in memories])
        found.update(zip((memory.id for memory in memories), fresh, strict=True))
    return found
