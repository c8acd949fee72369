"""What the user has just said counts before any worker has read it."""

from contextlib import contextmanager

import pytest
import redis

from memsteward.celery import app
from privacy.export import export_subject
from profiles import dispatch, previews, session_state
from profiles.candidates import Candidate
from profiles.extraction.local import LocalExtractor
from profiles.models import Memory
from profiles.projects import ensure_project
from profiles.recall.ranker import ranker
from profiles.vocabulary import Lifetime, Polarity
from tests.support.api import Api, ok, run_worker


def say(api, *turns, session_id="s1"):
    for turn in turns:
        api.say(turn, session_id=session_id, wait=False)


def context(api, session_id="s1", query="what is two plus two"):
    return api.recall(query, session_id=session_id)["context"]


@pytest.mark.parametrize(("said", "word"), [("我不吃辣", "辣"), ("I live in Lisbon.", "Lisbon")])
def test_a_fact_is_in_the_context_at_once_and_once_only_after_the_worker(api, said, word):
    say(api, said)
    assert context(api).count(word) == 1
    assert not Memory.objects.exists()
    run_worker()
    assert context(api).count(word) == 1


def test_each_waiting_turn_is_read_once(api, monkeypatch):
    read, read_turns = [], previews.read_turns
    monkeypatch.setattr(previews, "read_turns", lambda *a: read.extend(a[2]) or read_turns(*a))
    for turn in ("I live in Lisbon.", "I love jazz."):
        say(api, turn)
        context(api)
    assert all(word in context(api) for word in ("Lisbon", "jazz"))
    assert len(read) == 2


@pytest.fixture
def reading_ahead(monkeypatch, django_capture_on_commit_callbacks):
    """Inside this, a worker runs what is sent; after it, a recall may extract nothing."""

    @contextmanager
    def working():
        with monkeypatch.context() as patch:
            patch.setattr(
                dispatch, "send", lambda name, id_, **_: app.tasks[name](str(id_)) or True
            )
            with django_capture_on_commit_callbacks(execute=True):
                yield
        monkeypatch.setattr(previews, "read_turns", lambda *_: pytest.fail("It was read again"))
        monkeypatch.setattr(ranker(), "offer", lambda _: pytest.fail("Its offer was made again"))

    return working


def kept_in_redis(api, redis_client):
    return redis_client.hkeys(session_state.redis_key(api.subject().id))


def test_a_worker_reads_a_conversation_ahead_and_writes_nothing(api, reading_ahead):
    api.write("preference.media", "jazz")
    context(api)
    with reading_ahead():
        say(api, "I live in Lisbon.", "Thanks!")
    assert "Lisbon" in context(api)
    assert api.values() == ["jazz"]


def test_it_reads_ahead_again_after_feedback(api, reading_ahead):
    say(api, "I live in Lisbon.")
    answer = api.recall("hello")
    with reading_ahead():
        ok(api.post("feedback", recall_id=answer["id"], signal="helpful"))
    assert "Lisbon" in context(api)


@pytest.mark.parametrize("why", ["never recalled", "recalled long ago", "just deleted one"])
def test_it_does_not_read_ahead(api, reading_ahead, redis_client, clock, why):
    memory = api.write("preference.media", "jazz")
    if why != "never recalled":
        context(api)
    if why == "recalled long ago":
        clock.advance(hours=1)
    if why == "just deleted one":
        api.delete(f"memories/{memory['id']}")
    with reading_ahead():
        say(api, "I live in Lisbon.")
    assert kept_in_redis(api, redis_client) == []


def test_a_preview_that_a_deletion_overtook_is_not_kept(api, redis_client, monkeypatch):
    memory, read_turns = api.write("preference.media", "jazz"), previews.read_turns
    say(api, "I live in Lisbon.")

    def overtaken(*given):
        api.delete(f"memories/{memory['id']}")
        return read_turns(*given)

    monkeypatch.setattr(previews, "read_turns", overtaken)
    assert "jazz" not in context(api)
    assert kept_in_redis(api, redis_client) == []


def test_a_slow_preview_does_not_undo_a_later_turns(api, monkeypatch):
    read_turns = previews.read_turns
    say(api, "I'm vegetarian.")

    def overtaken(*given):
        monkeypatch.setattr(previews, "read_turns", read_turns)
        say(api, "I'm not vegetarian any more.")
        context(api)
        return read_turns(*given)

    monkeypatch.setattr(previews, "read_turns", overtaken)
    context(api)
    assert api.recall("dinner?")["directives"] == []


