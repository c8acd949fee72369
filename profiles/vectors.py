"""Embeddings: sealed with their memory, with a working copy in pgvector that can always be lost."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any
from uuid import UUID

import numpy as np
from django.conf import settings
from django.db import connection
from numpy.typing import NDArray
from pgvector import Vector as PgVector

from profiles.encoder.runtime import encoder
from profiles.models import Memory, SealedVector
from profiles.prepared import run
from profiles.sealing import Keyring
from profiles.vocabulary import LIVE

Vector = NDArray[np.float32]

TABLE = "profiles_workingvector"


def embed(text: str) -> Vector:
    vector: Vector = encoder().embed([text])[0]
    return vector


def parameter(vector: Vector) -> Any:
    """For raw SQL, where it is bound in binary."""
    return PgVector(vector)


def has_working_copy(memory: Memory) -> bool:
    return settings.VECTOR_WORKING_COPIES and not memory.sensitivity and memory.status in LIVE


def store(ring: Keyring, memory: Memory, vector: Vector) -> None:
    # The same id as the memory, so that storing again replaces it.
    row = SealedVector(id=memory.id, subject_id=memory.subject_id, memory=memory)
    row.vector, row.encoder = vector, encoder().name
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
            f"INSERT INTO {TABLE} VALUES (%s, %s, %s) "
            "ON CONFLICT (subject_id, memory_id) DO UPDATE SET embedding = excluded.embedding",
            [(row.subject_id, row.memory_id, parameter(row.vector)) for row in opened],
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
            f"SELECT memory_id, -(embedding <#> %s) FROM {TABLE} WHERE subject_id = %s",
            [parameter(query), subject_id],
        )
        scanned = dict(cursor.fetchall())
    if missing := [memory_id for memory_id in memory_ids if memory_id not in scanned]:
        for row in ring.open_all(SealedVector.objects.filter(memory_id__in=missing)):
            scanned[row.memory_id] = float(row.vector @ query)
    return {memory_id: scanned[memory_id] for memory_id in memory_ids if memory_id in scanned}


def load(
    ring: Keyring, subject_id: UUID, memory_ids: Sequence[UUID], *, only: bool
) -> list[Vector | None]:
    """Working copies where there are any, as they need no opening. None for one just erased.

    Without `only`, the memories are taken to be most of the subject's, and all copies are read.
    """
    if not memory_ids:
        return []
    sql = f"SELECT uuid_send(memory_id), vector_send(embedding) FROM {TABLE} WHERE subject_id = $1"
    # A plan made in advance would have to lock every partition.
    if only:
        rows = run(f"{sql} AND memory_id = ANY($2)", [subject_id, [*memory_ids]], prepare=False)
    else:
        rows = run(sql, [subject_id], prepare=False)
    # pgvector sends four bytes of header, and then big-endian floats.
    found = {id_: np.frombuffer(sent, ">f4", offset=4).astype(np.float32) for id_, sent in rows}
    if missing := [memory_id for memory_id in memory_ids if memory_id.bytes not in found]:
        for row in ring.open_all(SealedVector.objects.filter(memory_id__in=missing)):
            found[row.memory_id.bytes] = row.vector
    return [found.get(memory_id.bytes) for memory_id in memory_ids]
