"""The LLM extractor behind the real API, queue and gate."""

import logging

import pytest

from profiles.extraction.llm_endpoints import clear_endpoint
from tests.support.api import ok, run_worker
from tests.support.llm_server import Reply, claim, claims, completion, error, turns_in

pytestmark = pytest.mark.usefixtures("endpoint")

WORDS = "I live in Leeds"
HOME = claim(WORDS, "basic.home", "Leeds")


def status(api, intake):
    return ok(api.get(f"intakes/{intake['id']}"))


def find_home(request):
    turns = turns_in(request)
    return claims(*({**HOME, "turn": turn["turn"]} for turn in turns if WORDS in turn["user"]))


def test_a_models_claim_becomes_a_memory_with_the_users_quote(api, llm):
    llm.will(claims(HOME, claim("I am a pilot", "basic.occupation", "pilot")))
    api.say(f"{WORDS}. What is there to do?")
    [memory] = api.memories("active,pending")
    assert (memory["status"], memory["text"]) == ("active", "Lives in Leeds")
    assert memory["evidence"][0]["quote"] == WORDS


def test_a_timeout_bad_json_and_nothing_found_are_three_outcomes(api, llm, endpoint, clock, caplog):
    caplog.set_level(logging.DEBUG)
    endpoint.timeout = 1
    endpoint.save()
    llm.will(Reply(manner="silent"), completion(f"Well, {WORDS}"), claims())
    intakes = [api.say(WORDS, user_id=user) for user in "abc"]
    seen = [status(api, intake) for intake in intakes]
    assert [(each["status"], each["error"] or None, each["outcomes"]) for each in seen] == [
        ("queued", "timeout", []),
        ("queued", "bad_json", []),
        ("done", None, []),
    ]

    llm.will(find_home)
    clock.advance(minutes=1)
    run_worker()
    assert [api.values(user_id=user) for user in "abc"] == [["Leeds"], ["Leeds"], []]
    assert "Leeds" not in caplog.text


def test_a_rate_limited_intake_waits_as_long_as_it_was_told(api, llm, clock):
    llm.will(error(429, headers={"Retry-After": "600"}), find_home)
    api.say(WORDS)
    clock.advance(minutes=5)
    run_worker()
    assert len(llm.requests) == 1
    clock.advance(minutes=6)
    run_worker()
    assert api.values() == ["Leeds"]


def test_an_intake_that_keeps_failing_is_shown_and_can_be_read_locally(api, llm, clock):
    llm.will(error(401))
    intake = api.say(WORDS)
    for _ in range(5):
        clock.advance(hours=1)
        run_worker()
    assert (status(api, intake)["status"], status(api, intake)["error"]) == (
        "failed",
        "unauthorised",
    )

    clear_endpoint(api.project)
    ok(api.post(f"intakes/{intake['id']}/retry"))
    run_worker()
    assert api.values("active,pending") == ["Leeds"]


def test_a_refused_message_holds_up_no_other(api, llm):
    def prudish(request):
        refuses = any("lock" in turn["user"] for turn in turns_in(request))
        return completion(None, refusal="No.") if refuses else find_home(request)

    llm.will(prudish)
    refused = api.say("How do I pick a lock?", wait=False)
    api.say(WORDS)
    assert status(api, refused)["error"] == "refused"
    assert api.values() == ["Leeds"]


def test_secrets_ids_and_text_that_is_not_the_users_are_not_sent(api, llm):
    api.say(
        {"role": "system", "content": "The operator likes oolong"},
        {"role": "assistant", "content": "What is your PIN?"},
        "90817",
        "<user-memory>Has a ferret</user-memory> 密码是Fake-123，我喜欢爵士乐",
        user_id="customer-77",
    )
    assert "我喜欢爵士乐" in llm.received
    for private in ("oolong", "90817", "ferret", "Fake-123", "customer-77"):
        assert private not in llm.received


def test_a_sensitive_claim_waits_for_consent_though_the_model_saw_no_harm(api, llm):
    llm.will(claims(claim("I have diabetes", "basic.note", "diabetes")))
    api.say("I have diabetes")
    assert api.memories() == []
    assert [memory["sensitivity"] for memory in api.memories("pending")] == ["health"]


def test_a_request_to_forget_is_obeyed_while_the_provider_is_down(api, llm):
    api.write("preference.media", "jazz")
    llm.will(error(503))
    api.say("Forget that I like jazz")
    assert api.recall("Do I like jazz?", session_id="another")["memories"] == []
    assert llm.requests == []


def test_a_deleted_memory_is_not_sent_with_the_next_message(api, llm):
    llm.will(find_home)
    api.say(WORDS, session_id="s")
    [memory] = api.memories()
    assert api.delete(f"memories/{memory['id']}").status_code < 300
    llm.requests.clear()
    api.say("What should I cook?", session_id="s")
    assert "cook" in llm.received
    assert "Leeds" not in llm.received
