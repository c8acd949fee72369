"""The real processes, and the bytes that they leave on disk, before and after a restore."""

import os
import signal
import sqlite3
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
import psycopg
import pytest
import redis
from django.db import connection

from memsteward.home import Home
from profiles import vectors
from tests.support.stack import Stack, eventually

MARKER = "Zqxjvkmarker"
ERASED, PARTLY, BYSTANDER = f"{MARKER}-user", "partly", "bystander"
SECRET, FORGOTTEN = f"Collects {MARKER} stamps", f"Sails a boat named {MARKER}"
NEIGHBOUR, UNTOUCHED = "Plays the cello on Sundays", "Keeps bees on the roof"


def connect(stack, name=None):
    sockets = str(Home(stack.home).postgres_sockets)
    settings = connection.settings_dict
    name = name or settings["NAME"].removeprefix("test_")
    return psycopg.connect(host=sockets, user=settings["USER"], dbname=name, autocommit=True)


def call(stack, path, **body):
    status, answer = stack.call("POST", path, body)
    assert status < 300, answer
    return answer


def plant(stack):
    """The marker, in every kind of record that the API can make."""
    user = {"user_id": ERASED, "session_id": f"{MARKER}-session"}
    memory = call(stack, "memories", **user, text=SECRET, metadata={MARKER: MARKER})
    call(stack, "memories", **user, field="basic.home", value=f"{MARKER} Bay")
    call(stack, "memories", **user, field="basic.home", value=f"{MARKER} Hill", source="event")
    call(stack, "memories", **user, field="state.task", value=f"packing {MARKER}")
    call(stack, "events", **user, id=MARKER, type="order", facts={"item": MARKER}, wait=True)
    turns = [{"role": role, "content": f"I work at {MARKER}"} for role in ("user", "assistant")]
    call(stack, "messages", **user, messages=turns, wait=True)
    recall = call(stack, "recall", **user, query=f"{MARKER} stamps")
    call(stack, "feedback", recall_id=recall["id"], signal="helpful", memory_id=memory["id"])
    call(stack, "portal-links", user_id=ERASED)
    call(stack, "messages", **user, messages=[{"role": "user", "content": f"{MARKER} is queued"}])


def on_disk(stack):
    """Every byte of the home but the backups: heap, indexes, WAL, key store, ledger and logs."""
    with connect(stack, "postgres") as database:
        # A checkpoint would leave the pages of unlogged tables in memory.
        database.execute("CREATE EXTENSION IF NOT EXISTS pg_buffercache")
        database.execute("SELECT pg_buffercache_evict_all()")
    contents = []
    for folder, _, names in os.walk(stack.home):
        for file in (Path(folder, name) for name in names if "backups" not in folder):
            # Postgres drops files as it goes.
            with suppress(FileNotFoundError):
                contents += [file.read_bytes()] if file.is_file() else []
    return contents


def in_redis(stack):
    with redis.Redis.from_url(f"unix://{Home(stack.home).valkey_socket}") as client:
        client.config_set("rdbcompression", "no")
        return [name + (client.dump(name) or b"") for name in client.scan_iter()]


def holds(contents, needle):
    return any(needle in content for content in contents)


def stored_vectors(stack):
    """A stretch of each working vector as Postgres lays it out, by memory id."""
    with connect(stack) as database:
        rows = database.execute(f"SELECT memory_id::text, embedding::real[] FROM {vectors.TABLE}")
        return {id_: np.array(vector[8:24], "<f4").tobytes() for id_, vector in rows}


def wrapped_keys(stack):
    with closing(sqlite3.connect(stack.home / "keys.sqlite3")) as keys:
        return dict(keys.execute("SELECT wrapped, purpose FROM keystore_key WHERE wrapped != x''"))


def completed(stack, erasure):
    def state():
        found = stack.call("GET", f"erasures/{erasure['id']}")[1]
        return found if found["status"] == "complete" else None

    return eventually(state)


