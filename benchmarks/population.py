"""Load sample subjects in bulk: real sealed rows under real keys, which every call can open."""

import os
import random
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from typing import Any, NamedTuple
from uuid import UUID, uuid4

import orjson
from django.db import connection, connections, transaction
from django.db.models import Model
from django.utils import timezone
from psycopg.types.json import Jsonb

from benchmarks.samples import Fact, Facts
from profiles import ciphers, vectors
from profiles.encoder.runtime import encoder
from profiles.keystore.models import Key
from profiles.models import Change, Evidence, Memory, Project, SealedVector, Subject
from profiles.models.subjects import subject_lookup
from profiles.sealing import SUBJECT_KEY, Sealed, memory_key, new_key_id, row_binding
from profiles.vocabulary import Lifetime, Source, Status

Row = dict[str, Any]
# Given a memory's number in the load, returns the columns to change, such as `status` and `hold`.
Variation = Callable[[int], Row]
MEMORIES_PER_BATCH = 50_000


class Person(NamedTuple):
    user_id: str
    subject_id: UUID
    facts: list[Fact]
    memory_ids: list[UUID]


def load(
    project: Project,
    *,
    subjects: int,
    memories: int,
    prefix: str = "user",
    vary: Variation | None = None,
    with_vectors: bool = True,
    with_changes: bool = False,
) -> list[Person]:
    """`subjects` users named `prefix`-0 and on, each with `memories` memories and their evidence.

    Leaving out vectors (three quarters of the bytes) suits a benchmark that recalls nothing.
    """
    facts = Facts()
    loader = Loader(project, vary, with_vectors, with_changes)
    people: list[Person] = []
    step = max(MEMORIES_PER_BATCH // max(memories, 1), 1)
    for start in range(0, subjects, step):
        batch = [
            Person(f"{prefix}-{n}", uuid4(), facts.profile(memories), sorted_ids(memories))
            for n in range(start, min(start + step, subjects))
        ]
        loader.write(batch)
        people += batch
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")
    return people


def sorted_ids(count: int) -> list[UUID]:
    return sorted((uuid4() for _ in range(count)), key=lambda id_: id_.int)


def copy_rows(model: type[Model], rows: Iterable[Row], **shared: Any) -> None:
    """COPY rows into any model's table. Columns that neither they nor `shared` give are default."""
    columns = [f for f in model._meta.concrete_fields if not getattr(f, "db_returning", False)]
    blank = {f.attname: shared.get(f.attname, f.get_default()) for f in columns}
    as_json = [f.attname for f in columns if f.get_internal_type() == "JSONField"]

    def values(row: Row) -> list[Any]:
        whole = blank | row
        whole.update({name: Jsonb(whole[name], orjson.dumps) for name in as_json})
        return list(whole.values())

    copy_values(model._meta.db_table, [f.column for f in columns], map(values, rows))


def copy_values(table: str, columns: list[str], rows: Iterable[Iterable[Any]]) -> None:
    names = ", ".join(map(connection.ops.quote_name, columns))
    with transaction.atomic(), connection.cursor() as cursor:
        # Foreign keys hold by construction, and checking them would take most of the time.
        cursor.execute("SET LOCAL session_replication_role = replica")
        cursor.execute(f"SELECT {names} FROM {table} LIMIT 0")
        # A type that psycopg does not know, a vector, is given as its bytes.
        known = cursor.adapters.types
        types = [c.type_code if known.get(c.type_code) else "bytea" for c in cursor.description]
        with cursor.copy(f"COPY {table} ({names}) FROM STDIN (FORMAT BINARY)") as copy:
            copy.set_types(types)
            for row in rows:
                copy.write_row(row)


class SealingKey(NamedTuple):
    subject_id: UUID
    id: bytes
    secret: bytes

    def seal(self, model: type[Sealed], row_id: UUID, clear: bytes) -> Row:
        binding = row_binding(model, self.subject_id, row_id)
        return {"id": row_id, "sealed": self.id + ciphers.encrypt(self.secret, clear, binding)}


@dataclass
class Loader:
    project: Project
    vary: Variation | None
    with_vectors: bool
    with_changes: bool

    def __post_init__(self) -> None:
        self.now, self.random, self.count = timezone.now(), random.Random(0), 0
        self.embeddings: dict[str, vectors.Vector] = {}
        self.keys: list[tuple[bytes, str, str, bytes]] = []

    def write(self, people: list[Person]) -> None:
        tables: dict[type[Model], list[Row]] = {
            model: [] for model in (Subject, Memory, Evidence, SealedVector, Change)
        }
        working: list[tuple[UUID, UUID, Any]] = []
        tag = vectors.tag(vectors.models())
        if self.with_vectors:
            self.embed({fact.text for person in people for fact in person.facts})
        for person in people:
            key = self.new_key(person.subject_id, SUBJECT_KEY)
            tables[Subject].append(
                key.seal(Subject, person.subject_id, orjson.dumps({"user_id": person.user_id}))
                | {"lookup": subject_lookup(self.project.id, person.user_id)}
            )
            for fact, memory_id in zip(person.facts, person.memory_ids, strict=True):
                for model, row in self.rows_of(person.subject_id, memory_id, fact).items():
                    tables[model].append(row)
                if self.with_vectors and not tables[Memory][-1].get("sensitivity"):
                    embedding = vectors.parameter(self.embeddings[fact.text]).to_binary()
                    working.append((person.subject_id, memory_id, tag, embedding))
        self.store_keys()
        shared = {"project_id": self.project.id, "version": 1, "encoder": vectors.models()}
        for model, rows in tables.items():
            copy_rows(model, rows, **shared)
        copy_values(vectors.TABLE, ["subject_id", "memory_id", "encoder", "embedding"], working)

    def rows_of(self, subject_id: UUID, memory_id: UUID, fact: Fact) -> Mapping[type[Model], Row]:
        key = self.new_key(subject_id, memory_key(memory_id))
        at = self.now - timedelta(seconds=self.random.randrange(90 * 86400))
        owner = {"subject_id": subject_id, "memory_id": memory_id}
        content = sealable(fact.text, fact.value)
        memory = key.seal(Memory, memory_id, content) | memory_columns(subject_id, fact, at)
        if self.vary:
            memory |= self.vary(self.count)
        self.count += 1
        quote = key.seal(Evidence, uuid4(), orjson.dumps({"quote": fact.text}))
        said = {"source": memory["source"], "speaker": "user", "said_at": at}
        rows: dict[type[Model], Row] = {Memory: memory, Evidence: quote | owner | said}
        if self.with_vectors:
            clear = self.embeddings[fact.text].astype("<f4").tobytes()
            rows[SealedVector] = key.seal(SealedVector, memory_id, clear) | owner
        if self.with_changes:
            rows[Change] = owner | creation(memory)
        return rows

    def embed(self, texts: set[str]) -> None:
        if new := list(texts - self.embeddings.keys()):
            self.embeddings.update(zip(new, encoder().embed(new), strict=True))

    def new_key(self, subject_id: UUID, purpose: str) -> SealingKey:
        key = SealingKey(subject_id, new_key_id(subject_id), os.urandom(32))
        self.keys.append((key.id, subject_id.hex, purpose, ciphers.wrap(key.secret, key.id)))
        return key

    def store_keys(self) -> None:
        store = connections["keys"]
        created_at = store.ops.adapt_datetimefield_value(self.now)
        with transaction.atomic(using="keys"), store.cursor() as cursor:
            cursor.executemany(
                f"INSERT INTO {Key._meta.db_table} (id, subject_id, purpose, wrapped, created_at) "
                "VALUES (%s, %s, %s, %s, %s)",
                [(*key, created_at) for key in sorted(self.keys)],
            )
        self.keys = []


@cache
def sealable(text: str, value: str) -> bytes:
    return Memory().assign({"text": text, "value": value}).encode()


def memory_columns(subject_id: UUID, fact: Fact, at: datetime) -> Row:
    return {
        "subject_id": subject_id,
        "field": fact.field,
        "exclusive": fact.exclusive,
        "polarity": fact.polarity.value,
        "status": Status.ACTIVE.value,
        "lifetime": Lifetime.LASTING.value,
        "source": Source.STATED.value,
        "confidence": 0.95,
        "adjustments": [["initial", 0.95]],
        "language": fact.language,
        "rule_id": "stated_fact",
        "profile_version": 1,
        "said_at": at,
        "created_at": at,
        "updated_at": at,
    }


def creation(memory: Row) -> Row:
    """The header of the change that made a memory; it has no payload."""
    return {name: memory[name] for name in ("field", "source", "confidence", "rule_id")} | {
        "edit_id": memory["id"],
        "action": Change.Action.CREATED.value,
        "new_status": memory["status"],
        "memory_version": 1,
        "actor_kind": Change.ActorKind.PIPELINE.value,
        "policy_version": 1,
        "reasons": ["above_threshold"],
        "at": memory["created_at"],
    }
