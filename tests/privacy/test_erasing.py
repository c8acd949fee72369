"""Erasing a whole subject through the API, and what must not come back."""

from datetime import datetime

import pytest

from privacy.erasure import recipients
from privacy.models import Erasure
from profiles.extraction.local import local_extractor
from profiles.intake import processing
from profiles.keystore.models import Key
from profiles.models import ApiKey, Change, Intake, OutboxMessage, Subject
from profiles.projects import ensure_project
from tests.support.api import EVERY_STATUS, Api, ok, run_worker
from tests.support.erasing import claims_of, erase, erasures, readable, state_of


def test_erasing_a_user_ends_in_a_receipt_that_the_published_key_verifies(api):
    api.write("basic.home", "Lyon")
    api.say("I live in Lyon")
    api.write("basic.home", "Oslo", user_id="bo")
    subject_id = api.subject().id

    erasure = erase(api)

    assert erasure["status"] == "complete"
    claims = claims_of(erasure)
    assert claims["counts"]["postgres"]["profiles_subject"] == 1
    assert claims["counts"]["postgres"]["profiles_turn"] == 1
    assert claims["counts"]["key_store"] == 3
    assert [check["store"] for check in claims["checks"]] == ["postgres", "redis", "key_store"]
    assert all(check["passed"] and check["control_found"] for check in claims["checks"])
    assert "Lyon" not in readable()
    assert not Key.objects.filter(subject_id=subject_id).exists()
    assert api.values(user_id="bo") == ["Oslo"]


def test_use_stops_before_the_call_answers(api):
    memory = api.write("preference.food", "olives")
    assert api.recall("olives")["memories"]

    answer = api.post("erasures", user_id="ada")

    assert (answer.status_code, answer.json()["receipt"]) == (202, None)
    assert api.recall("olives")["memories"] == []
    assert api.get(f"memories/{memory['id']}").status_code == 404


def test_each_erased_memory_leaves_a_header_without_words(api):
    memory = api.write("preference.food", "olives")

    erase(api)

    last = Change.objects.filter(memory_id=memory["id"]).latest("id")
    assert (last.action, last.reasons, last.actor_kind) == ("deleted", ["erasure"], "api")


def test_an_unknown_user_gets_a_receipt_that_says_nothing_matched(api):
    api.write("preference.food", "olives")

    erasure = erase(api, "*")

    assert (erasure["matched"], claims_of(erasure)["matched"]) == (False, False)
    assert api.values() == ["olives"]


def test_the_same_id_in_another_project_is_untouched(api):
    other = Api(ensure_project("Other"))
    other.write("preference.food", "olives")
    api.write("preference.food", "figs")

    erasure = erase(api)

    assert other.values() == ["olives"]
    assert other.get(f"erasures/{erasure['id']}").status_code == 404
    assert erasures(other) == []


def test_erasing_needs_the_privacy_scope(project):
    writer = Api(project, scopes=[ApiKey.Scope.READ, ApiKey.Scope.WRITE])

    assert writer.post("erasures", user_id="ada").status_code == 403
    assert writer.post("consents", user_id="ada", withdraw=["health"]).status_code == 403
    assert writer.get("users/export", user_id="ada").status_code == 403


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"field": "basic.home"}, "field"),
        ({"scopes": "field"}, "scopes"),
        ({"scope": "field"}, "field"),
        ({"scope": ""}, "scope"),
        ({"scope": {"field": "basic.home"}}, "scope"),
        ({"scope": "memory", "memory_ids": []}, "memory_ids"),
        ({"scope": "field", "field": "basic.nonesuch"}, "field"),
        ({"scope": "category", "category": "gossip"}, "category"),
    ],
)
def test_a_mistaken_scope_erases_nothing(api, body, field):
    api.write("basic.home", "Lyon")

    answer = api.post("erasures", user_id="ada", **body)

    assert answer.status_code in (400, 422)
    assert answer.json()["errors"][0]["field"] == field
    assert api.values() == ["Lyon"]


@pytest.mark.parametrize("asked", ["guest", "ada"])
def test_erasing_either_merged_id_erases_both(api, asked):
    api.say("I live in Lyon", user_id="guest")
    ok(api.post("users/merge", user_id="guest", into="ada"))

    erase(api, asked)

    assert not Subject.objects.exists()
    assert not Key.objects.exists()


def test_a_replayed_conversation_stays_erased(api, clock):
    said_at = clock.ago(hours=1)
    api.say("I live in Lyon")
    erase(api)

    api.say("I live in Lyon")
    api.say("I work at Acme", at=said_at)

    assert not Subject.objects.exists()


def test_events_are_ignored_until_the_user_chats_again_and_starts_clean(api):
    api.write("preference.food", "olives")
    erase(api)

    api.event("e1", "order", facts={"tier": "high"})
    assert not Subject.objects.exists()

    api.say("hello there")
    api.event("e2", "order", facts={"tier": "high"})
    assert api.subject().events.count() == 1
    assert "olives" not in api.values(EVERY_STATUS)


def test_a_worker_in_flight_writes_nothing(api):
    api.say("I live in Lyon", wait=False)

    class Overtaken:
        version = "slow"

        def extract(self, utterances, policy):
            erase_now = ok(api.post("erasures", user_id="ada"))
            assert erase_now["matched"]
            return local_extractor().extract(utterances, policy)

    processing.process_queue(api.subject().id, Overtaken())

    assert not Change.objects.exists()
    run_worker()
    assert not Intake.objects.exists()


def test_a_user_who_returns_before_the_worker_has_run_keeps_the_new_profile(api):
    api.write("basic.home", "Lyon")
    started = ok(api.post("erasures", user_id="ada"))
    api.write("basic.home", "Oslo")

    run_worker()

    assert state_of(api, started)["status"] == "complete"
    assert api.values(EVERY_STATUS) == ["Oslo"]


def test_a_request_is_due_in_one_calendar_month(api, clock):
    due_at = datetime.fromisoformat(ok(api.post("erasures", user_id="ada"))["due_at"])

    assert (due_at.month, due_at.day) == (4, 2)


def crm(project):
    return [("endpoint-1", "CRM")]


def test_recipients_are_told_whom_to_erase_until_they_acknowledge(api, settings, client):
    settings.ERASURE_RECIPIENTS = [f"{__name__}.crm"]
    api.write("basic.home", "Lyon")

    erasure = erase(api)

    stored = Erasure.objects.get()
    assert claims_of(erasure)["recipients"] == [{"label": "CRM", "acknowledged_at": None}]
    assert "user_id" in [each["what"] for each in claims_of(erasure)["kept"]]
    recipients.drop_user_ids()
    assert recipients.user_ids_of(stored) == ["ada"]
    assert "Not yet acknowledged" in client.get(erasure["receipt_url"]).text

    assert recipients.acknowledge(stored.id, "endpoint-1")
    recipients.drop_user_ids()
    assert recipients.user_ids_of(stored) == []
    assert "Not yet acknowledged" not in client.get(erasure["receipt_url"]).text


HEARD = []


def hear(message):
    HEARD.append((message.topic, message.details["erasure_id"]))


def test_the_start_and_the_end_are_announced_once(api, settings):
    topics = [recipients.REQUESTED, recipients.COMPLETED]
    settings.OUTBOX_CONSUMERS = {topic: [f"{__name__}.hear"] for topic in topics}
    api.write("basic.home", "Lyon")

    erasure = erase(api)

    assert [(topic, erasure["id"]) for topic in topics] == HEARD
    assert not OutboxMessage.objects.exists()
