"""Erasing a memory, field, category or session: the fact goes everywhere, and the rest stays."""

import numpy as np
import pytest

from privacy import catalogue
from privacy.columns import Partial
from privacy.erasure import workflow
from privacy.models import Erasure
from profiles import vectors
from profiles.intake.reading import with_context
from profiles.models import Intake, Proposal, Recall, SealedVector, Turn
from profiles.recall import offers
from profiles.sealing import Keyring
from review.models import Note
from tests.support.api import EVERY_STATUS, ok, run_worker
from tests.support.erasing import claims_of, erase, erasures, forget, readable, sealed_rows


def assistant(text):
    return {"role": "assistant", "content": text}


def only(api, status="active"):
    (memory,) = api.memories(status)
    return memory


def test_delete_erases_the_memory_and_leaves_the_rest(api):
    home = api.write("basic.home", "Lyon")
    api.write("preference.food", "olives")

    api.delete(f"memories/{home['id']}")
    run_worker()

    [erasure] = erasures(api, user_id="ada")
    assert claims_of(erasure)["counts"]["postgres"]["profiles_memory"] == 1
    assert api.values(EVERY_STATUS) == ["olives"]
    assert "Lyon" not in readable()


def test_the_live_keys_open_the_neighbours_in_an_earlier_backup_but_not_the_memory(api):
    api.say("I live in Lyon", assistant("Lyon is lovely."))
    home = only(api)
    api.write("preference.food", "olives")
    api.write("basic.home", "Oslo", user_id="bo")
    backup = sealed_rows()
    assert "Lyon" in readable(backup)

    forget(api, home)

    opened = readable(backup)
    assert "Lyon" not in opened
    assert all(word in opened for word in ("olives", "Oslo", "ada"))


def test_the_source_turn_and_its_reply_go_and_other_turns_lose_only_the_fact(api):
    api.say("I live in Lyon", assistant("Ah, the city on the Rhône!"))
    home = only(api)
    api.say("what time is it?", assistant("It is noon in LYON, so have some lunch."))

    forget(api, home)

    turns = Keyring().open_all(Turn.objects.order_by("position"))
    assert [turn.text for turn in turns] == ["what time is it?", "[erased], so have some lunch."]


def test_chinese_is_redacted_too(api):
    food = api.write("preference.food", "香菜", polarity="negative")
    api.say("嗯", assistant("好的，不放香菜，多放葱。"))

    forget(api, food)

    assert "香菜" not in readable()
    assert "好的，[erased]，多放葱。" in readable()


def test_a_neighbour_that_holds_the_fact_survives_without_it_under_a_new_key(api):
    home = api.write("basic.home", "Lyon")
    job = api.write("basic.employer", "Acme", text="Works at Acme in Lyon", metadata={"at": "Lyon"})
    backup = sealed_rows()

    forget(api, home)

    survivor = api.memory(job)
    assert (survivor["value"], survivor["status"]) == ("Acme", "active")
    assert "Acme" in survivor["text"]
    assert "Acme" in survivor["evidence"][0]["quote"]
    assert api.history(job)[0]["new"]["value"] == "Acme"
    assert "Lyon" not in readable() + readable(backup)
    (vector,) = Keyring().open_all(SealedVector.objects.all())
    assert np.allclose(vector.vector, vectors.embed(survivor["text"]), atol=1e-5)
    (kept,) = Keyring().open_all([vector.memory])
    assert kept.offer == offers.packed(survivor["text"])
    assert api.recall("Acme")["memories"][0]["text"] == survivor["text"]


def test_a_separate_fact_in_the_same_words_stays_and_the_receipt_says_so(api):
    tea = api.write("preference.food", "tea")
    note = api.remember("Owns a tea shop")

    erasure = forget(api, tea)

    assert api.memory(note)["text"] == "Owns a tea shop"
    assert "memories_alike" in [each["what"] for each in claims_of(erasure)["kept"]]


def test_earlier_records_of_the_same_fact_go_with_it(api, clock):
    api.write("basic.home", "Lyon", at=clock.ago(days=9))
    api.write("basic.home", "Oslo", at=clock.ago(days=5))
    home = api.write("basic.home", "Lyon")

    forget(api, home)

    assert api.values(EVERY_STATUS) == ["Oslo"]
    assert "Lyon" not in readable()


