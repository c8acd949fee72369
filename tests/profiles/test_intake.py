"""Batching, failures, and how long raw turns are kept."""

import pytest

from profiles.intake import processing, queue
from profiles.keystore.models import Key
from profiles.models import Change, Turn
from tests.support.api import ok, run_scheduler, run_worker

pytestmark = pytest.mark.usefixtures("clock")


@pytest.fixture
def sent(redis_client):
    """Runs the sweep; returns how many tasks are then waiting in the broker."""

    def sweep():
        queue.sweep()
        return redis_client.llen("default")

    return sweep


def status(api, intake):
    return ok(api.get(f"intakes/{intake['id']}"))


def kept_turns():
    return Turn.objects.exclude(sealed=b"").count()


def test_a_message_waits_30_seconds_for_others(api, clock, sent):
    intake = api.say("I live in Leeds.", wait=False)
    assert (intake["status"], sent()) == ("queued", 0)
    clock.advance(seconds=31)
    assert (sent(), sent()) == (1, 1)
    run_worker()
    assert [outcome["decision"] for outcome in status(api, intake)["outcomes"]] == ["activated"]


def test_five_messages_are_written_at_once_in_one_transaction(api, sent):
    for said in ("I live in Leeds.", "I have a cat.", "I love jazz.", "I speak French."):
        api.say(said, wait=False)
    assert sent() == 0
    api.say("I work at Birch.", wait=False)
    assert sent() == 1
    run_worker()
    run_worker()
    assert (Change.objects.count(), Change.objects.values("edit_id").distinct().count()) == (5, 1)


def test_the_sweep_sends_again_what_the_broker_lost(api, clock, sent, redis_client):
    api.say("I live in Leeds.", wait=False)
    clock.advance(seconds=31)
    sent()
    redis_client.flushall()
    assert sent() == 1


def test_the_text_of_openai_style_parts_is_read(api):
    parts = [
        {"type": "image_url", "image_url": {"url": "x"}},
        {"type": "text", "text": "I live in Leeds."},
    ]
    api.say({"role": "user", "content": parts}, {"role": "assistant", "content": None})
    assert api.values() == ["Leeds"]


def test_a_poison_message_holds_up_no_other_and_can_be_retried(api, clock, monkeypatch):
    apply = processing.outcomes_of

    def choke(edit, candidates, *rest):
        if any("jazz" in candidate.text for candidate in candidates):
            raise RuntimeError
        return apply(edit, candidates, *rest)

    monkeypatch.setattr(processing, "outcomes_of", choke)
    before, poison, after = (
        api.say(s, wait=False) for s in ("I live in Leeds.", "I love jazz.", "I speak French.")
    )
    run_worker()
    assert [status(api, i)["status"] for i in (before, poison, after)] == ["done", "queued", "done"]
    assert len(status(api, before)["outcomes"]) == 1

    for _ in range(processing.MAX_ATTEMPTS):
        clock.advance(days=2)
        run_scheduler()
    assert (status(api, poison)["status"], status(api, poison)["error"]) == (
        "failed",
        "internal_error",
    )

    monkeypatch.undo()
    ok(api.post(f"intakes/{poison['id']}/retry"))
    run_worker()
    assert api.values() == ["Leeds", "French", "jazz"]


def test_raw_turns_and_their_key_go_after_seven_days_and_quotes_stay(api, clock):
    api.say("I live in Leeds. What is there to do?")
    clock.advance(days=6)
    run_scheduler()
    assert kept_turns() == 1
    clock.advance(days=2)
    run_scheduler()
    assert (kept_turns(), Key.objects.filter(purpose__startswith="day:").count()) == (0, 0)
    assert api.memories()[0]["evidence"][0]["quote"] == "I live in Leeds"


def test_the_turns_around_an_open_review_stay(api, clock):
    api.change_policy(lambda policy: policy["limits"].update(confidence_threshold=1))
    api.say(*(f"What is {n} squared?" for n in range(5)), "I think I might like jazz.", "Thanks")
    assert api.memories("pending")
    clock.advance(days=8)
    run_scheduler()
    assert kept_turns() == 4
    clock.advance(days=30)
    run_scheduler()
    assert kept_turns() == 0
