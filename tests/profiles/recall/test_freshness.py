"""Nothing that a cache holds is served after it has stopped being true."""

from random import Random

import pytest
from django.db import OperationalError

from benchmarks.samples import Facts
from profiles import consents, decisions
from profiles.keystore.models import Key
from profiles.projects import revoke_key
from profiles.recall import answering, items, reading, snapshots
from profiles.recall.cache import CACHE, Cache
from tests.support.api import Api, ok


def everything(api, query="where do I work"):
    graph = ok(api.get("profile/graph", user_id="ada"))
    return str([api.recall(query, min_relevance=0), ok(api.get("profile", user_id="ada")), graph])


@pytest.fixture
def acme(api):
    api.write("preference.media", "jazz")
    memory = api.write("basic.employer", "Acme")
    assert "Acme" in everything(api)
    return memory


def test_only_the_newer_value_is_recalled(api, acme):
    api.write("basic.employer", "Birch")
    assert ("Birch" in everything(api), "Acme" in everything(api)) == (True, False)


def test_a_correction_shows_at_once(api, acme):
    ok(api.patch(f"memories/{acme['id']}", value="Birch", version=acme["version"]))
    answer = api.recall("where do I work")
    assert answer["memories"][0]["value"] == "Birch"
    assert "Acme" not in answer["context"] + str(answer["profile"])


def test_a_repeat_shows_its_new_evidence(api, acme):
    api.write("basic.employer", "Acme", session_id="later")
    assert len(api.recall("Acme")["memories"][0]["evidence"]) == 2


def test_a_deleted_memory_is_gone_before_any_worker_runs(api, acme):
    api.delete(f"memories/{acme['id']}")
    assert ("jazz" in everything(api), "Acme" in everything(api)) == (True, False)


def test_an_erased_user_is_gone_before_any_worker_runs(api, acme):
    ok(api.post("erasures", user_id="ada"))
    assert "Acme" not in everything(api)


def test_pausing_stops_all_use_until_it_is_lifted(api, acme):
    api.write("basic.employer", "Birch", source="event")
    for paused in (True, False):
        with api.editing() as edit:
            edit.subject.use_paused = paused
        assert ("Acme" in everything(api)) != paused


def test_withdrawn_consent_counts_at_once(api):
    with api.editing() as edit:
        consents.grant(edit, ["health"])
    api.write("basic.health", "asthma")
    assert "asthma" in everything(api)
    with api.editing() as edit:
        consents.withdraw(edit, ["health"])
    assert "asthma" not in everything(api)


def test_a_memory_expires_on_time_with_no_scheduler(api, clock):
    api.write("state.plan", "a trip to Rome")
    clock.advance(days=14, minutes=-1)
    assert "Rome" in everything(api)
    clock.advance(minutes=2)
    assert "Rome" not in everything(api)


def test_a_revoked_key_is_refused_at_once(api, acme):
    revoke_key(api.key)
    assert api.post("recall", user_id="ada", query="hi").status_code == 401


def test_a_memory_whose_key_is_gone_is_left_out_as_after_a_restore(api):
    api.write("preference.media", "jazz")
    gone = api.write("basic.employer", "Acme")
    Key.objects.filter(purpose=f"memory:{gone['id']}").delete()
    assert ("jazz" in everything(api), "Acme" in everything(api)) == (True, False)


def test_a_replayed_recall_does_not_bring_back_what_was_deleted(api, acme):
    def ask():
        return ok(api.post("recall", {"Idempotency-Key": "k"}, user_id="ada", query="Acme"))

    assert ask() == ask()
    api.delete(f"memories/{acme['id']}")
    assert "Acme" not in str(ask())


def test_nor_does_one_that_the_deletion_overtook(api, acme, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(answering.log, "record", lambda _: api.delete(f"memories/{acme['id']}"))
        ok(api.post("recall", {"Idempotency-Key": "k"}, user_id="ada", query="Acme"))
    replayed = api.post("recall", {"Idempotency-Key": "k"}, user_id="ada", query="Acme")
    assert "Acme" not in str(ok(replayed))


def test_the_cache_lets_go_of_what_was_deleted_without_another_recall(api, acme):
    subject_id = api.subject().id
    api.delete(f"memories/{acme['id']}")
    CACHE.tidy()
    kept = CACHE.peek(subject_id)
    assert [item.memory.value for item in kept.snapshot.table.items] == ["jazz"]
    assert [kept.views, kept.presented, kept.heard] == [{}, {}, {}]
    ok(api.post("erasures", user_id="ada"))
    CACHE.tidy()
    assert CACHE.peek(subject_id) is None


def test_the_cache_keeps_to_its_size_and_drops_the_least_recent(api, settings):
    settings.RECALL_CACHE_MEMORIES = 25
    for user_id in "abac":
        api.write("preference.media", "jazz", user_id=user_id)
        api.recall("jazz", user_id=user_id)
    assert [bool(CACHE.peek(api.subject(name).id)) for name in "abc"] == [True, False, True]


def test_a_write_reopens_only_what_it_changed(api, acme, monkeypatch):
    new = api.write("basic.home", "Lisbon")
    loaded, items_of = [], snapshots.items_of
    monkeypatch.setattr(snapshots, "items_of", lambda *a: loaded.extend(a[0]) or items_of(*a))
    assert "Lisbon" in everything(api)
    assert [str(memory.id) for memory in loaded] == [new["id"]]


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"query": "hi"}, "user_id"),
        ({"user_id": "ada"}, "query"),
        ({"user_id": "ada", "query": "a\x00b"}, "query"),
        ({"user_id": "ada", "query": "x" * 100_001}, "query"),
        ({"user_id": "ada", "query": "hi", "limit": -1}, "limit"),
        ({"user_id": "ada", "query": "hi", "min_relevance": 2}, "min_relevance"),
        ({"user_id": "ada", "query": "hi", "history": "earlier"}, "history"),
        ({"user_id": "ada", "query": "hi", "history": [{"role": "user"}]}, "history.0"),
        (["ada"], "body"),
    ],
)
def test_wrong_input_is_named(api, body, field):
    response = api.send("post", "recall", body)
    assert response.status_code == 400
    assert response.json()["errors"][0]["field"] == field


