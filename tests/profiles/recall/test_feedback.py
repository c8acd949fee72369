import threading
from uuid import uuid4

import psutil
import psycopg
import pytest
from django.db import connections

from memsteward.embedded import postgres
from memsteward.home import Home
from profiles.models import Feedback, Memory, Recall
from profiles.projects import ensure_project
from tests.support.api import Api, ok, run_worker
from tests.support.stack import eventually


@pytest.fixture
def jazz(api):
    api.write("preference.avoid", "peanuts", polarity="negative")
    api.write("basic.home", "Lisbon")
    return api.write("preference.media", "jazz")


def rate(api, signal, memory=None, answer=None):
    answer = answer or api.recall("play some jazz")
    body = {"recall_id": answer["id"], "signal": signal, "memory_id": memory and memory["id"]}
    return ok(api.post("feedback", **body))


def score(api):
    return api.recall("play some jazz", min_relevance=0)["memories"][0]["score"]


def reviews(api):
    return ok(api.get("reviews"))["results"]


def test_a_recall_is_logged_without_a_word_of_it(api, jazz):
    answer = api.recall("play some jazz", session_id="s1", scene="car", agent="dj")
    entry = Recall.objects.get(id=answer["id"], subject=api.subject())
    assert (entry.scene, entry.agent, entry.language) == ("car", "dj", "en")
    assert list(map(str, entry.returned_ids)) == [jazz["id"]]
    assert entry.scores == [answer["memories"][0]["score"]]
    assert entry.injected_fields == ["basic.home", "preference.avoid", "preference.media"]
    assert entry.eligible_ids == entry.injected_ids
    assert sorted(entry.field_tokens) == entry.injected_fields
    assert not entry.injected_outdated
    assert not any(word in str(Recall.objects.values().get()) for word in ("jazz", "'s1'", "'ada'"))
    assert Memory.objects.get(use_count=1, last_used_at=entry.at).field == "preference.media"


def test_the_log_tells_of_an_outdated_memory_in_the_context(api, jazz):
    api.write("basic.home", "Porto", source="event")
    assert Recall.objects.get(id=api.recall("hello")["id"]).injected_outdated


@pytest.mark.parametrize("in_one_batch", [True, False])
def test_only_the_opening_of_a_session_is_a_first_turn(api, jazz, deferred_log, in_one_batch):
    for options in ({"session_id": "a"}, {"session_id": "a"}, {"session_id": "b"}, {}, {}):
        api.recall("hi", **options)
        if not in_one_batch:
            deferred_log.flush()
    api.recall("hi", session_id="c", history=["hello"])
    deferred_log.flush()
    firsts = Recall.objects.order_by("at").values_list("first_turn", flat=True)
    assert list(firsts) == [True, False, True, True, False, False]


def test_with_no_session_id_a_gap_makes_a_first_turn(api, clock):
    api.write("preference.media", "jazz")
    api.recall("hi")
    clock.advance(minutes=31)
    assert Recall.objects.get(id=api.recall("hi")["id"]).first_turn


def test_feedback_finds_a_recall_that_is_not_yet_written(api, jazz, deferred_log):
    answer = api.recall("play some jazz")
    assert not Recall.objects.exists()
    assert rate(api, "helpful", answer=answer)["recall_id"] == answer["id"]


@pytest.mark.django_db(transaction=True)
def test_feedback_waits_for_an_entry_that_another_process_holds(api, jazz, deferred_log):
    answer = api.recall("play some jazz")
    elsewhere = deferred_log._waiting.pop()
    timer = threading.Timer(0.3, lambda: (deferred_log.write([elsewhere]), connections.close_all()))
    timer.start()
    assert rate(api, "helpful", answer=answer)["signal"] == "helpful"
    timer.join()


@pytest.mark.django_db(transaction=True)
def test_an_entry_waits_while_its_subject_is_being_edited(api, jazz, deferred_log):
    api.recall("play some jazz")
    waiting = []
    with api.editing():
        thread = threading.Thread(
            target=lambda: (waiting.append(deferred_log.flush()), connections.close_all())
        )
        thread.start()
        thread.join()
    assert (waiting, Recall.objects.count()) == ([True], 0)
    assert (deferred_log.flush(), Recall.objects.count()) == (False, 1)


def test_nothing_is_logged_for_a_subject_once_its_erasure_has_begun(api, jazz, deferred_log):
    api.recall("play some jazz")
    ok(api.post("erasures", user_id="ada"))
    assert not deferred_log.flush()
    assert not Recall.objects.exists()


@pytest.mark.parametrize("signal", ["unhelpful", "corrected", "asked_again"])
def test_a_negative_lowers_the_memory_at_once_and_is_told_to_the_model(api, jazz, signal):
    before = score(api)
    given = rate(api, signal, jazz)
    assert score(api) < before * 0.9
    assert api.memory(jazz)["confidence"] < jazz["confidence"]
    assert api.history(jazz)[-1]["reasons"] == ["negative_feedback"]
    assert f"Past feedback:\n- {given['at'][:10]}" in api.recall("play some jazz")["context"]
    assert "jazz" not in api.recall("what is two plus two")["context"]


def test_a_negative_lowers_session_state_too(api):
    mood = api.write("state.mood", "sleepy", session_id="s1")
    before = api.recall("I feel sleepy", session_id="s1")
    rate(api, "corrected", mood, before)
    after = api.recall("I feel sleepy", session_id="s1")
    assert after["memories"][0]["score"] < before["memories"][0]["score"]


