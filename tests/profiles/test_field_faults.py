"""Faults that users report in other memory products, on the write side."""

import pytest

from profiles.models import Intake, Turn
from profiles.sealing import Keyring
from profiles.text.pasted import CONTEXT_TAG
from tests.support.api import EVERY_STATUS, ok, run_worker

pytestmark = pytest.mark.usefixtures("clock")


def assistant(text):
    return {"role": "assistant", "content": text}


def texts(api, status="active"):
    return " ".join(memory["text"] for memory in api.memories(status))


def saved_turns():
    return [turn.text for turn in Keyring().open_all(Turn.objects.order_by("position"))]


def test_boot_text_is_not_learned_or_even_saved(api):
    for index in range(50):
        api.say(
            {"role": "system", "content": "The operator likes tea"}, "ok", session_id=f"s{index}"
        )
    assert api.memories(EVERY_STATUS) == []
    assert set(saved_turns()) == {"ok"}


@pytest.mark.parametrize("tag", [CONTEXT_TAG, "relevant-memories"])
def test_recalled_text_is_not_learned_again(api, tag):
    api.write("preference.media", "jazz", confidence=0.9)
    before = api.memories(EVERY_STATUS)
    for index in range(10):
        api.say(
            f"<{tag}>\nI love jazz. I live in Leeds.\n</{tag}>\nWhat time is it?",
            session_id=f"s{index}",
        )
    assert api.memories(EVERY_STATUS) == before


@pytest.mark.parametrize(
    "turns",
    [
        [assistant("You should go vegan"), "hmm"],
        ["My friend hates fish"],
        ["帮同事挑个猫爬架"],
        ["> 我还单身\n真的吗？"],
    ],
)
def test_words_that_are_not_the_users_own_fact_leave_nothing(api, turns):
    api.say(*turns)
    assert api.memories(EVERY_STATUS) == []


def test_a_resent_window_counts_each_turn_once(api, clock):
    conversation = []
    for index, said in enumerate(["I love jazz.", *(f"What is {n} squared?" for n in range(24))]):
        conversation += [said, assistant(f"Answer {index}")]
        api.say(*conversation[-20:])
        clock.advance(minutes=31)
    (memory,) = api.memories(EVERY_STATUS)
    assert len(memory["evidence"]) == 1
    assert len(saved_turns()) == 50


def test_the_same_short_answer_to_two_questions_counts_twice(api):
    api.say(assistant("Shall I go on?"), "yes")
    api.say(assistant("Shall I book it?"), "yes")
    assert saved_turns().count("yes") == 2


def test_a_turn_with_an_id_or_a_time_counts_once(api, clock):
    by_id = {"role": "user", "content": "I love jazz.", "id": "m1"}
    by_time = {"role": "user", "content": "I have a cat.", "at": clock.ago(days=1)}
    for _ in range(2):
        api.say(by_id)
        outcomes = api.say(by_time)["outcomes"]
        clock.advance(days=1)
    assert outcomes == [{"decision": "dropped", "reasons": ["resent"]}]
    assert [len(memory["evidence"]) for memory in api.memories()] == [1, 1]


def test_a_stale_value_gives_way_and_stays_in_the_history(api):
    api.say("I work at Acme")
    api.say("I now work at Birch")
    assert api.values() == ["Birch"]
    assert "Acme" in str(api.history(api.memories()[0]))


def test_a_reversal_leaves_the_newer_side(api):
    for said in ("I love olives", "I hate olives"):
        api.say(said)
    assert [(m["value"], m["polarity"]) for m in api.memories()] == [("olives", "negative")]
    api.say("I love olives")
    assert [(m["value"], m["polarity"]) for m in api.memories()] == [("olives", "positive")]


@pytest.mark.parametrize("sessions", [("s1", "s2"), (None, None)])
def test_the_same_sentence_in_two_sessions_is_one_memory(api, clock, sessions):
    for session in sessions:
        api.say("I like jazz", session_id=session)
        clock.advance(hours=1)
    (memory,) = api.memories(EVERY_STATUS)
    assert len(memory["evidence"]) == 2


def test_unrelated_facts_do_not_retire_each_other(api):
    api.say("I'm a nurse at Elm")
    api.say("I run Elm's book club")
    assert api.memories("superseded") == []
    assert "nurse" in texts(api)
    assert "book club" in texts(api, "active,pending")


def test_a_late_arrival_does_not_replace_the_newer_value(api, clock):
    api.say("I live in York", at=clock.ago(days=1))
    (outcome,) = api.say("I live in Leeds", at=clock.ago(days=9))["outcomes"]
    assert (outcome["decision"], outcome["reasons"]) == ("archived", ["late_arrival"])
    assert (api.values(), api.values("superseded")) == (["York"], ["Leeds"])


def test_a_time_in_the_future_does_not_outrank_later_messages(api, clock):
    api.write("basic.home", "Leeds", at=clock.ago(days=-300))
    api.write("basic.home", "York")
    assert api.values() == ["York"]


@pytest.mark.parametrize(
    ("said", "at"),
    [
        ("I moved to Leeds yesterday", "2024-03-01T12:00:00Z"),
        ("我昨天搬到了苏州", "2024-03-01T01:00:00+08:00"),
    ],
)
def test_a_relative_date_is_read_from_the_messages_own_day(api, said, at):
    api.say(said, at=at)
    (memory,) = api.memories("active,pending")
    assert memory["dated"] == "2024-02-29"


def test_names_keep_their_characters(api):
    api.say("我叫林晓，在青禾科技上班")
    assert sorted(api.values()) == ["林晓", "青禾科技"]


