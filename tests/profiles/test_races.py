"""Writers at once, each on a connection of its own."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connections

from profiles.intake.processing import process_queue
from profiles.models import Intake, Subject
from tests.support.api import EVERY_STATUS, Api, ok

pytestmark = pytest.mark.django_db(transaction=True)


def at_once(project, *calls):
    barrier = threading.Barrier(len(calls))

    def run(call):
        try:
            api = Api(project)
            barrier.wait()
            return call(api)
        finally:
            connections.close_all()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))


def test_parallel_repeats_with_retries_make_one_memory(api):
    calls = [lambda a, n=n: a.say("I like jazz", session_id=f"s{n % 10}") for n in range(20)]
    answers = at_once(api.project, *calls)
    (memory,) = api.memories(EVERY_STATUS)
    assert (len(memory["evidence"]), Subject.objects.count()) == (10, 1)
    assert {answer["status"] for answer in answers} == {"done"}


def test_writes_to_different_fields_are_both_kept(api):
    at_once(
        api.project, lambda a: a.write("basic.home", "Leeds"), lambda a: a.write("diet", "vegan")
    )
    assert sorted(api.values()) == ["Leeds", "vegan"]


def test_rival_values_leave_one_active_and_lose_none(api):
    at_once(api.project, *(lambda a, n=n: a.write("basic.home", f"Town {n}") for n in range(8)))
    assert (len(api.values()), len(api.values("superseded"))) == (1, 7)


def test_of_patches_over_one_version_exactly_one_wins(api):
    path = f"memories/{api.write('basic.home', 'Leeds')['id']}"
    calls = [lambda a, n=n: a.patch(path, version=1, value=f"Town {n}") for n in range(6)]
    assert sorted(a.status_code for a in at_once(api.project, *calls)) == [200] + [409] * 5


def test_two_workers_apply_an_intake_once(api):
    intake = api.say("I like jazz", wait=False)
    subject_id = api.subject().id
    at_once(api.project, *[lambda _: process_queue(subject_id)] * 4)
    assert len(api.memories()[0]["evidence"]) == 1
    assert len(ok(api.get(f"intakes/{intake['id']}"))["outcomes"]) == 1


def test_an_event_delivered_many_times_at_once_takes_effect_once(api):
    at_once(api.project, *[lambda a: a.event("e1", "click", facts={"category": "tents"})] * 8)
    assert (Intake.objects.count(), len(api.memories("pending")[0]["evidence"])) == (1, 1)


def test_one_idempotency_key_sent_many_times_at_once_is_carried_out_once(api):
    def post(a):
        return ok(a.post("memories", {"Idempotency-Key": "k"}, user_id="ada", text="Likes tea"))

    answers = at_once(api.project, *[post] * 6)
    assert all(answer == answers[0] for answer in answers)
    assert len(api.memories()[0]["evidence"]) == 1


def test_a_deletion_that_races_the_worker_stays_deleted(api):
    memory = api.write("preference.media", "jazz")
    api.say("I really love jazz", wait=False)
    subject_id = api.subject().id
    at_once(
        api.project,
        lambda _: process_queue(subject_id),
        lambda a: a.delete(f"memories/{memory['id']}"),
    )
    assert api.memories(EVERY_STATUS) == []