@pytest.mark.parametrize("signal", ["helpful", "copied", "clicked"])
def test_praise_raises_a_memory(api, jazz, signal):
    before = score(api)
    rate(api, signal, jazz)
    assert before < score(api) <= 1


@pytest.mark.parametrize("signal", ["blocked", "timed_out"])
def test_a_fault_of_the_host_is_kept_and_blames_no_memory(api, jazz, signal):
    before = score(api)
    rate(api, signal, jazz)
    assert Feedback.objects.get().field == "preference.media"
    assert score(api) == pytest.approx(before, abs=1e-3)


def test_a_bad_reply_is_told_to_its_own_session_and_blames_no_memory(api, jazz):
    rate(api, "unhelpful", answer=api.recall("play some jazz", session_id="s1"))
    assert "not helpful" in api.recall("try again", session_id="s1")["context"]
    assert "not helpful" not in api.recall("try again", session_id="s2")["context"]
    assert api.memory(jazz)["confidence"] == jazz["confidence"]
    rate(api, "helpful", answer=api.recall("try again", session_id="s1"))
    assert "not helpful" not in api.recall("more", session_id="s1")["context"]


def test_a_signal_counts_once_and_a_rating_can_be_taken_back(api, jazz):
    answer = api.recall("play some jazz")
    for _ in range(4):
        rate(api, "unhelpful", jazz, answer)
    assert (api.memory(jazz)["confidence"], reviews(api)) == (0.95, [])
    rate(api, "helpful", jazz, answer)
    assert api.memory(jazz)["confidence"] == 1
    assert Feedback.objects.get().signal == "helpful"


def test_saying_it_again_answers_the_complaints(api, jazz):
    before = score(api)
    rate(api, "unhelpful", jazz)
    api.write("preference.media", "jazz", session_id="later")
    assert score(api) == pytest.approx(before, abs=1e-3)


def test_repeated_negatives_go_to_review_and_again_after_a_reviewer_let_it_stand(api, jazz):
    for _ in range(2):
        for _ in range(3):
            assert reviews(api) == []
            rate(api, "unhelpful", jazz)
        (item,) = reviews(api)
        assert jazz["id"] in str(item)
        ok(api.post(f"reviews/{item['id']}/decision", action="approve", version=item["version"]))


def test_no_amount_of_feedback_takes_a_hard_limit_out_of_the_context(api, jazz):
    (peanuts,) = [memory for memory in api.memories() if memory["value"] == "peanuts"]
    for _ in range(12):
        rate(api, "unhelpful", peanuts)
    assert "Avoids peanuts" in api.recall("what is two plus two")["context"]


def test_a_deleted_memory_is_not_quoted_as_feedback(api, jazz):
    rate(api, "unhelpful", jazz)
    api.delete(f"memories/{jazz['id']}")
    assert "jazz" not in str(api.recall("play some jazz"))
    run_worker()
    assert "jazz" not in str(api.recall("play some jazz"))


def test_feedback_on_an_unknown_users_recall_is_kept(api):
    rate(api, "helpful")
    assert Feedback.objects.get().subject is None


def test_feedback_reaches_no_other_user_or_project(api, jazz, clock):
    answer = api.recall("jazz")
    others = api.write("preference.media", "jazz", user_id="bo")
    wrong = api.post("feedback", recall_id=answer["id"], signal="unhelpful", memory_id=others["id"])
    assert (wrong.status_code, wrong.json()["errors"][0]["field"]) == (422, "memory_id")
    assert api.post("feedback", recall_id=uuid4(), signal="helpful").status_code == 404
    clock.advance(minutes=1)
    outsider = Api(ensure_project("Other"))
    assert outsider.post("feedback", recall_id=answer["id"], signal="helpful").status_code == 404
    assert "one of: helpful" in api.post("feedback", recall_id=uuid4(), signal="x").json()["detail"]


def withhold_everything(project, subject_id):
    return ["*", "preference.avoid"]


def withhold_media(project, subject_id):
    return ["preference.media"]


@pytest.mark.parametrize(
    ("hook", "left"),
    [("withhold_everything", []), ("withhold_media", ["basic.home"])],
)
def test_a_holdout_withholds_all_but_hard_limits_and_logs_both_sides(
    api, jazz, settings, hook, left
):
    settings.RECALL_HOLDOUT = f"{__name__}.{hook}"
    answer = api.recall("play some jazz")
    assert ("jazz" in str(answer), "Avoids peanuts" in answer["context"]) == (False, True)
    entry = Recall.objects.get()
    assert entry.injected_fields == [*left, "preference.avoid"]
    assert entry.eligible_fields == ["basic.home", "preference.avoid", "preference.media"]


def test_a_web_process_that_is_stopped_writes_its_last_entries(stack):
    stack.start()
    _, answer = stack.call("POST", "recall", {"user_id": "ada", "query": "hello"})
    psutil.Process(stack.pid_of("web")).terminate()
    with psycopg.connect(**postgres.address(Home(stack.home)), autocommit=True) as database:
        logged = "SELECT id FROM profiles_recall WHERE id = %s"
        assert eventually(lambda: database.execute(logged, [answer["id"]]).fetchone(), 20)