def test_erasing_an_old_record_leaves_the_current_one(api, clock):
    old = api.write("preference.food", "olives", at=clock.ago(days=9))
    api.write("preference.food", "olives", polarity="negative")
    assert api.memory(old)["status"] == "superseded"

    forget(api, old)

    assert (only(api, EVERY_STATUS)["value"], only(api)["polarity"]) == ("olives", "negative")


def test_a_value_that_was_corrected_away_is_erased_from_turns_too(api):
    home = api.write("basic.home", "Lyon")
    api.say("ok", assistant("Enjoy Lyon"))
    ok(api.patch(f"memories/{home['id']}", value="Oslo", version=home["version"]))

    forget(api, home)

    assert "Lyon" not in readable()


def test_queued_turns_and_events_lose_the_fact_and_teach_the_rest(api):
    home = api.write("basic.home", "Lyon")
    api.say("I live in Lyon", "I work at Acme", wait=False)
    api.event("e1", "profile", facts={"home": "Lyon", "tier": "high"}, wait=False)
    started = ok(api.post("erasures", user_id="ada", scope="memory", memory_ids=[home["id"]]))

    workflow.run(started["id"])
    assert "Lyon" not in readable()
    run_worker()

    assert sorted(api.values(EVERY_STATUS)) == ["Acme", "high"]


def test_a_resent_window_does_not_bring_it_back(api):
    window = ("I live in Lyon", assistant("Lyon is lovely."), "I work at Acme")
    api.say(*window)
    forget(api, next(memory for memory in api.memories() if memory["value"] == "Lyon"))

    api.say(*window, "thanks")

    assert "Lyon" not in readable()
    assert len(only(api)["evidence"]) == 1


def test_what_the_user_says_again_afterwards_is_new(api):
    home = api.write("basic.home", "Lyon")
    api.delete(f"memories/{home['id']}")
    again = api.write("basic.home", "Lyon")

    run_worker()

    assert only(api)["id"] == again["id"]
    assert only(api)["evidence"] == again["evidence"]


def test_turns_from_before_are_not_given_to_a_model_as_context(api):
    api.say("I live in Lyon", assistant("Lyon is lovely."))
    api.delete(f"memories/{only(api)['id']}")
    api.say("and what else?", wait=False)

    ring = Keyring()
    latest = ring.open_all([Turn.objects.latest("position")])

    assert [turn.text for turn in with_context(ring, api.subject(), latest)] == ["and what else?"]


def test_a_guests_turns_lose_a_fact_that_the_account_erases(api):
    api.say("I live in Lyon", user_id="guest")
    ok(api.post("users/merge", user_id="guest", into="ada"))

    forget(api, only(api))

    assert "Lyon" not in readable()


def test_another_users_memory_cannot_be_named(api):
    theirs = api.write("basic.home", "Oslo", user_id="bo")
    api.write("basic.home", "Lyon")

    assert forget(api, theirs)["matched"] is False
    assert api.values(user_id="bo") == ["Oslo"]


def test_a_field_goes_with_its_history_and_with_what_was_still_queued(api, clock):
    api.write("basic.home", "Oslo", at=clock.ago(days=5))
    api.write("basic.home", "Bergen", at=clock.ago(days=2))
    api.write("preference.food", "olives")
    api.say("I live in Lyon", wait=False)

    started = api.post("erasures", user_id="ada", scope="field", field="basic.home")
    assert "Lyon" not in api.recall("where do I live")["context"]
    run_worker()

    assert started.json()["target"] == "basic.home"
    assert api.values(EVERY_STATUS) == ["olives"]
    assert not {"Oslo", "Bergen", "Lyon"} & set(readable().replace("'", " ").split())


def test_a_failed_intake_cannot_be_retried_into_an_erased_field(api):
    intake = api.say("I live in Lyon", wait=False)
    Intake.objects.update(status=Intake.Status.FAILED)

    erase(api, scope="field", field="basic.home")
    api.post(f"intakes/{intake['id']}/retry")
    run_worker()

    assert "Lyon" not in readable()