def test_a_direct_write_of_a_secret_is_refused_with_the_reason(api):
    for body in (
        {"text": "my password is Fake-123"},
        {"field": "basic.note", "value": "card 4111 1111 1111 1111"},
        {"text": "Likes tea", "metadata": {"password": "Fake-123"}},
    ):
        refused = api.post("memories", user_id="ada", **body)
        assert (refused.status_code, refused.json()["code"]) == (422, "secret")
    assert api.memories(EVERY_STATUS) == []


def test_a_secret_in_chat_is_masked_before_the_turn_is_saved(api):
    api.say(assistant("What is your password?"))
    api.say("Fake-123!x")
    outcomes = api.say("I live in Leeds. My password is Fake-456")["outcomes"]
    assert {"decision": "dropped", "reasons": ["secret"]} in outcomes
    assert "Fake" not in str(saved_turns()) + str(api.memories(EVERY_STATUS))
    assert api.values() == ["Leeds"]


def test_blocked_fields_and_topics_are_masked_before_the_turn_is_saved(api):
    api.change_policy(
        lambda p: p.update(blocked_fields=["basic.home"], blocked_topics=["casino", "赌场"])
    )
    api.say("I live in Leeds. I love casinos. I have a cat.")
    api.say("我喜欢去赌场")
    assert api.values(EVERY_STATUS) in (["cat"], ["a cat"])
    assert not any(word in str(saved_turns()) for word in ("Leeds", "casino", "赌场"))
    for body in ({"field": "basic.home", "value": "York"}, {"text": "Enjoys the casino"}):
        assert api.post("memories", user_id="ada", **body).json()["code"] == "blocked"


def test_a_secret_is_masked_even_where_the_question_for_it_is_blocked(api):
    api.change_policy(lambda policy: policy.update(blocked_topics=["casino"]))
    api.say({"role": "assistant", "content": "What is your casino PIN?"}, "4821")
    assert saved_turns() == ["[blocked]?", "[secret]"]


@pytest.mark.parametrize("question", ["What is your casino PIN?", "请告诉我您在赌场的密码是多少？"])
def test_a_secret_is_masked_a_call_after_its_blocked_question(api, question):
    api.change_policy(lambda policy: policy.update(blocked_topics=["casino", "赌场"]))
    api.say("Hello", {"role": "assistant", "content": question})
    api.say("4821")
    assert saved_turns()[-1] == "[secret]"


@pytest.mark.parametrize("said", ["I moved to Bristol last month", "I moved to Bristol last week"])
def test_a_move_with_a_date_replaces_the_old_home(api, said):
    api.write("basic.home", "Leeds")
    api.say(said)
    assert api.values() == ["Bristol"]


def test_an_update_cannot_change_the_owner(api):
    memory = api.write("basic.home", "Leeds")
    path = f"memories/{memory['id']}"
    ok(api.patch(path, version=1, value="York", user_id="eve", metadata={"user_id": "eve"}))
    assert (api.values(), api.values(user_id="eve")) == (["York"], [])


@pytest.mark.parametrize("user_id", ["*", "%", "a/b", "张三", " ada", "ADA"])
def test_any_user_id_is_an_ordinary_one(api, user_id):
    api.write("basic.home", "Leeds")
    assert api.values(user_id=user_id) == []
    api.write("basic.home", "York", user_id=user_id)
    assert (api.values(), api.values(user_id=user_id)) == (["Leeds"], ["York"])


def test_a_deleted_memory_does_not_come_back_from_its_message(api, clock):
    api.say("I like jazz")
    api.delete(f"memories/{api.memories()[0]['id']}")
    clock.advance(days=2)
    assert api.say("I like jazz")["outcomes"] == [{"decision": "dropped", "reasons": ["erased"]}]
    assert api.memories(EVERY_STATUS) == []


def test_a_deleted_memory_does_not_come_back_from_an_intake_in_flight(api):
    memory = api.write("preference.media", "jazz")
    api.say("I really love jazz", wait=False)
    api.delete(f"memories/{memory['id']}")
    run_worker()
    assert api.memories(EVERY_STATUS) == []


def test_what_was_deleted_can_be_said_anew(api, clock):
    api.say("I like jazz", session_id="s1")
    api.delete(f"memories/{api.memories()[0]['id']}")
    clock.advance(days=1)
    api.say("I like jazz", session_id="s2")
    assert api.values() == ["jazz"]


def test_a_correction_replaces_what_was_just_said(api):
    api.say("I wear size M", session_id="s1")
    api.say("sorry, L", session_id="s1")
    assert [value.removeprefix("size ") for value in api.values()] == ["L"]


def test_shop_talk_is_not_a_privacy_request(api):
    api.write("basic.home", "Leeds")
    api.say("Delete everything in my cart")
    api.say("Where is order 202603021234567890?")
    assert (api.values(), api.questions()) == (["Leeds"], [])
    assert "202603021234567890" in saved_turns()[-1]


@pytest.mark.parametrize(
    ("content", "status"),
    [
        (b'""', 200),
        (rb'"a\u0000b"', 400),
        (rb'"\ud800"', 400),
        (b'"%s"' % (b"x" * 100_001), 400),
        (b'"%s"' % (b"x" * 5_000_000), 413),
    ],
    ids=["empty", "nul", "surrogate", "long", "huge"],
)
def test_odd_bytes_get_a_clear_answer(api, content, status):
    body = b'{"user_id": "ada", "wait": true, "messages": [{"role": "user", "content": %s}]}'
    assert api.send("post", "messages", body % content).status_code == status
    assert not Intake.objects.exclude(status="done").exists()
