"""Run what recall is compared with, on the same web server with the same options as `up`'s."""

import hashlib
import socket
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg
from django.conf import settings
from django.db import connection
from django.utils import timezone
from psycopg.conninfo import make_conninfo
from psycopg.types.json import Jsonb

from benchmarks.population import Person
from memsteward import roles
from memsteward.embedded import postgres
from memsteward.home import Home
from profiles import vectors
from profiles.encoder.download import compile_encoder, published_model
from tests.support.stack import eventually, free_port

# The table and the keyword index that mem0 makes for itself, and an index by user.
MEM0_TABLE = "CREATE TABLE memories (id uuid PRIMARY KEY, vector vector(384), payload jsonb)"
MEM0_INDEXES = """
    CREATE INDEX ON memories USING gin (to_tsvector('simple', payload->>'text_lemmatized'));
    CREATE INDEX ON memories ((payload->>'user_id'));
    ANALYZE memories
"""


@contextmanager
def serving(module: str, **env: str) -> Iterator[int]:
    """Yields the port."""
    port = free_port()
    command = [part.replace("memsteward.wsgi", module) for part in roles.web("127.0.0.1", port)]
    env = roles.environment() | env | {"PYTHONPATH": str(Path(__file__).parents[1])}
    log = settings.HOME / "logs" / f"{module}.log"

    def is_listening() -> bool:
        assert server.poll() is None, log.read_text()
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True
        return False

    with log.open("w") as output, subprocess.Popen(command, env=env, stderr=output) as server:
        try:
            eventually(is_listening)
            yield port
        finally:
            server.terminate()


def fp32_encoder() -> Path:
    folder = Path(settings.HOME) / "encoder-fp32"
    if not folder.exists():
        compile_encoder(published_model(), folder, quantised=False)
    return folder


@contextmanager
def mem0(people: Sequence[Person]) -> Iterator[int]:
    """With these people's memories, in a database of its own on the same Postgres."""
    address = make_conninfo(**postgres.address(Home(settings.HOME)) | {"dbname": "mem0"})
    with connection.cursor() as cursor:
        cursor.execute("CREATE DATABASE mem0")
    with psycopg.connect(address) as database:
        database.execute(f"CREATE EXTENSION vector; {MEM0_TABLE}")
        with database.cursor().copy("COPY memories FROM STDIN (FORMAT BINARY)") as copy:
            copy.set_types(["uuid", "bytea", "jsonb"])
            for person in people:
                for row in mem0_rows(person):
                    copy.write_row(row)
        database.execute(MEM0_INDEXES)
        database.commit()
        database.autocommit = True
        database.execute("VACUUM")
    env = {"PEER_DATABASE": address, "PEER_ENCODER": str(fp32_encoder())}
    with serving("benchmarks.mem0_server", **env) as port:
        yield port


def mem0_rows(person: Person) -> Iterator[tuple[object, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT memory_id, vector_send(embedding) FROM {vectors.TABLE} WHERE subject_id = %s",
            [person.subject_id],
        )
        embeddings = dict(cursor.fetchall())
    now = timezone.now().isoformat()
    for memory_id, fact in zip(person.memory_ids, person.facts, strict=True):
        payload = {
            "user_id": person.user_id,
            "data": fact.text,
            "text_lemmatized": fact.text,
            "hash": hashlib.md5(fact.text.encode(), usedforsecurity=False).hexdigest(),
            "created_at": now,
            "updated_at": now,
        }
        yield memory_id, embeddings[memory_id], Jsonb(payload)