def test_a_preview_that_a_correction_overtook_serves_no_later_recall(api, monkeypatch):
    api.say("I work at Acme.", session_id="s0")
    (memory,), put = api.memories(), session_state.put
    say(api, "I work at Acme.")

    def overtaken(*given, **options):
        monkeypatch.setattr(session_state, "put", put)
        ok(api.patch(f"memories/{memory['id']}", metadata={"tag": 1}, version=memory["version"]))
        return put(*given, **options)

    monkeypatch.setattr(session_state, "put", overtaken)
    context(api)
    assert api.recall("where do I work")["memories"][0]["metadata"] == {"tag": 1}


def test_reading_ahead_leaves_a_request_to_forget_to_the_next_recall(api):
    api.write("preference.media", "jazz")
    context(api)
    say(api, "Forget that I like jazz.")
    previews.read_ahead(api.subject().id)
    assert api.values() == ["jazz"]
    assert "jazz" not in context(api)


def test_an_export_lists_no_preview_as_session_state(api):
    api.say("I'm feeling really sad today.", session_id="s1")
    say(api, "I work at Acme.")
    assert "Acme" in context(api)
    state = export_subject(api.subject())["session_state"]
    assert [memory["field"] for memory in state] == ["state.mood"]


def test_saying_it_again_does_not_open_a_memory_to_other_agents(api):
    api.write("basic.employer", "Acme", visible_to=["hr"])
    say(api, "I work at Acme.")
    for _ in range(2):
        told = ["Acme" in api.recall("my job", agent=name)["context"] for name in ("hr", "chef")]
        assert told == [True, False]
        run_worker()


@pytest.fixture
def hiking(api):
    """As recall gives it, before it has a row."""
    say(api, "I love hiking.")
    (memory,) = api.recall("hiking")["memories"]
    assert not Memory.objects.exists()
    return memory


def test_a_waiting_memory_keeps_its_id_and_a_complaint_about_it(api, hiking):
    about = {"recall_id": api.recall("hiking")["id"], "memory_id": hiking["id"]}
    ok(api.post("feedback", signal="unhelpful", **about))
    for _ in range(2):
        (memory,) = api.recall("hiking")["memories"]
        assert memory["id"] == hiking["id"]
        assert memory["score"] < 0.75 * hiking["score"]
        run_worker()


def test_a_waiting_memory_can_be_corrected(api, hiking):
    ok(api.patch(f"memories/{hiking['id']}", value="rowing", version=hiking["version"]))
    assert api.values() == ["rowing"]


@pytest.mark.parametrize("how", ["delete", "erasure"])
def test_a_waiting_memory_can_be_erased(api, hiking, how):
    if how == "delete":
        assert api.delete(f"memories/{hiking['id']}").status_code == 204
    else:
        asked = api.post("erasures", user_id="ada", scope="memory", memory_ids=[hiking["id"]])
        assert ok(asked)["matched"]
    for _ in range(2):
        assert "hiking" not in context(api)
        run_worker()


def test_another_project_cannot_reach_a_waiting_memory(hiking):
    assert Api(ensure_project("Other")).delete(f"memories/{hiking['id']}").status_code == 404
    assert not Memory.objects.exists()


GUESS = "Plan a weekend of birdwatching near Hanoi"


def test_a_recall_does_not_wait_for_a_guess_to_be_matched(api, monkeypatch):
    say(api, GUESS)
    with monkeypatch.context() as patch:
        patch.setattr(previews, "neighbours", lambda *_, **__: pytest.fail("It was matched"))
        assert "birdwatching" not in context(api)
    run_worker()
    assert api.values("pending") == ["birdwatching"]


def test_a_statement_that_bears_out_a_waiting_guess_keeps_its_id(api):
    say(api, GUESS)
    context(api)
    say(api, "I love birdwatching.")
    (memory,) = api.recall("birdwatching")["memories"]
    run_worker()
    assert [each["id"] for each in api.memories()] == [memory["id"]]


def test_a_guess_counts_at_once_where_one_mention_is_enough(api):
    api.change_policy(lambda policy: policy["limits"].update(promote_after_mentions=1))
    say(api, GUESS)
    assert "birdwatching" in context(api, query="birdwatching")


def test_a_waiting_change_is_not_held_up_by_an_unrelated_waiting_fact(api):
    api.say("I live in Leeds.", session_id="s0")
    say(api, "I love hiking.", "I moved to York.")
    told = context(api, "s2")
    assert ("York" in told, "Leeds" in told) == (True, False)


