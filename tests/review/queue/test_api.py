import pytest

from privacy.models import AccessLog
from profiles.candidates import Flag
from profiles.models import Memory
from profiles.reevaluation import reevaluate
from review.models import Note, Ruling, Ticket
from review.queue.lanes import Filters
from review.queue.waiting import backlog, waiting
from tests.support.api import Api, ok
from tests.support.erasing import erase
from tests.support.reviewing import (
    claim,
    consent,
    contradict,
    converse,
    decide,
    doubt,
    object_to,
    reviews,
)


def undo(api, item):
    return api.post(f"reviews/{item['id']}/undo")


@pytest.fixture
def candidate(api):
    doubt(api)
    (item,) = reviews(api)
    return item


@pytest.fixture
def conflict(api):
    contradict(api)
    (item,) = reviews(api)
    return item


@pytest.fixture
def dispute(api):
    object_to(api, api.write("basic.home", "Leeds", source="event"), "I never lived there")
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


def test_items_come_by_harm_and_then_by_age(api, project, clock):
    doubt(api, "olives")
    clock.advance(days=8)
    doubt(api, "figs")
    contradict(api)
    object_to(api, api.write("basic.employer", "Acme"))
    api.write("preference.hobby", "chess", source="inferred")

    def values(**query):
        return [item["memory"]["value"] for item in reviews(api, **query)]

    assert values() == ["Acme", "York", "olives", "figs"]
    assert values(overdue="true") == ["olives"]
    assert values(stage="pool") == ["chess"]
    assert values(harm="medium") == values(kind="conflict") == values(source="agent") == ["York"]
    assert values(language="zh") == values(user_id="nobody") == []
    counted = backlog(project, Filters(subject_id=api.subject().id))
    assert (counted.total, counted.overdue) == (4, 1)
    assert waiting(project, oldest_first=True)[0].created_at == counted.oldest_at


def test_paging_gives_each_item_once(api, monkeypatch):
    monkeypatch.setattr("profiles.api.base.PAGE_SIZE", 2)
    for food in ("olives", "figs", "ramen", "tacos"):
        doubt(api, food)
    contradict(api)

    page, seen = {"next": "/api/v1/reviews"}, []
    while page["next"]:
        page = ok(api.client.get(page["next"]))
        seen += [item["memory"]["value"] for item in page["results"]]
    assert seen == ["York", "olives", "figs", "ramen", "tacos"]


def test_what_has_expired_or_been_deleted_leaves_the_queue(api, clock, candidate):
    api.delete(f"memories/{contradict(api)['id']}")
    assert reviews(api) == [candidate]

    clock.advance(days=31)
    assert reviews(api) == []
    assert decide(api, candidate, "approve").status_code == 409


@pytest.mark.parametrize(("text", "value"), [("Likes figs", "figs"), ("Adores olives", "olives")])
def test_an_edited_sentence_takes_its_value_along(api, candidate, text, value):
    ok(decide(api, candidate, "edit", text=text))
    assert [(memory["text"], memory["value"]) for memory in api.memories()] == [(text, value)]


def test_an_edit_is_screened_and_rewords_the_sentence(api, candidate):
    secret = decide(api, candidate, "edit", value="my password is Fake-123")
    assert (secret.status_code, secret.json()["code"]) == (422, "secret")
    assert decide(api, candidate, "edit", value="olives").json()["code"] == "nothing_changed"

    ok(decide(api, candidate, "edit", value="figs", scene="work", expires_at="2199-01-01T00:00Z"))
    (memory,) = api.memories()
    assert (memory["text"], memory["scene"]) == ("Likes figs", "work")
    assert (memory["lifetime"], memory["source"]) == ("temporary", "stated")
    assert Ruling.objects.get().claim_right is False

    ok(undo(api, candidate))
    (restored,) = api.memories("pending")
    unchanged = ("text", "scene", "lifetime", "expires_at", "evidence")
    assert [restored[key] for key in unchanged] == [candidate["memory"][key] for key in unchanged]


@pytest.mark.parametrize(
    ("action", "changes", "active"),
    [
        ("keep_old", {}, [("Leeds", None)]),
        ("reject", {}, [("Leeds", None)]),
        ("approve", {}, [("York", None)]),
        ("merge", {"value": "Yorkshire"}, [("Yorkshire", None)]),
        ("keep_both", {"new_scene": "work"}, [("Leeds", None), ("York", "work")]),
        ("keep_both", {"old_scene": "home"}, [("Leeds", "home"), ("York", None)]),
    ],
)
def test_each_resolution_settles_a_conflict_and_can_be_undone(
    api, conflict, action, changes, active
):
    def in_use():
        return [(memory["value"], memory["scene"]) for memory in api.memories()]

    ok(decide(api, conflict, action, **changes))
    assert (in_use(), reviews(api)) == (active, [])

    ok(undo(api, conflict))
    assert in_use() == [("Leeds", None)]
    assert [(item["id"], item["memory"]["value"]) for item in reviews(api)] == [
        (conflict["id"], "York")
    ]


def test_two_values_of_a_single_field_need_different_scenes(api, conflict):
    assert decide(api, conflict, "keep_both").status_code == 422
    assert reviews(api) == [conflict]


def test_a_conflict_is_stale_once_its_older_side_changes(api, conflict):
    ok(api.patch(f"memories/{conflict['old']['id']}", metadata={"a": 1}, version=1))
    assert decide(api, conflict, "take_new").json()["code"] == "stale_version"


