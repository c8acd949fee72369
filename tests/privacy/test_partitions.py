import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import cycle, takewhile
from uuid import uuid4

import psycopg
import pytest
from django.db import connection

from benchmarks import population
from memsteward import dumps
from privacy import tasks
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


def test_an_erasure_empties_one_partition_and_the_next_tending_refills_it(api, monkeypatch):
    monkeypatch.setattr(partitions, "REFILL_BATCH", 1)
    partitions.claim_tending()
    crowds = defaultdict(list)
    for person in population.load(api.project, subjects=200, memories=1):
        crowds[partitions.partitions_of([person.subject_id])[0]].append(person)
    leaver, *neighbours = max(crowds.values(), key=len)
    staying = working_copies() - {str(leaver.memory_ids[0])}

    erase(api, user_id=leaver.user_id)

    assert staying - working_copies() == {str(each.memory_ids[0]) for each in neighbours}
    assert api.recall(neighbours[0].facts[0].text, user_id=neighbours[0].user_id)["memories"]
    monkeypatch.setattr(tasks, "send", lambda _, *ids: tasks.refill_vectors(*map(str, ids)))
    tasks.tend_vectors()
    assert working_copies() == staying


@pytest.mark.parametrize("partition", [(), ("0",)])
def test_a_refills_next_batch_keeps_to_its_partition(monkeypatch, partition):
    cursor, sent = uuid4(), []
    monkeypatch.setattr(partitions, "refill", lambda after, number: cursor)
    monkeypatch.setattr(tasks, "send", lambda _, *ids: sent.extend(map(str, ids)))

    tasks.refill_vectors(None, *partition)

    assert sent == [str(cursor), *partition]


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
