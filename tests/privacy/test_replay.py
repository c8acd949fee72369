"""The database goes back in time by other means than `restore`, and the ledger puts it right."""

from contextlib import contextmanager

import pytest
from django.db import transaction

from privacy.erasure import holds, ledger, replay, tokens, workflow
from privacy.models import Erasure, LegalHold
from profiles.edits import USER
from profiles.models import Memory, Subject
from tests.support.api import EVERY_STATUS, ok, run_worker
from tests.support.erasing import ask_in_chat, erase, forget, readable, state_of


@pytest.fixture(params=[["default"], ["default", "keys"]], ids=["data", "data+keys"])
def then_restored(request, api):
    """What happens inside is undone in these databases, and stays in the ledger."""
    replay.catch_up(starting=True)

    @contextmanager
    def undone():
        with transaction.atomic(), transaction.atomic(using="keys"):
            yield
            for alias in request.param:
                transaction.set_rollback(True, using=alias)

    return undone


def test_a_database_behind_the_ledger_is_not_ready_until_it_has_caught_up(api, then_restored):
    api.write("basic.home", "Lyon")
    with then_restored():
        erasure = erase(api)
    assert Subject.objects.exists()
    assert api.client.get("/healthz").status_code == 503

    assert replay.catch_up() == 1

    assert api.client.get("/healthz").status_code == 200
    assert readable() == ""
    assert state_of(api, erasure)["receipt"] == erasure["receipt"]
    assert replay.catch_up() == 0


def test_a_conversation_from_after_the_backup_is_still_refused(api, then_restored):
    with then_restored():
        api.say("I live in Lyon")
        erase(api)

    replay.catch_up()
    api.say("I live in Lyon")

    assert not Subject.objects.exists()


def test_a_forgotten_memory_is_erased_again_from_its_copies(api, then_restored):
    home = api.write("basic.home", "Lyon")
    api.write("preference.food", "olives")
    api.write("basic.employer", "Acme", text="Works at Acme in Lyon")
    api.say("ok", {"role": "assistant", "content": "Lyon is lovely"})
    with then_restored():
        forget(api, home)

    replay.catch_up()

    assert Erasure.objects.get().status == "complete"
    assert "Lyon" not in readable()
    assert "olives" in api.values()
    assert Memory.objects.count() == len(api.values(EVERY_STATUS))
    assert api.write("basic.employer", "Birch")["status"] == "active"


def test_a_turn_that_was_queued_at_the_backup_does_not_teach_it_again(api, then_restored):
    api.say("I live in Lyon", wait=False)
    with then_restored():
        run_worker()
        forget(api, api.memories()[0])

    replay.catch_up()
    run_worker()

    assert api.values(EVERY_STATUS) == []


def test_a_guests_copy_from_before_a_merge_is_erased(api, then_restored):
    api.write("basic.home", "Lyon", user_id="guest")
    with then_restored():
        ok(api.post("users/merge", user_id="guest", into="ada"))
        forget(api, api.memories()[0])

    replay.catch_up()

    assert "Lyon" not in readable()


def test_a_withdrawn_consent_is_withdrawn_again(api, then_restored):
    ok(api.post("consents", user_id="ada", grant=["health"]))
    api.write("basic.health", "asthma")
    with then_restored():
        ok(api.post("consents", user_id="ada", withdraw=["health"]))
        run_worker()

    replay.catch_up()

    assert api.subject().consents == []
    assert "asthma" not in readable()


def test_chat_requests_come_back_as_they_were_left(api, then_restored):
    api.write("basic.home", "Lyon")
    api.write("preference.food", "olives")
    with then_restored():
        withdrawn = ask_in_chat(api, "olives")
        api.answer(api.questions()[0], "no")
        waiting = ask_in_chat(api, "Lyon")

    replay.catch_up()

    assert api.values() == ["olives"]
    assert [state_of(api, each)["status"] for each in (withdrawn, waiting)] == [
        "withdrawn",
        "unconfirmed",
    ]


def test_a_replay_destroys_nothing_that_was_on_hold(api, then_restored):
    api.write("basic.home", "Lyon")
    with then_restored():
        holds.place(api.subject(), "Case 1", actor=USER)
        erasure = erase(api)

    replay.catch_up()

    assert (state_of(api, erasure)["status"], api.values()) == ("held", [])
    assert LegalHold.objects.exists()
    assert "Lyon" in readable()


def test_a_ledger_with_a_foreign_entry_is_not_replayed(api, then_restored):
    api.write("basic.home", "Lyon")
    with then_restored():
        workflow.run(ok(api.post("erasures", user_id="ada"))["id"])
    ledger.write(4, ledger.read(2))

    with pytest.raises(tokens.NotGenuine, match="entry 4"):
        replay.catch_up()