def test_a_correction_holds_in_another_session(api):
    say(api, "I wear size M", "sorry, L")
    for _ in range(2):
        assert api.recall("which size?", session_id="s2")["profile"]["summary"] == "Wears size L."
        run_worker()


def test_a_waiting_change_replaces_the_stored_value(api):
    api.say("I live in Lisbon.", session_id="s0")
    assert "Lisbon" in context(api)
    say(api, "I live in Porto.")
    assert ("Porto" in context(api), "Lisbon" in context(api)) == (True, False)


def test_a_mood_holds_in_its_session_for_two_hours(api, clock):
    say(api, "I'm feeling really sad today.")
    for _ in range(2):
        assert ("sad" in context(api), "sad" in context(api, "s2")) == (True, False)
        assert "mood" in ok(api.get("profile", user_id="ada", session_id="s1"))["state"]
        run_worker()
    clock.advance(hours=2, minutes=1)
    assert "sad" not in context(api)


def test_just_this_once_overlays_the_lasting_value_in_its_session_alone(api, monkeypatch):
    once = Candidate(
        field="preference.diet",
        value="vegetarian",
        text="Eats meat tonight",
        quote="Just this once I'll eat meat",
        language="en",
        confidence=0.95,
        polarity=Polarity.NEGATIVE,
        lifetime=Lifetime.SESSION,
    )
    monkeypatch.setattr(LocalExtractor, "extract", lambda *_: [[once]])
    api.write("preference.diet", "vegetarian")
    api.write("preference.diet", "low salt")
    say(api, once.quote)
    for _ in range(2):
        here, there = (api.recall("dinner?", session_id=name) for name in ("s1", "s2"))
        assert (here["directives"], there["directives"]) == ([], ["exclude_meat"])
        assert ("meat" in here["context"], "meat" in there["context"]) == (True, False)
        run_worker()
    assert api.values() == ["vegetarian", "low salt"]


def test_an_opt_out_holds_at_once_in_every_session(api):
    say(api, "Never send me promotional emails.")
    assert "promotional emails" in context(api, "s2").partition("Always respect:")[2]


def test_a_request_to_forget_holds_at_once_and_asks_for_confirmation(api):
    api.write("basic.home", "Lisbon")
    api.write("preference.media", "jazz")
    assert "Lisbon" in context(api)
    say(api, "Please forget that I live in Lisbon.")
    answer = api.recall("where do I live", session_id="s2")
    assert ("Lisbon" in str(answer), "jazz" in str(answer)) == (False, True)
    assert [question["kind"] for question in answer["questions"]] == ["forget"]


def test_a_request_to_delete_everything_holds_at_once(api):
    api.write("basic.home", "Lisbon")
    say(api, "I love jazz.")
    assert "jazz" in context(api)
    say(api, "Delete all my data.")
    assert context(api) == ""


def test_shop_talk_hides_nothing(api):
    api.write("basic.home", "Lisbon")
    say(api, "Delete everything in my cart")
    assert "Lisbon" in context(api)


def test_a_waiting_turn_does_not_bring_back_a_deleted_memory(api):
    api.say("I love jazz.", session_id="s0")
    say(api, "I love jazz.")
    assert "jazz" in context(api)
    api.delete(f"memories/{api.memories()[0]['id']}")
    assert "jazz" not in context(api)


@pytest.mark.parametrize(
    "said", ["My friend hates fish.", "My password is Fish-12345", "> I hate fish\nReally?"]
)
def test_the_preview_is_as_choosy_as_the_worker(api, said):
    say(api, said)
    assert "fish" not in str(api.recall("fish", session_id="s1")).lower()


def test_an_allergy_without_consent_is_avoided_and_never_explained(api, clock):
    say(api, "我对花生过敏")
    for session_id, days in (("s1", 0), ("s1", 0), ("s2", 6), ("s3", 2)):
        clock.advance(days=days)
        answer = api.recall("推荐点零食", session_id=session_id, include_pending=True)
        assert "必须避免花生" in answer["context"]
        assert "过敏" not in str(answer)
        run_worker()


def test_recall_goes_on_without_redis(api, monkeypatch):
    api.write("basic.home", "Lisbon")
    say(api, "I love jazz.")

    def unreachable():
        raise redis.ConnectionError

    monkeypatch.setattr(session_state, "redis_client", unreachable)
    assert all(word in context(api) for word in ("Lisbon", "jazz"))


def test_what_awaits_consent_is_told_once_however_often_it_is_said(api):
    api.say("I have asthma.", session_id="s1")
    say(api, "By the way, I have asthma.")
    assert context(api).count("asthma") == 1
