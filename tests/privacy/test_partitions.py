import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import cycle, takewhile

import psycopg
import pytest
from django.db import connection

from memsteward import dumps
from privacy.erasure import partitions
from profiles import vectors
from tests.support.api import ok, run_worker
from tests.support.erasing import erase, state_of


def query(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)
        return cursor.fetchall() if cursor.description else None


def working_copies():
    return {str(id_) for (id_,) in query(f"SELECT memory_id FROM {vectors.TABLE}")}


def test_a_rewrite_moves_the_living_rows_to_a_new_file(api):
    memory = api.write("basic.home", "Lyon")
    (number,) = partitions.partitions_of([api.subject().id])
    file = f"SELECT pg_relation_filenode('{vectors.TABLE}_{number}')"
    before = query(file)
    assert query(f"SELECT count(*) FROM {vectors.TABLE}_{number}") == [(1,)]

    partitions.rewrite(number)

    assert query(file) != before
    assert working_copies() == {memory["id"]}


def test_a_refill_brings_back_lost_copies_but_no_sensitive_one(api):
    ok(api.post("consents", user_id="ada", grant=["health"]))
    api.write("basic.health", "asthma")
    memory = api.write("basic.home", "Lyon")
    query(f"TRUNCATE {vectors.TABLE}")

    assert partitions.refill() is None
    assert working_copies() == {memory["id"]}


@pytest.mark.django_db(transaction=True)
def test_a_long_reader_delays_the_receipt_and_is_not_disturbed(api, monkeypatch):
    monkeypatch.setattr(partitions, "LOCK_ATTEMPTS", 2)
    api.write("basic.home", "Lyon")
    address = connection.get_connection_params()
    with psycopg.connect(**address) as reader:
        reader.execute(f"SELECT count(*) FROM {vectors.TABLE}")

        erasure = erase(api)

        assert (erasure["status"], erasure["step"]) == ("queued", "vectors")
    run_worker()
    assert state_of(api, erasure)["status"] == "complete"


@pytest.mark.django_db(transaction=True)
def test_backups_succeed_while_partitions_are_being_rewritten(api, tmp_path):
    memory = api.write("basic.home", "Lyon")
    done = threading.Event()

    def keep_rewriting():
        with closing(connection):
            for number in takewhile(lambda _: not done.is_set(), cycle(range(64))):
                with suppress(partitions.PartitionBusy):
                    partitions.rewrite(number)

    with ThreadPoolExecutor() as pool:
        rewriting = pool.submit(keep_rewriting)
        try:
            for number in range(4):
                dumps.dump("default", tmp_path / f"{number}.dump")
        finally:
            done.set()
        rewriting.result()

    assert working_copies() == {memory["id"]}
