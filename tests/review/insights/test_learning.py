from datetime import timedelta

import pytest
from django.utils import timezone

from profiles.policy.editing import with_number
from profiles.policy.parsing import DEFAULT_SOURCE, default_policy, parse_policy
from review.insights import suggestions
from review.insights.cells import Cell
from tests.review.insights.visits import PETS, enrol
from tests.support.api import ok
from tests.support.staff import console_url


@pytest.fixture
def reviewed(api, clock):
    """Reviewers agree with everything from 0.7 up, and with a fifth at 0.55."""
    for confidence, right, users in ((0.55, 2, 10), (0.72, 15, 15), (0.82, 15, 15), (0.87, 15, 15)):
        memories = enrol(api, users, prefix=f"at-{confidence}", confidence=confidence)
        for number, memory in enumerate(memories.values()):
            action = "approve" if number < right else "reject"
            ok(api.post(f"reviews/{memory['id']}/decision", action=action, version=1))


def test_verdicts_give_a_calibration_a_preview_and_a_suggestion_for_an_admin(
    api, reviewed, table, admin, project
):
    found = {row["from"]: row["right"] for row in table("calibration") if row["verdicts"]}
    assert found == {0.55: 0.2, 0.7: 1, 0.8: 1, 0.85: 1}

    week = {"start": timezone.now().date() - timedelta(days=6)}
    preview = {row["threshold"]: row for row in table("thresholds", **week)}
    assert [preview[each]["queued"] for each in (0.5, 0.6, 0.8, 0.9)] == [0, 10, 25, 55]
    assert preview[0.5]["low"] < 8 < preview[0.5]["high"]
    assert preview[0.6]["errors"] < 1
    assert preview[0.9]["current"]

    (suggestion,) = table("suggestions")
    (advice,) = suggestion["changes"]
    assert (advice["setting"], advice["current"]) == ("limits.confidence_threshold", 0.9)
    assert 0.8 <= advice["proposed"] < 0.9
    assert project.policy_version == 1

    page = admin.post(console_url(project, "apply_suggestion", suggestion["id"]), follow=True)
    project.refresh_from_db()
    assert "Applied as version 2" in page.text
    assert project.policy.threshold(PETS) == advice["proposed"]
    assert api.write(PETS, "a dog", confidence=0.87)["status"] == "active"
    assert api.post(f"insights/suggestions/{suggestion['id']}/apply").status_code == 409


def test_a_suggestion_is_made_once_a_week_and_never_overrides_a_newer_setting(
    api, reviewed, clock, table
):
    (first,) = table("suggestions")
    api.change_policy(lambda policy: policy["limits"].update(confidence_threshold=0.95))
    clock.advance(days=6)

    assert table("suggestions") == [first]
    assert api.post(f"insights/suggestions/{first['id']}/apply").status_code == 409
    clock.advance(days=1)
    assert table("suggestions")[1]["changes"][0]["current"] == 0.95


def bands(**rates):
    return {int(name[1:]): Cell(200, 200 * rate, has_crowd=True) for name, rate in rates.items()}


@pytest.mark.parametrize(
    ("judged", "proposed"),
    [
        (bands(b11=0.57, b15=0.77, b17=0.87, b19=0.97), None),
        (bands(b11=0.4, b15=0.6, b17=0.72, b19=0.95), 0.99),
        (bands(b11=0.9, b15=0.97, b16=0.98, b17=0.99), 0.8),
        (bands(b17=1, b18=1, b19=1), 0.85),
        (bands(b11=0.99, b12=0.99, b13=1, b14=1, b16=0.8, b17=0.85, b19=1), None),
        (bands(b17=1), None),
    ],
)
def test_a_threshold_moves_only_on_clear_evidence(judged, proposed):
    found = suggestions.better_threshold(judged, 0.9, default_policy())
    assert (found and found[0]) == proposed


@pytest.mark.parametrize(("helpful", "proposed"), [(0.3, [0.35]), (0.65, []), (0.95, [0.25])])
def test_the_cut_off_follows_the_memories_just_above_it(helpful, proposed):
    policy = parse_policy(with_number(DEFAULT_SOURCE, ["recall", "min_relevance"], 0.3))
    advice = suggestions.cut_off(bands(b6=helpful, b15=0.9), policy)
    assert [each["proposed"] for each in advice] == proposed


def test_feedback_on_a_memory_is_counted_at_its_score(api, table):
    for user in enrol(api, 10):
        answer = api.recall("Has a pet: a cat", user)
        (memory,) = answer["memories"]
        ok(api.post("feedback", recall_id=answer["id"], memory_id=memory["id"], signal="helpful"))

    (row,) = [row for row in table("scores") if row["ratings"]]
    assert row["from"] <= memory["score"] <= row["to"]
    assert (row["ratings"], row["helpful"]) == (10, 1)


NOTE = "profile_schema:\n  basic:\n    note: {label: {en: N, zh: N}}  # kept\n"


@pytest.mark.parametrize(
    "source",
    [
        DEFAULT_SOURCE + "# kept\n",
        NOTE,
        NOTE + "limits: {}\n",
        NOTE + "limits:\n    drop_below: 0.5\n",
        NOTE.replace("{label", "{confidence_threshold: , label"),
        NOTE.replace("\n", "\r\n"),
    ],
    ids=range(6),
)
def test_a_setting_is_written_into_a_policy_however_it_is_laid_out(source):
    edited = with_number(source, ["limits", "confidence_threshold"], 0.85)
    edited = with_number(edited, ["profile_schema", "basic", "note", "confidence_threshold"], 0.7)

    policy = parse_policy(edited)
    assert (policy.threshold(PETS), policy.threshold("basic.note")) == (0.85, 0.7)
    assert policy.fields.keys() == parse_policy(source).fields.keys()
    assert "# kept" in edited
