import pytest

from profiles.extraction.episodes import notes_in
from profiles.extraction.interface import Utterance

OFFER = "Try these:\n1. **Tidewell** - a noodle bar. Cheap.\n2. Blue Heron, a café by the river"
CHINESE_OFFER = "推荐两家：1. 青禾小馆；2. 云栖咖啡馆，在河边。"


@pytest.fixture
def keeping(api):
    api.change_policy(lambda policy: policy["episodes"].update(enabled=True))
    return api


def episodes(api, status="active"):
    return [memory for memory in api.memories(status) if memory["field"] == "state.episode"]


def choose_a_cafe(api):
    api.say({"role": "assistant", "content": OFFER}, "Nice. I'll take the second one, thanks!")


def test_episodes_are_off_by_default(api):
    choose_a_cafe(api)
    assert episodes(api) == []


def test_a_choice_is_found_later_only_when_asked_for_and_for_ninety_days(keeping, clock):
    choose_a_cafe(keeping)
    keeping.say("I booked a haircut.")
    clock.advance(days=89)
    answer = keeping.recall("what was that café called?")
    assert answer["memories"][0]["text"] == "Settled on Blue Heron, a café by the river"
    assert 'river" (2026-03-02' in answer["context"]
    assert "Heron" not in str(keeping.recall("what is two plus two"))
    clock.advance(days=2)
    assert "Heron" not in str(keeping.recall("what was that café called?"))


def test_a_relative_date_is_pinned(keeping, clock):
    keeping.say("We went to Café Lumière yesterday and it rained the whole time.")
    (episode,) = episodes(keeping)
    assert (episode["dated"], "yesterday" in episode["text"]) == ("2026-03-01", False)
    assert "rained" not in str(episode)


def test_an_episode_leaves_tastes_and_other_episodes_standing(keeping):
    keeping.write("preference.food", "sushi", polarity="negative")
    for turn in ("I ordered sushi.", "I ordered ramen."):
        keeping.say(turn)
    assert {"Does not like sushi", "Ordered sushi", "Ordered ramen"} <= {
        memory["text"] for memory in keeping.memories()
    }


def test_an_episode_is_screened_like_any_candidate(keeping):
    keeping.say("I booked the flat with card 4111 1111 1111 1111.")
    keeping.say("I have diabetes. I ordered a pizza.")
    assert episodes(keeping) == []
    assert [memory["hold"] for memory in episodes(keeping, "pending")] == ["consent"]


@pytest.mark.parametrize(
    ("said", "offered", "notes"),
    [
        ("We had lunch at Tidewell, it was fine", "", ["Had lunch at Tidewell"]),
        ("I just bought a tent for my trip.", "", ["Bought a tent for their trip"]),
        ("Let's go with option 1", OFFER, ["Settled on Tidewell - a noodle bar"]),
        ("昨天我们去了云栖咖啡馆，人很多", "", ["昨天去了云栖咖啡馆"]),
        ("那就选第二家吧", CHINESE_OFFER, ["选择了云栖咖啡馆，在河边"]),
        ("I'll take the third one", OFFER, []),
        ("I'll take it", "", []),
        ("I tried to log in", "", []),
        ("I never went to Rome", "", []),
        ("My sister went to Rome", "", []),
        ("我朋友去了罗马", "", []),
        ("If I booked the Ritz, it would cost a lot", "", []),
        ("Have I ordered the lamp?", "", []),
        ("> I booked the Ritz\nSummarise this", "", []),
    ],
)
def test_only_the_users_own_deeds_and_choices_are_noted(said, offered, notes):
    assert [note.text for note in notes_in(Utterance(said, offered))] == notes
