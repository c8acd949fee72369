"""Search every store for what an erasure should have removed.

This shares no code with the deleter, and knows nothing of models or of the catalogue: tables and
columns come from Postgres itself. A search counts only if it has just found a planted control.
"""

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any
from uuid import UUID, uuid4

import redis
from django.conf import settings
from django.db import connections
from psycopg import sql

COLUMNS = """
    SELECT c.relname, a.attname, t.typname
    FROM pg_class c
    JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
    JOIN pg_type t ON t.oid = a.atttypid
    WHERE c.relkind IN ('r', 'p', 'm') AND NOT c.relispartition AND c.relpersistence <> 't'
      AND c.relnamespace = current_schema()::regnamespace
    ORDER BY c.relname, a.attnum
"""
SUBJECTS = "profiles_subject"
FREE_TEXT = {"text", "varchar", "json", "jsonb", "_text", "_varchar", "_uuid"}
# After a partial erasure, other rows may still point at an id that now names nothing.
OWNING_COLUMNS = {"id", "memory_id", "session_id"}
KEY_ID_SIZE = 16
# Celery's queues, whose messages are ids of work that finds nothing to do.
BROKER_KEYS = (b"default", b"erasure", b"unacked", b"_kombu")
REDIS_READERS: dict[bytes, tuple[Any, ...]] = {
    b"string": ("GET",),
    b"hash": ("HGETALL",),
    b"list": ("LRANGE", 0, -1),
    b"set": ("SMEMBERS",),
    b"zset": ("ZRANGE", 0, -1),
    b"stream": ("XRANGE", "-", "+"),
}


@dataclass(frozen=True)
class Target:
    subject_ids: Collection[UUID]
    # If false, only the memories, sessions and keys below must be gone.
    whole: bool
    ids: Collection[UUID] = ()
    key_ids: Collection[bytes] = ()
    # Tables that the receipt declares as kept.
    kept_tables: Collection[str] = ()
    # Also read other subjects' rows, which takes as long as reading the database.
    thorough: bool = False


@dataclass(frozen=True)
class Findings:
    searched: int
    # The places where something is left.
    residue: list[str]


def verify(target: Target) -> list[dict[str, Any]]:
    searches: dict[str, Callable[[Target], Findings]] = {
        "postgres": search_postgres,
        "redis": search_redis,
        "key_store": search_key_store,
    }
    with planted_control(target) as control:
        working = {store: bool(search(control).residue) for store, search in searches.items()}
    checks = []
    for store, search in searches.items():
        found = search(target)
        checks.append(
            {
                "store": store,
                "searched": found.searched,
                "residue": found.residue,
                "control_found": working[store],
                "passed": working[store] and not found.residue,
            }
        )
    return checks


@contextmanager
def planted_control(like: Target) -> Iterator[Target]:
    """A made-up subject with a row, a cache entry and a key, sought just as the target will be."""
    subject_id, memory_id, key_id = uuid4(), uuid4(), os.urandom(KEY_ID_SIZE)
    sealed, name = key_id + os.urandom(32), f"control:{subject_id}"
    with (
        connections["default"].cursor() as rows,
        connections["keys"].cursor() as keys,
        redis.Redis.from_url(settings.REDIS_URL) as cache,
    ):
        try:
            rows.execute(
                "INSERT INTO privacy_control (subject_id, memory_id, sealed) VALUES (%s, %s, %s)",
                [subject_id, memory_id, sealed],
            )
            keys.execute(
                "INSERT INTO keystore_key (id, subject_id, purpose, wrapped, created_at)"
                " VALUES (%s, %s, 'control', %s, CURRENT_TIMESTAMP)",
                [key_id, subject_id.hex, b""],
            )
            cache.set(name, sealed, ex=600)
            yield Target([subject_id], like.whole, [memory_id], [key_id], like.kept_tables)
        finally:
            rows.execute("DELETE FROM privacy_control WHERE subject_id = %s", [subject_id])
            keys.execute("DELETE FROM keystore_key WHERE id = %s", [key_id])
            cache.delete(name)


