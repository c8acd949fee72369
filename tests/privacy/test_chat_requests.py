"""A request in chat hides at once, and erases once somebody has confirmed it."""

from profiles.models import Turn
from tests.support.api import EVERY_STATUS, run_scheduler, run_worker
from tests.support.erasing import ask_in_chat, erase, erasures, readable, state_of


def test_an_unconfirmed_request_stays_hidden_and_erases_nothing(api, clock):
    api.write("basic.home", "Lyon")

    request = ask_in_chat(api, "Lyon")
    clock.advance(days=40)
    run_scheduler()

    assert state_of(api, request)["status"] == "unconfirmed"
    assert api.values(EVERY_STATUS) == []
    assert "Lyon" in readable()


def test_the_users_yes_erases_the_memory_and_the_words_of_the_request(api):
    api.write("basic.home", "Lyon")
    api.write("preference.food", "olives")
    api.say("never mind where I said my home is")
    ask_in_chat(api, "Lyon", turn_id=Turn.objects.get().id)
    api.say(
        {"role": "assistant", "content": "Sure."}, "hm", {"role": "assistant", "content": "Lyon?"}
    )

    api.answer(api.questions()[0], "yes")
    run_worker()

    assert [(each["channel"], each["status"]) for each in erasures(api)] == [("chat", "complete")]
    assert "Lyon" not in readable()
    assert "never mind" not in readable()
    assert api.values() == ["olives"]


def test_the_users_no_brings_it_back(api):
    api.write("basic.home", "Lyon")
    request = ask_in_chat(api, "Lyon")

    api.answer(api.questions()[0], "no")
    run_worker()

    assert state_of(api, request)["status"] == "withdrawn"
    assert api.values() == ["Lyon"]


def test_delete_my_data_also_covers_what_was_said_before_the_yes(api):
    api.write("basic.home", "Lyon")
    request = ask_in_chat(api)
    api.write("preference.food", "olives")

    api.answer(api.questions()[0], "yes")
    run_worker()

    assert state_of(api, request)["status"] == "complete"
    assert readable() == ""


def test_erasing_everything_settles_a_request_that_was_waiting(api):
    api.write("basic.home", "Lyon")
    request = ask_in_chat(api, "Lyon")

    erase(api)
    run_worker()

    assert state_of(api, request)["status"] == "complete"