@pytest.mark.parametrize(
    ("body", "status"),
    [("", 400), ("null", 400), ("{", 400), ('{"query": "\\ud800"}', 400), ("1" * 5_000_000, 413)],
    ids=["empty", "null", "cut short", "lone surrogate", "5 MB"],
)
def test_odd_bytes_get_a_clear_refusal(api, body, status):
    response = api.send("post", "recall", body)
    assert (response.status_code, response.json()["status"]) == (status, status)


def test_a_wrong_key_or_scope_is_reported_before_wrong_input(api):
    assert Api(api.project, scopes=["write"]).post("recall").status_code == 403
    assert api.post("recall", {"Authorization": "Bearer msk_0"}).status_code == 401
    assert api.get("recall").status_code == 405


@pytest.mark.parametrize("failing", ["profiles.recall.answering.read", "profiles.prepared.run"])
def test_an_unreachable_database_is_a_503(api, acme, monkeypatch, failing):
    def unreachable(*_, **__):
        raise OperationalError

    monkeypatch.setattr(failing, unreachable)
    response = api.post("recall", user_id="ada", query="hi")
    assert (response.status_code, response.json()["code"]) == (503, "unavailable")


def test_a_waiting_repeat_does_not_hide_a_later_correction(api):
    api.say("I work at Acme.", session_id="first")
    (memory,) = api.memories()
    api.say("I work at Acme.", session_id="second", wait=False)
    assert "Acme" in api.recall("where do I work")["context"]
    ok(api.patch(f"memories/{memory['id']}", value="Birch", version=memory["version"]))
    context = api.recall("where do I work")["context"]
    assert ("Birch" in context, "Acme" in context) == (True, False)


def test_a_waiting_turn_is_read_again_under_a_new_policy(api):
    api.say("I work at Acme.", wait=False)
    assert "Acme" in everything(api)
    api.change_policy(lambda p: p["profile_schema"]["basic"]["employer"].update(high_impact=True))
    assert "Acme" not in everything(api)


@pytest.mark.parametrize("seed", range(3))
def test_a_cache_kept_up_through_changes_answers_as_an_empty_one_does(api, monkeypatch, seed):
    # Age and use move weights without a change of version.
    monkeypatch.setattr(items, "weight_of", lambda memory, *_: memory.confidence)
    api.change_policy(lambda policy: policy["limits"].update(max_profile_entries=6))
    random, facts = Random(seed), Facts(seed).profile(40)
    for fact in random.sample(facts, 16):
        given = random.choice([{}, {}, {"scene": "work"}, {"visible_to": ["chef"]}])
        api.write(fact.field, fact.value, **given)
        memory, change = random.choice(api.memories()), random.random()
        if change < 0.2:
            api.delete(f"memories/{memory['id']}")
        elif change < 0.4:
            about = {"recall_id": api.recall("hello")["id"], "memory_id": memory["id"]}
            ok(api.post("feedback", signal="unhelpful", **about))
        asked = random.choice([{}, {"scene": "work"}, {"scene": "home", "agent": "chef"}])
        kept_up = api.recall(fact.text, limit=100, min_relevance=0, **asked)
        with monkeypatch.context() as patch:
            for module in (answering, reading):
                patch.setattr(module, "CACHE", Cache())
            afresh = api.recall(fact.text, limit=100, min_relevance=0, **asked)
        assert kept_up == afresh | {"id": kept_up["id"], "questions": kept_up["questions"]}


@pytest.mark.parametrize("then", ["corrected", "consented and corrected", "consented", "rejected"])
def test_a_sessions_copy_of_what_waits_for_consent_follows_its_memory(api, then):
    memory = api.write("basic.health", "asthma", session_id="s1")

    def told():
        context = api.recall("my health", session_id="s1", min_relevance=0)["context"]
        return context.count("asthma"), context.count("eczema")

    assert (memory["hold"], told()) == ("consent", (1, 0))
    if "consented" in then:
        with api.editing() as edit:
            consents.grant(edit, ["health"])
    if "corrected" in then:
        version = api.memory(memory)["version"]
        ok(api.patch(f"memories/{memory['id']}", value="eczema", version=version))
    if then == "rejected":
        with api.editing() as edit:
            decisions.reject(edit, edit.memory(memory["id"]), "wrong")
    assert told() == {"consented": (1, 0), "rejected": (0, 0)}.get(then, (0, 1))