def search_postgres(target: Target) -> Findings:
    tables: dict[str, dict[str, str]] = {}
    parameters: dict[str, Any] = {
        "subjects": list(target.subject_ids),
        "ids": list(target.subject_ids if target.whole else target.ids),
        "keys": list(target.key_ids),
        "pattern": "|".join(form for id_ in target.subject_ids for form in (str(id_), id_.hex)),
    }
    residue = []
    with connections["default"].cursor() as cursor:
        cursor.execute(COLUMNS)
        for table, column, kind in cursor.fetchall():
            if table not in target.kept_tables:
                tables.setdefault(table, {})[column] = kind
        for table, columns in tables.items():
            if target.subject_ids and (query := _query(table, columns, target)):
                cursor.execute(query.as_string(), parameters)
                if cursor.fetchone()[0]:
                    residue.append(table)
    return Findings(len(tables), residue)


def _query(table: str, columns: dict[str, str], target: Target) -> sql.Composed | None:
    tests = [
        sql.SQL(test).format(sql.Identifier(column))
        for column, kind in columns.items()
        if (test := _test(column, kind, target))
    ]
    if not tests:
        return None
    owner = "id" if table == SUBJECTS else "subject_id"
    among: sql.Composable = sql.SQL("true")
    if columns.get(owner) == "uuid" and not target.thorough:
        among = sql.SQL("{0} = ANY(%(subjects)s::uuid[]) OR {0} IS NULL").format(
            sql.Identifier(owner)
        )
    # A count, because the planner would answer EXISTS by reading the table from its start.
    return sql.SQL("SELECT count(*) FROM {} WHERE ({}) AND ({})").format(
        sql.Identifier(table), among, sql.SQL(" OR ").join(tests)
    )


def _test(column: str, kind: str, target: Target) -> str | None:
    if kind == "uuid" and (target.whole or column in OWNING_COLUMNS):
        return "{} = ANY(%(ids)s::uuid[])"
    if kind == "bytea" and target.key_ids:
        return f"substring({{}} FOR {KEY_ID_SIZE}) = ANY(%(keys)s::bytea[])"
    if kind in FREE_TEXT and target.whole:
        return "{}::text ~ %(pattern)s"
    return None


def search_redis(target: Target) -> Findings:
    subjects = target.subject_ids if target.whole else ()
    needles = [
        form for id_ in subjects for form in (str(id_).encode(), id_.hex.encode(), id_.bytes)
    ]
    needles += target.key_ids
    searched, residue = 0, set()
    with redis.Redis.from_url(settings.REDIS_URL) as client:
        names = (name for name in client.scan_iter(count=1000) if not name.startswith(BROKER_KEYS))
        while batch := list(islice(names, 1000)):
            searched += len(batch)
            for name, value in _read(client, batch):
                held = name + _flattened(value)
                if any(needle in held for needle in needles):
                    residue.add(name.partition(b":")[0].decode(errors="replace"))
    return Findings(searched, sorted(residue))


def _read(client: redis.Redis, names: list[bytes]) -> Iterator[tuple[bytes, Any]]:
    pipeline: Any = client.pipeline(transaction=False)
    for name in names:
        pipeline.type(name)
    for name, kind in zip(names, pipeline.execute(), strict=True):
        command, *arguments = REDIS_READERS.get(kind, ("DUMP",))
        pipeline.execute_command(command, name, *arguments)
    return zip(names, pipeline.execute(), strict=True)


def _flattened(value: Any) -> bytes:
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, list | tuple | set):
        return b" ".join(map(_flattened, value))
    return value if isinstance(value, bytes) else b""


def search_key_store(target: Target) -> Findings:
    purposes, left = {f"memory:{id_}" for id_ in target.ids}, set()
    with connections["keys"].cursor() as cursor:
        for subject_id in target.subject_ids:
            cursor.execute(
                "SELECT id, purpose FROM keystore_key WHERE subject_id = %s", [subject_id.hex]
            )
            left |= {
                purpose.partition(":")[0]
                for key_id, purpose in cursor.fetchall()
                if target.whole or bytes(key_id) in target.key_ids or purpose in purposes
            }
    return Findings(len(target.subject_ids), sorted(left))
