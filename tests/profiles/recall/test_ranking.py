import numpy as np
import pytest
from django.db import connection

from profiles import consents, vectors
from profiles.projects import ensure_project
from profiles.recall.ranker import ranker
from tests.support.api import Api, ok

FACTS = {
    "preference.diet": "vegetarian",
    "preference.media": "jazz",
    "preference.hobby": "rock climbing",
    "preference.tool": "Python",
    "basic.occupation": "nurse",
    "basic.pets": "a beagle",
    "preference.size": "M",
}


@pytest.fixture
def known(api):
    for field, value in FACTS.items():
        api.write(field, value)
    api.write("preference.avoid", "peanuts", polarity="negative")
    return api


def values(answer):
    return [memory["value"] for memory in answer["memories"]]


@pytest.mark.parametrize("query", ["where shall we eat", "今晚去哪里吃饭", "Book dinner for us"])
def test_a_request_reaches_the_fields_that_it_needs_with_no_word_in_common(known, query):
    assert set(values(known.recall(query))) == {"vegetarian", "peanuts"}


@pytest.mark.parametrize(
    "query", ["What is the square root of 81?", "thanks!", "ok", "今天星期几", ""]
)
def test_nothing_is_returned_when_nothing_is_relevant(known, query):
    assert known.recall(query)["memories"] == []


def test_without_a_cut_off_the_limit_is_filled_best_first(known):
    memories = known.recall("put on some music", min_relevance=0, limit=6)["memories"]
    scores = [memory["score"] for memory in memories]
    assert (len(memories), memories[0]["value"]) == (6, "jazz")
    assert scores == sorted(scores, reverse=True)
    assert 0 <= scores[-1] < scores[0] <= 1


def test_a_recalled_memory_has_the_shape_of_any_other(api):
    jazz = api.write("preference.media", "jazz")
    (found,) = api.recall("jazz")["memories"]
    assert found == api.memory(jazz) | {"score": found["score"], "unconfirmed": False}


def test_a_cut_off_of_one_half_keeps_the_exact_match_alone(api):
    exact = api.remember("I keep my bicycle in the cellar")
    api.remember("My aunt was born in Peru")
    found = api.recall("I keep my bicycle in the cellar", min_relevance=0.5)["memories"]
    assert [memory["id"] for memory in found] == [exact["id"]]


def test_a_chinese_word_is_found_inside_a_longer_one(api):
    wanted = api.remember("我喜欢吃花生酥")
    api.remember("我周末常去爬山")
    assert [memory["id"] for memory in api.recall("花生")["memories"]] == [wanted["id"]]


def test_english_words_match_by_their_stems(api):
    api.remember("My neighbour borrowed the ladder")
    wanted = api.remember("The council fined me over the hedges")
    assert api.recall("hedge")["memories"][0]["id"] == wanted["id"]


@pytest.mark.parametrize("query", ["K-4471", "k4471", "What was K-4471 again?"])
def test_a_rare_token_comes_first_among_its_look_alikes(api, query):
    wanted = api.remember("My locker is K-4471")
    for text in ("My locker at the pool is K-4417", "I park in bay K-12", "My gate is 4471"):
        api.remember(text)
    assert api.recall(query)["memories"][0]["id"] == wanted["id"]


def test_a_follow_up_takes_its_topic_from_the_history(known):
    assert known.recall("which one is best?")["memories"] == []
    answer = known.recall("which one is best?", history=["I need a new lead for my dog"])
    assert values(answer)[0] == "a beagle"


def test_a_follow_up_takes_its_topic_from_its_own_session_alone(known):
    known.say("Can you recommend some albums to listen to?", session_id="s1")
    assert values(known.recall("any others?", session_id="s1"))[0] == "jazz"
    assert known.recall("any others?", session_id="s2")["memories"] == []


def test_a_new_topic_outranks_the_history(known):
    history = ["Recommend an album", "Any concerts coming up?"]
    assert (
        values(known.recall("How do I read a CSV file in Python?", history=history))[0] == "Python"
    )


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("Which trail would suit me on Sunday?", "My left knee gives out on steep descents"),
        ("Help me pick a dog", "My flat is tiny and has no garden"),
        ("周末去哪里爬山好？", "我膝盖不好，下坡会疼"),
        ("帮我挑一台笔记本电脑", "我平时经常剪视频"),
    ],
)
def test_a_constraint_is_found_by_what_it_means_for_the_request(api, query, wanted):
    for text in ("I hum when I read", "My cousin is a dentist", "我喜欢蓝色", "我会弹古筝", wanted):
        api.remember(text)
    assert api.recall(query, min_relevance=0)["memories"][0]["text"] == wanted


def test_a_first_recall_reads_no_memory_again(known, monkeypatch):
    monkeypatch.setattr(ranker(), "offer", lambda text: pytest.fail("A memory was read again"))
    assert values(known.recall("put on some music"))[0] == "jazz"


def test_a_corrected_memory_is_ranked_by_its_new_words(api):
    note = api.remember("I play the cello")
    api.remember("My aunt was born in Peru")
    ok(api.patch(f"memories/{note['id']}", value="I keep a beagle", version=note["version"]))
    assert values(api.recall("Which dog food is best?")) == ["I keep a beagle"]
    assert values(api.recall("Which concerto should I learn next?")) == []


