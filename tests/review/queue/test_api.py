import pytest

from profiles import proposals
from review.queue.waiting import backlog
from tests.support.api import ok


def reviews(api, **query):
    return ok(api.get("reviews", **query))["results"]


def decide(api, item, action, **more):
    return api.post(
        f"reviews/{item['id']}/decision", action=action, version=item["version"], **more
    )


def undo(api, item):
    return api.post(f"reviews/{item['id']}/undo")


@pytest.fixture
def candidate(api):
    api.write("preference.food", "olives", confidence=0.7)
    (item,) = reviews(api)
    return item


@pytest.fixture
def conflict(api):
    api.write("basic.home", "Leeds")
    api.write("basic.home", "York", source="agent")
    (item,) = reviews(api)
    return item


@pytest.fixture
def dispute(api):
    memory = api.write("basic.home", "Leeds", source="event")
    with api.editing() as edit:
        proposals.dispute(edit, edit.memory(memory["id"]), "I never lived there")
    (item,) = reviews(api)
    return item


def test_approving_admits_a_candidate_once_and_can_be_undone(api, candidate):
    assert (candidate["kind"], candidate["memory"]["value"]) == ("candidate", "olives")
    assert ok(decide(api, candidate, "approve"))["status"] == "active"
    assert decide(api, candidate, "reject").status_code == 409
    assert reviews(api) == []

    assert ok(undo(api, candidate))["status"] == "pending"
    assert reviews(api)[0]["memory"]["confidence"] == 0.7
    assert undo(api, candidate).status_code == 409
    assert decide(api, candidate, "approve").json()["code"] == "stale_version"


def test_undoing_a_resolution_reopens_the_conflict_and_its_question(api, conflict):
    assert (conflict["old"]["value"], conflict["memory"]["value"]) == ("Leeds", "York")
    ok(decide(api, conflict, "take_new"))
    assert (api.values(), api.questions()) == (["York"], [])

    ok(undo(api, conflict))
    assert api.values() == ["Leeds"]
    assert [item["id"] for item in reviews(api)] == [conflict["id"]]
    assert len(api.questions()) == 1


def test_a_dispute_carries_its_comment_and_removal_can_be_undone(api, project, dispute):
    assert (dispute["kind"], dispute["comment"]) == ("dispute", "I never lived there")
    assert backlog(project).by_kind["dispute"] == backlog(project).total == 1
    ok(decide(api, dispute, "reject", reason="other"))
    assert (api.values(), backlog(project).total) == ([], 0)

    ok(undo(api, dispute))
    assert (api.values(), backlog(project).total) == (["Leeds"], 1)
