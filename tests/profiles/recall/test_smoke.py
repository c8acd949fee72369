from profiles.intake.messages import Message
from profiles.recall.answering import Ask, recall_unsaved
from profiles.rehearsal import rehearse
from tests.support.api import ok


def test_recall_profile_graph_and_feedback_agree(api):
    jazz = api.write("preference.media", "jazz")
    api.write("basic.allergy", "peanuts", polarity="negative")
    api.write("preference.diet", "vegetarian")
    answer = api.recall("play some jazz", session_id="other")
    assert answer["memories"][0]["id"] == jazz["id"]
    assert "Avoids peanuts" in answer["context"]
    assert answer["directives"] == ["exclude_meat"]
    assert ok(api.get("profile", user_id="ada"))["preference"]["media"]["value"] == ["jazz"]
    assert len(ok(api.get("profile/graph", user_id="ada", query="jazz"))["nodes"]) == 3
    ok(api.post("feedback", recall_id=answer["id"], signal="unhelpful", memory_id=jazz["id"]))
    assert "not helpful" in api.recall("play some jazz")["context"]
    assert api.recall("hello", user_id="nobody")["memories"] == []


def test_a_rehearsal_gives_a_context(project):
    rehearsed = rehearse(project.policy, [Message("user", "I live in Lisbon.")])
    assert "Lisbon" in recall_unsaved(project.policy, rehearsed.memories, Ask(query="hi")).context
