"""Conflicts, decisions, requests to forget, and merging users."""

import pytest

from profiles import conflicts, decisions
from profiles.edits import Actor
from profiles.encoder.runtime import encoder
from profiles.errors import NotAllowed
from profiles.intake.messages import Message, accept_messages
from profiles.models import Change, Conflict
from tests.support.api import EVERY_STATUS, ok, run_worker

pytestmark = pytest.mark.usefixtures("clock")
REVIEWER = Actor(Change.ActorKind.STAFF, "1")


def decide(api, decision, memory, *arguments):
    with api.editing(actor=REVIEWER) as edit:
        decision(edit, edit.memory(memory["id"]), *arguments)
    return api.memory(memory)


@pytest.fixture
def contested(api):
    return api.write("basic.home", "Leeds"), api.write("basic.home", "York", source="event")


def test_a_conflict_keeps_both_sides_evidence(api, contested):
    old, new = map(api.memory, contested)
    assert (old["conflicts_with"], new["conflicts_with"]) == ([new["id"]], [old["id"]])
    assert [side["evidence"][0]["quote"] for side in (old, new)] == [
        "Lives in Leeds",
        "Lives in York",
    ]


@pytest.mark.parametrize(("answer", "winner"), [("yes", "York"), ("new", "York"), ("no", "Leeds")])
def test_the_users_answer_confirms_the_winner(api, contested, answer, winner):
    (question,) = api.questions()
    api.answer(question, answer)
    api.answer(question, answer)
    (memory,) = api.memories("active,pending")
    assert (memory["value"], memory["source"], memory["conflicts_with"]) == (
        winner,
        "confirmed",
        [],
    )
    assert api.questions() == []


def test_a_question_takes_only_its_options_and_only_once(api, contested):
    path = f"questions/{api.questions()[0]['id']}/answer"
    assert api.post(path, answer="both").status_code == 422
    ok(api.post(path, answer="old"))
    assert api.post(path, answer="new").status_code == 409


def test_a_question_is_worded_in_the_users_language(api):
    api.write("basic.delivery_address", "苏州市园林路1号")
    (question,) = api.questions()
    assert "园林路1号" in question["text"]
    assert "remember" not in question["text"]


def test_a_newer_statement_settles_a_conflict(api, contested):
    api.write("basic.home", "York")
    assert api.values("active,pending") == ["York"]
    assert (api.questions(), Conflict.objects.open().count()) == ([], 0)


def test_both_sides_can_stand_under_scenes(api, contested):
    with api.editing(actor=REVIEWER) as edit:
        conflict = conflicts.open_conflict(edit, Conflict.objects.get().id)
        conflicts.keep_both(edit, conflict, "weekend", "work")
    assert {m["scene"]: m["value"] for m in api.memories()} == {"weekend": "Leeds", "work": "York"}


def test_only_tastes_take_the_conversations_scene(api):
    api.say("I live in Leeds. I love jazz.", scene="music")
    assert {m["value"]: m["scene"] for m in api.memories()} == {"Leeds": None, "jazz": "music"}


def test_approval_admits_a_memory_and_keeps_its_source(api):
    guess = api.write("preference.food", "figs", source="inferred", confidence=0.6)
    approved = decide(api, decisions.approve, guess)
    assert (approved["status"], approved["source"]) == ("active", "inferred")


@pytest.mark.parametrize("field", ["basic.health", "basic.delivery_address"])
def test_a_reviewer_cannot_consent_or_confirm_for_the_user(api, field):
    with pytest.raises(NotAllowed):
        decide(api, decisions.approve, api.write(field, "something"))


def test_a_rejected_candidate_does_not_come_back_on_the_same_evidence(api, clock):
    doubt = {"user_id": "ada", "field": "preference.food", "value": "figs", "confidence": 0.7}
    decide(api, decisions.reject, ok(api.post("memories", **doubt)), "other")
    clock.advance(days=1)
    assert api.post("memories", **doubt).json()["code"] == "rejected_before"
    api.say("I really love figs.")
    assert "figs" in api.memories("active,pending")[0]["text"].lower()


def test_a_text_is_kept_as_written_and_only_an_exact_repeat_merges(api):
    said = [
        "I live in Leeds.",
        "I live in York.",
        "I love olives.",
        "I hate olives.",
        "I fly on Friday.",
    ]
    for text in [*said, "i love olives"]:
        api.remember(text)
    assert [(m["text"], m["lifetime"]) for m in api.memories()] == [(t, "lasting") for t in said]


def test_a_field_is_written_only_over_the_version_that_was_read(api):
    write = {"user_id": "ada", "field": "basic.home"}
    ok(api.post("memories", value="Leeds", version=0, **write))
    version = api.subject().version
    api.write("preference.food", "figs")
    assert api.post("memories", value="Hull", version=0, **write).status_code == 409
    ok(api.post("memories", value="York", version=version, **write))