def test_a_session_goes_but_what_was_also_said_elsewhere_stays(api):
    api.write("preference.food", "olives", session_id="one")
    api.write("preference.food", "olives", session_id="two", text="Adores Kalamata olives")
    api.write("basic.home", "Lyon", session_id="two")
    api.say("nice weather today", session_id="one")
    api.recall("olives", session_id="two")
    api.say("I work at Acme", session_id="two", wait=False)
    backup = sealed_rows()

    erasure = erase(api, scope="session", session_id="two")

    assert erasure["status"] == "complete"
    assert (only(api, EVERY_STATUS)["value"], len(only(api)["evidence"])) == ("olives", 1)
    assert "nice weather" in readable()
    assert not any(word in readable() + readable(backup) for word in ("Lyon", "Acme", "Kalamata"))
    assert not Recall.objects.exists()


def test_withdrawing_consent_erases_the_category(api):
    assert ok(api.post("consents", user_id="ada", grant=["health"]))["granted"] == ["health"]
    api.write("basic.health", "asthma")
    api.write("basic.home", "Lyon")

    answer = ok(api.post("consents", user_id="ada", withdraw=["health"]))

    assert answer["granted"] == ok(api.get("consents", user_id="ada"))["granted"] == []
    assert api.values(EVERY_STATUS) == ["Lyon"]
    run_worker()
    assert claims_of(erasures(api)[0])["scope"] == {"kind": "category", "name": "health"}
    assert "asthma" not in readable()


def test_consent_given_again_while_the_erasure_waits_stands(api):
    api.write("basic.health", "asthma")
    ok(api.post("consents", user_id="ada", withdraw=["health"]))
    ok(api.post("consents", user_id="ada", grant=["health"]))
    api.write("basic.health", "migraine")

    run_worker()

    assert api.values(EVERY_STATUS) == ["migraine"]
    assert api.subject().consents == ["health"]


def test_a_mistaken_consent_changes_nothing(api):
    for body in ({"grant": ["gossip"]}, {"grant": ["health"], "withdraw": ["health"]}):
        assert api.post("consents", user_id="ada", **body).status_code == 422

    assert ok(api.get("consents", user_id="ada"))["granted"] == []
    assert not Erasure.objects.exists()


def test_a_turn_that_arrives_between_resealing_and_destroying_keys_stays_readable(api, monkeypatch):
    home = api.write("basic.home", "Lyon")
    api.say("good morning")

    def interrupted(erasure):
        api.say("good evening")
        workflow.destroy_keys(erasure)

    monkeypatch.setitem(workflow.STEPS, Erasure.Step.KEYS, interrupted)
    forget(api, home)

    assert "good morning" in readable()
    assert "good evening" in readable()


def test_a_memory_worded_in_an_erased_session_goes_even_if_it_was_repeated(api):
    api.write("preference.food", "olives", session_id="one", text="Adores Kalamata olives")
    api.write("preference.food", "olives", session_id="two")

    erase(api, scope="session", session_id="one")

    assert "Kalamata" not in readable()


def test_withdrawing_health_consent_erases_an_allergy_and_keeps_the_bare_constraint(api):
    api.write("basic.allergy", "peanuts", polarity="negative")

    ok(api.post("consents", user_id="ada", withdraw=["health"]))
    run_worker()

    assert only(api, EVERY_STATUS)["field"] == "preference.avoid"
    assert "peanuts" in api.recall("any snacks?")["context"]
    assert "allerg" not in readable().lower()


@pytest.mark.parametrize("whole", [True, False], ids=["subject", "memory"])
def test_a_marker_in_every_kind_of_sealed_record_is_unreadable_afterwards(api, whole):
    marked = {"user_id": "ada", "field": "basic.home", "value": "Zqxmarker"}
    home = ok(api.post("memories", {"Idempotency-Key": "once"}, **marked))
    neighbour = api.write("preference.food", "olives")
    api.say("ok", assistant("You said Zqxmarker"))
    with api.editing() as edit:
        for memory in (home, neighbour):
            about = {"subject": edit.subject, "memory_id": memory["id"], "created_at": edit.now}
            for row in (Note(**about), Proposal(**about, project=api.project, reason="disputed")):
                edit.ring.seal(row, {"comment": "Is it Zqxmarker?"}).save()
    backup = sealed_rows()
    planted = {type(row) for row in backup if "Zqxmarker" in readable([row])}
    assert planted >= {
        entry.model
        for entry in catalogue.owned()
        if entry.is_sealed and entry.partial != Partial.LEAVE
    }

    erase(api) if whole else forget(api, home)

    assert "Zqxmarker" not in readable() + readable(backup)
    assert api.values() == ([] if whole else ["olives"])