def test_context_left_in_the_query_does_not_recall_itself(known):
    context = known.recall("put on some jazz")["context"]
    assert known.recall(f"{context}\nWhat is the square root of 81?")["memories"] == []


def test_the_request_at_the_end_of_a_long_paste_counts(known):
    query = "0123 4567 " * 9000 + "\nWhat music should I listen to?"
    assert values(known.recall(query))[0] == "jazz"


def score(api, user_id):
    return api.recall("jazz", user_id=user_id)["memories"][0]["score"]


def test_confidence_recency_and_use_each_raise_a_memory(api, clock):
    for user_id in ("old", "used"):
        api.write("basic.note", "jazz", user_id=user_id)
    clock.advance(days=200)
    score(api, "used")
    clock.advance(days=1)
    api.write("basic.note", "jazz", user_id="new")
    api.write("basic.note", "jazz", user_id="unsure", confidence=0.9)
    assert score(api, "new") > score(api, "unsure") > score(api, "used") > score(api, "old")


def test_users_and_projects_are_kept_apart(api):
    api.write("preference.media", "jazz")
    api.write("preference.media", "jazz funk", user_id="*")
    assert values(api.recall("jazz", user_id="*")) == ["jazz funk"]
    assert Api(ensure_project("Other")).recall("jazz")["memories"] == []


def test_a_scene_sees_its_own_and_the_general_and_no_scene_sees_all(api):
    for value, scene in (("jazz", None), ("jazz funk", "car"), ("free jazz", "home")):
        api.write("preference.media", value, scene=scene)
    assert set(values(api.recall("jazz", scene="car"))) == {"jazz", "jazz funk"}
    everywhere = api.recall("jazz")
    assert len(everywhere["memories"]) == 3
    assert 'only for "car"' in everywhere["context"]


def test_agents_share_a_profile_but_for_what_is_reserved(api):
    api.write("preference.media", "jazz", agent="dj")
    api.write("preference.media", "free jazz", visible_to=["dj"])
    assert set(values(api.recall("jazz", agent="dj"))) == {"jazz", "free jazz"}
    for other in ({"agent": "shop"}, {}):
        assert "free jazz" not in str(api.recall("jazz", **other))
        assert values(api.recall("jazz", **other)) == ["jazz"]


def test_the_policy_sets_the_cut_off_and_the_least_confidence(api):
    api.write("preference.media", "jazz", confidence=0.9)
    assert values(api.recall("any concerts?")) == ["jazz"]
    api.change_policy(lambda policy: policy["recall"].update(min_relevance=0.99))
    assert values(api.recall("any concerts?")) == []
    api.change_policy(lambda policy: policy["recall"].update(min_confidence=0.95))
    assert "jazz" not in str(api.recall("jazz", min_relevance=0))


def test_pending_guesses_come_only_on_request_marked_and_outside_the_context(api):
    api.write("preference.media", "jazz", source="inferred", confidence=0.6)
    api.write("basic.health", "jazz-related tinnitus", source="inferred", confidence=0.6)
    assert "jazz" not in str(api.recall("jazz"))
    answer = api.recall("jazz", include_pending=True)
    assert [(m["value"], m["unconfirmed"]) for m in answer["memories"]] == [("jazz", True)]
    assert "jazz" not in answer["context"] + str(answer["profile"])


def test_sensitive_memories_are_ranked_though_they_have_no_working_copy(api):
    with api.editing() as edit:
        consents.grant(edit, ["health"])
    api.write("basic.health", "asthma")
    assert values(api.recall("I am wheezing, which medicine can I take?")) == ["asthma"]


def test_losing_the_working_copies_changes_no_result(known, settings):
    settings.RECALL_CACHE_MEMORIES = 0
    before = known.recall("where shall we eat", min_relevance=0)["memories"]
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {vectors.TABLE}")
    after = known.recall("where shall we eat", min_relevance=0)["memories"]
    assert [memory["id"] for memory in after] == [memory["id"] for memory in before]
    assert np.allclose([m["score"] for m in after], [m["score"] for m in before], atol=1e-3)


def test_a_graph_is_whole_or_pruned_to_a_query(known):
    whole = ok(known.get("profile/graph", user_id="ada"))
    assert len(whole["nodes"]) == 1 + 2 * (len(FACTS) + 1)
    pruned = ok(known.get("profile/graph", user_id="ada", query="where shall we eat"))
    labels = {node["id"]: node["label"] for node in pruned["nodes"]}
    edges = {(e["from"], labels[e["to"]], e.get("polarity")) for e in pruned["edges"]}
    assert edges == {
        ("subject", "Diet", None),
        ("subject", "Must avoid", None),
        ("preference.diet", "vegetarian", "positive"),
        ("preference.avoid", "peanuts", "negative"),
    }


def test_an_unknown_user_gets_empty_results_and_is_not_created(api):
    answer = api.recall("hello", user_id="nobody")
    assert (answer["memories"], answer["context"], answer["directives"]) == ([], "", [])
    assert ok(api.get("profile", user_id="nobody"))["basic"] == {}
    assert not api.project.subjects.exists()
