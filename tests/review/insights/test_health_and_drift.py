from datetime import timedelta

import pytest
from django.utils import timezone

from profiles import proposals
from profiles.edits import Actor
from profiles.models import Change, Memory
from review.insights.statistics import wilson
from review.quality import sampling
from review.queue import deciding
from tests.review.insights.visits import PETS, SIZE, enrol, visit
from tests.support.api import ok


def decide(api, item, action, **options):
    choice = deciding.Choice(action=action, version=item["version"], **options)
    deciding.decide(api.project, item["id"], choice, Actor(Change.ActorKind.API))


def test_conversations_and_returning_users(api, clock, table):
    users = list(enrol(api, 12))
    for user in users[:6]:
        visit(api, user)
    clock.advance(days=1)
    for user in users[:3]:
        visit(api, user, "asked_again", scene="shop")
        visit(api, user, "corrected", scene="support")
    for user in users[3:6]:
        visit(api, user)
        visit(api, user)
    for user in users[6:9]:
        visit(api, user, "helpful")
        visit(api, user)
    for user in users[9:]:
        visit(api, user)

    (row,) = table("health", start=timezone.now().date())

    assert row["recalls"] == 21
    assert (row["first_turn_resolution"], row["returning_users"]) == (0.5, 0.5)
    assert (
        row["asked_again_rate"] == row["reply_correction_rate"] == pytest.approx(3 / 21, abs=1e-6)
    )
    assert [day["recalls"] for day in table("health-trend")[-2:]] == [None, 21]


def test_stale_recalls_disputes_and_erasures(api, table):
    users = enrol(api, 10, "basic.home", "Leeds")
    enrol(api, 4, "basic.home", "Lyon", source="event")
    for user, memory in users.items():
        visit(api, user)
        with api.editing(user) as edit:
            proposals.dispute(edit, edit.memory(memory["id"]))
    for user in enrol(api, 10, prefix="leaving"):
        ok(api.post("erasures", user_id=user))

    (row,) = table("health")

    assert (row["stale_recall_rate"], row["disputes"], row["erasures"]) == (0.4, 10, 10)
    assert row["oldest_seconds"] > 0
    assert table("health", language="en")[0]["erasures"] is None


def test_audits_give_accuracy_and_the_dirty_rate_with_intervals(api, table):
    for number in range(12):
        api.say("I live in Leeds.", user_id=f"user-{number}")
    sampling.draw(api.project, timezone.now() - timedelta(days=1), 100)
    audits = [{"id": sample.id, "version": 1} for sample in api.project.samples.all()]
    assert len(audits) == 12
    for item, reason in zip(audits, ["misread", "trivial", "trivial"], strict=False):
        decide(api, item, "reject", reason=reason)
    for item in audits[3:]:
        decide(api, item, "approve")

    rows = {row["measure"]: row for row in table("audits")}

    assert rows["accuracy"]["rate"] == pytest.approx(11 / 12, abs=1e-6)
    dirty = rows["dirty_rate"]
    assert dirty["low"] <= wilson(3, 12).low < dirty["rate"] == 0.25 < dirty["high"]
    assert table("audits", language="zh")[0]["audits"] == 0


def test_a_source_that_adds_much_and_is_seldom_right_is_flagged(api, table):
    for memory in enrol(api, 10, confidence=0.6).values():
        decide(api, memory, "approve")
    guesses = enrol(api, 10, SIZE, "XXL", source="agent", confidence=0.6)
    for number, memory in enumerate(guesses.values()):
        decide(api, memory, "reject" if number else "approve")

    rows = {row["name"]: row for row in table("origins") if row["origin"] == "source"}

    assert [rows["agent"][name] for name in ("share", "confirmed", "rejected")] == [0.5, 0.1, 0.9]
    assert (rows["agent"]["flagged"], rows["stated"]["flagged"]) == (True, False)


def test_an_undone_decision_stops_counting(api, clock, table):
    memories = list(enrol(api, 11, confidence=0.6).values())
    for memory in memories:
        decide(api, memory, "reject")
    clock.advance(days=2)
    assert table("origins")[0]["rejected"] == 1

    clock.advance(hours=1)
    ok(api.post(f"reviews/{memories[0]['id']}/undo"))

    assert table("origins")[0]["rejected"] == pytest.approx(10 / 11, abs=1e-6)
    assert table("calibration")[0]["verdicts"] == 10


def test_a_profile_swells_only_if_it_grows_week_after_week(api, clock, table):
    api.change_policy(lambda policy: policy["limits"].update(max_profile_entries=3))
    values = ["a cat", "a dog", "a parrot", "a tortoise"]
    for value in values:
        users = enrol(api, 9, value=value)
        clock.advance(days=7)
    clock.advance(days=-7)
    for value in values:
        api.write(PETS, value, "all at once")
    for user in [*users, "all at once"]:
        visit(api, user)

    assert Memory.objects.recallable().count() == 40
    today = table("growth")[-1]
    assert (today["memories"], today["swelling"]) == (4, 0.9)