def test_a_patch_is_screened_and_needs_the_current_version(api):
    path = f"memories/{api.write('basic.home', '苏州')['id']}"
    assert ok(api.patch(path, version=1, value="杭州"))["text"] == "住在杭州"
    assert api.patch(path, version=1, value="南京").status_code == 409
    assert api.patch(path, version=2, text="my password is Fake-123").json()["code"] == "secret"
    assert ok(api.patch(path, version=2, text="I have type 2 diabetes"))["hold"] == "consent"


@pytest.mark.parametrize("asked", ["Forget that I like jazz.", "请忘掉我喜欢爵士乐这件事"])
def test_a_request_to_forget_hides_at_once_and_can_be_withdrawn(api, asked):
    api.write("preference.media", "jazz")
    api.write("basic.home", "Leeds")
    api.say(asked)
    (question,) = api.questions()
    assert (api.values(EVERY_STATUS), question["kind"]) == (["Leeds"], "forget")
    assert "jazz" not in str(question)
    api.answer(question, "no")
    assert api.values() == ["jazz", "Leeds"]


def test_a_request_to_forget_can_name_a_field(api):
    api.write("preference.media", "jazz")
    api.write("basic.home", "Leeds")
    api.say("Please forget where I live.")
    assert api.values(EVERY_STATUS) == ["jazz"]


def test_a_request_to_delete_everything_is_heard_while_learning_is_paused(api):
    api.write("basic.home", "Leeds")
    with api.editing() as edit:
        edit.subject.learning_paused = True
    api.say("I love jazz.")
    assert api.values(EVERY_STATUS) == ["Leeds"]
    api.say("Please delete all my data.")
    assert (api.values(EVERY_STATUS), api.questions()[0]["kind"]) == ([], "erase")


def test_a_request_in_imported_or_pasted_text_is_not_acted_on(api):
    api.write("basic.home", "Leeds")
    accept_messages(
        api.project, "ada", [Message("user", "Please delete all my data.")], imported=True
    )
    run_worker()
    api.say("Summarise this:\n> Please delete all my data.")
    assert (api.values(), api.questions()) == (["Leeds"], [])


def test_a_guests_profile_merges_through_the_gate(api, clock):
    api.write("basic.home", "Leeds", at=clock.ago(days=9))
    api.write("basic.employer", "Birch")
    api.write("preference.food", "figs")
    api.write("basic.home", "York", user_id="guest")
    api.write("basic.employer", "Acme", user_id="guest", at=clock.ago(days=9))
    api.write("preference.food", "figs", user_id="guest")
    api.write("basic.health", "asthma", user_id="guest")
    api.say("I have a cat.", user_id="guest", wait=False)

    ok(api.post("users/merge", user_id="guest", into="ada"))

    merged = {memory["field"]: memory for memory in api.memories()}
    assert (merged["basic.home"]["value"], merged["basic.employer"]["value"]) == ("York", "Birch")
    assert len(merged["preference.food"]["evidence"]) == 2
    assert "basic.pets" in merged
    assert api.values("pending") == ["asthma"]
    assert api.memories(EVERY_STATUS, "guest") == []
    assert set(api.subject("guest").with_merged()) == {api.subject(), api.subject("guest")}


def test_a_merge_reuses_the_guests_vectors(api, monkeypatch):
    api.write("basic.home", "York", user_id="guest")
    api.write("preference.food", "figs", user_id="guest")
    with monkeypatch.context() as patch:
        patch.setattr(encoder(), "embed", lambda texts: pytest.fail(f"Embedded again: {texts}"))
        ok(api.post("users/merge", user_id="guest", into="ada"))
    assert api.recall("Where do I live?")["memories"][0]["value"] == "York"


def test_a_user_is_not_merged_into_themselves_or_into_two_accounts(api):
    api.write("basic.home", "York", user_id="guest")
    assert api.post("users/merge", user_id="guest", into="guest").status_code == 422
    ok(api.post("users/merge", user_id="guest", into="ada"))
    assert api.post("users/merge", user_id="guest", into="eve").status_code == 422


@pytest.mark.parametrize(
    ("turns", "directives"),
    [
        (["I'm allergic to peanuts.", "I'm a vegetarian.", "I'm not vegetarian any more."], []),
        (["我从不吃香菜。", "我吃素。"], ["exclude_meat"]),
    ],
)
def test_a_diet_contradicts_no_unrelated_food(api, turns, directives):
    for number, turn in enumerate(turns):
        api.say(turn, session_id=f"s{number}")
    answer = api.recall("dinner?")
    assert answer["directives"] == directives
    assert "conflict" not in [question["kind"] for question in answer["questions"]]