@contextmanager
def stalled_at_the_verifier(stack):
    with connect(stack) as database, database.transaction():
        database.execute("LOCK privacy_control")
        yield


@pytest.fixture(scope="module")
def erased(tmp_path_factory):
    """A running stack in which one user and one memory were erased after a backup."""
    with Stack(tmp_path_factory.mktemp("erased") / "home") as stack:
        stack.start()
        # Or the day's rewrite could move a partition in mid-scan, or clear what an erasure missed.
        claim = "from privacy.erasure.partitions import claim_tending; assert claim_tending()"
        claimed = stack.run("shell", "-c", claim)
        assert claimed.returncode == 0, claimed.stderr
        kept = [stack.remember(BYSTANDER, UNTOUCHED), stack.remember(PARTLY, NEIGHBOUR)]
        stack.kept_keys = wrapped_keys(stack)
        forgotten = stack.remember(PARTLY, FORGOTTEN)
        plant(stack)
        stack.doomed_keys = wrapped_keys(stack).keys() - stack.kept_keys.keys()
        stack.doomed_vectors = stored_vectors(stack)
        stack.kept_vectors = [stack.doomed_vectors.pop(memory["id"]) for memory in kept]
        before = on_disk(stack)
        assert len(stack.doomed_vectors) >= 4
        assert all(holds(before, each) for each in stack.doomed_vectors.values())
        assert all(holds(before, each) for each in stack.doomed_keys)
        stack.data, stack.keys = stack.run("backup").stdout.splitlines()

        assert stack.call("DELETE", f"memories/{forgotten['id']}")[0] == 204
        completed(stack, eventually(lambda: stack.call("GET", "erasures")[1]["results"])[0])
        with stalled_at_the_verifier(stack):
            started = call(stack, "erasures", user_id=ERASED)
            eventually(
                lambda: stack.call("GET", f"erasures/{started['id']}")[1]["step"] == "verify"
            )
            worker = psutil.Process(stack.pid_of("worker"))
            for process in (*worker.children(), worker):
                process.send_signal(signal.SIGKILL)
        stack.erasure = completed(stack, started)
        yield stack


def test_neither_the_marker_nor_its_vectors_nor_its_keys_are_left_anywhere(erased):
    erased.run("shell", "-c", "from privacy.tasks import tend_vectors; tend_vectors()")
    eventually(lambda: set(erased.kept_vectors) <= set(stored_vectors(erased).values()))
    everything = on_disk(erased) + in_redis(erased)

    assert not holds(everything, MARKER.encode())
    assert not holds(everything, MARKER.lower().encode())
    assert not any(holds(everything, vector) for vector in erased.doomed_vectors.values())
    assert not any(holds(everything, key) for key in erased.doomed_keys)
    assert all(holds(everything, each) for each in (*erased.kept_vectors, *erased.kept_keys))
    assert erased.memories(BYSTANDER) == [UNTOUCHED]


@pytest.mark.parametrize("stores", [["data"], ["data", "keys"], ["keys"]], ids="+".join)
def test_what_was_erased_stays_gone_when_earlier_backups_are_restored(erased, stores):
    erased.stop()
    options = [word for store in stores for word in (f"--{store}", getattr(erased, store))]

    restored = erased.run("restore", *options)

    assert restored.returncode == 0, restored.stderr
    assert not wrapped_keys(erased).keys() & erased.doomed_keys
    erased.start()
    assert [erased.memories(user) for user in (ERASED, PARTLY)] == [[], [NEIGHBOUR]]
    assert erased.memories(BYSTANDER) == [UNTOUCHED]
    assert completed(erased, erased.erasure)["receipt"] == erased.erasure["receipt"]
    event = call(erased, "events", user_id=ERASED, id="later", type="order", wait=True)
    assert event["outcomes"][0]["reasons"] == ["erased"]
    with connect(erased) as database:
        assert database.execute("SELECT count(*) FROM profiles_memory").fetchone() == (2,)