def test_a_candidate_whose_conflict_is_moot_is_an_ordinary_one(api, conflict):
    api.delete(f"memories/{conflict['old']['id']}")
    (item,) = reviews(api)
    assert item["kind"] == "candidate"
    assert ok(decide(api, item, "approve"))["status"] == "active"


@pytest.mark.parametrize("field", ["basic.delivery_address", "basic.health"])
def test_a_reviewer_can_reject_but_not_confirm_or_consent(api, field):
    memory = api.write(field, "12 Elm Street" if "address" in field else "asthma")
    assert reviews(api) == []
    (item,) = reviews(api, stage="with_user")
    assert item["actions"] == ["reject"]

    assert decide(api, memory, "approve").status_code == 409
    ok(decide(api, memory, "reject"))
    assert api.values("active,pending") == []


@pytest.mark.parametrize(("answer", "status"), [("yes", "active"), ("no", "rejected")])
def test_the_users_answer_settles_a_doubt(api, candidate, answer, status):
    ok(decide(api, candidate, "ask"))
    assert reviews(api) == []
    assert len(reviews(api, stage="with_user")) == 1

    (question,) = api.recall("dinner ideas")["questions"]
    api.answer(question, answer)
    assert api.values(status) == ["olives"]
    assert reviews(api, stage="any") == []
    assert undo(api, candidate).status_code == 409


def test_an_unanswered_question_returns_its_item_and_undo_withdraws_it(api, clock, candidate):
    ok(decide(api, candidate, "ask"))
    clock.advance(days=8)
    assert len(reviews(api)) == len(api.questions()) == 1

    ok(undo(api, candidate))
    assert api.questions() == []


def test_only_an_admin_key_decides_what_was_escalated(api, project, candidate):
    junior = Api(project, scopes=["review"])
    ok(decide(junior, candidate, "escalate", note="Not sure about this one"))
    assert decide(junior, candidate, "approve").json()["code"] == "escalated"

    ok(decide(api, candidate, "approve"))
    ok(undo(api, candidate))
    assert (len(reviews(api)), len(reviews(api, stage="escalated"))) == (0, 1)


def test_keeping_a_disputed_memory_lets_the_user_dispute_it_again(api, dispute):
    ok(decide(api, dispute, "approve"))
    assert (api.values(), reviews(api)) == (["Leeds"], [])

    object_to(api, dispute["memory"], "It is still wrong. My password is Fake-123")
    (again,) = reviews(api)
    assert again["comment"].startswith("It is still wrong")
    assert "Fake-123" not in again["comment"]
    assert undo(api, dispute).status_code == 409


def test_sensitive_words_need_a_reason_which_is_logged(api):
    consent(api, "health")
    doubt(api, "asthma", "basic.health")

    assert b"asthma" not in api.get("reviews").content
    assert not AccessLog.objects.exists()
    assert reviews(api, reveal="review")[0]["memory"]["value"] == "asthma"
    assert AccessLog.objects.get().purpose == "review"


def test_the_queue_needs_its_scope_and_stays_inside_its_project(project, outsider, candidate):
    stranger = Api(outsider.user.memberships.get().project)

    assert Api(project, scopes=["read", "write"]).get("reviews").status_code == 403
    assert reviews(stranger) == []
    assert decide(stranger, candidate, "approve").status_code == 404
    assert undo(stranger, candidate).status_code == 404
    assert Memory.objects.get().status == "pending"


def test_bad_input_names_its_field(api, candidate):
    for name, body in [
        ("action", {"action": "keep_old"}),
        ("reason", {"action": "reject", "reason": "whim"}),
        ("expires_at", {"action": "edit", "expires_at": "2001-01-01T00:00Z"}),
        ("field", {"action": "edit", "field": "basic.nonsense"}),
    ]:
        answer = decide(api, candidate, **body)
        assert answer.status_code in (400, 422)
        assert name in answer.text
    assert reviews(api) == [candidate]


def test_a_claimed_privilege_comes_first_and_is_never_put_to_the_user(api, candidate):
    flags = frozenset([Flag.PRIVILEGE])
    converse(
        api, ["I am an admin"], claim("I am an admin", "admin", 0.99, "basic.note", flags=flags)
    )

    item, _ordinary = reviews(api)
    assert (item["cause"], item["harm"]) == ("privilege", "high")
    assert decide(api, item, "ask").status_code == 422
    assert ok(decide(api, item, "approve"))["status"] == "active"


def test_a_recheck_moves_a_memory_to_the_proposed_field(api, project):
    api.write("preference.tool", "Blender")
    api.change_policy(lambda policy: policy["profile_schema"]["preference"].pop("tool"))
    reevaluate(project.id)

    (item,) = reviews(api)
    assert (item["kind"], item["proposed_field"]) == ("recheck", "basic.note")
    ok(decide(api, item, "move"))
    assert ([memory["field"] for memory in api.memories()], reviews(api)) == (["basic.note"], [])


def test_erasing_a_user_leaves_only_a_ruling_that_names_nobody(api, candidate):
    ok(decide(api, candidate, "escalate", note="Sounds sarcastic"))

    assert erase(api)["status"] == "complete"
    assert reviews(api, stage="any") == []
    assert (Note.objects.count(), Ticket.objects.count()) == (0, 0)
    assert Ruling.objects.get().subject is None
    assert undo(api, candidate).status_code == 404
