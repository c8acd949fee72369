from uuid import uuid4

import pytest

from profiles import decisions
from profiles.edits import Actor
from profiles.errors import Gone, NotAllowed
from profiles.models import Change
from profiles.projects import ensure_project
from profiles.undoing import undo
from tests.support.api import ok

STAFF = Actor(Change.ActorKind.STAFF, "1")


def last_edit():
    return Change.objects.latest("id").edit_id


def reject(api, memory):
    with api.editing(actor=STAFF) as edit:
        decisions.reject(edit, edit.memory(memory["id"]), "reviewer_rejected")
    return edit.id


def test_undoing_a_replacement_brings_the_old_value_back_and_keeps_the_log(api, project):
    leeds = api.write("basic.home", "Leeds")
    api.write("basic.home", "York")

    undo(project, last_edit(), STAFF)
    assert (api.values(), api.values("rejected")) == (["Leeds"], ["York"])
    assert [c["action"] for c in api.history(leeds)] == ["created", "superseded", "reverted"]


def test_edits_undo_newest_first_and_an_undo_can_be_undone(api, project):
    api.write("basic.home", "Leeds")
    first = last_edit()
    api.write("basic.home", "York")
    second = last_edit()
    with pytest.raises(NotAllowed, match="something newer"):
        undo(project, first, STAFF)

    undo(project, undo(project, second, STAFF), STAFF)
    assert api.values() == ["York"]
    undo(project, second, STAFF)
    undo(project, first, STAFF)
    assert api.values() == []


def test_a_correction_is_undone_with_its_evidence_and_metadata(api, project):
    memory = api.write("preference.food", "olives")
    ok(api.patch(f"memories/{memory['id']}", value="figs", metadata={"a": 1}, version=1))

    undo(project, last_edit(), STAFF)
    (restored,) = api.memories()
    assert (restored["value"], restored["metadata"]) == ("olives", {})
    assert restored["evidence"] == memory["evidence"]
    assert [m["value"] for m in api.recall("olives")["memories"]] == ["olives"]


@pytest.mark.parametrize(
    ("field", "value", "newer"),
    [("basic.home", "Leeds", "York"), ("preference.food", "olives", "olives")],
)
def test_a_rejected_memory_cannot_return_beside_its_successor(api, project, field, value, newer):
    rejection = reject(api, api.write(field, value))
    api.write(field, newer, source="confirmed")

    with pytest.raises(NotAllowed, match="something newer"):
        undo(project, rejection, STAFF)
    assert api.values() == [newer]


def test_a_later_conflict_or_late_arrival_depends_on_the_memory(api, project, clock):
    api.write("basic.home", "Leeds")
    home = last_edit()
    api.write("basic.home", "York", source="agent")
    api.write("basic.employer", "Birch")
    employer = last_edit()
    api.write("basic.employer", "Acme", at=clock.ago(days=90))

    for edit_id in (home, employer):
        with pytest.raises(NotAllowed, match="something newer"):
            undo(project, edit_id, STAFF)


def test_unrelated_later_changes_are_no_obstacle(api, project):
    rejection = reject(api, api.write("preference.food", "olives"))
    api.write("preference.food", "ramen")

    undo(project, rejection, STAFF)
    assert api.values() == ["olives", "ramen"]


def test_staff_cannot_undo_the_users_own_answer(api, project):
    api.write("basic.delivery_address", "12 Elm Street")
    api.answer(api.questions()[0], "no")

    with pytest.raises(NotAllowed, match="user's own"):
        undo(project, last_edit(), STAFF)


def test_nothing_brings_back_what_the_user_deleted(api, project):
    memory = api.write("preference.food", "olives")
    rejection = reject(api, memory)
    api.delete(f"memories/{memory['id']}")

    for edit_id in (last_edit(), rejection):
        with pytest.raises((NotAllowed, Gone)):
            undo(project, edit_id, STAFF)
    assert api.values() == []


def test_a_hold_that_has_run_out_is_not_restored(api, project, clock):
    rejection = reject(api, api.write("preference.food", "olives", confidence=0.7))
    clock.advance(days=31)

    with pytest.raises(NotAllowed, match="run out"):
        undo(project, rejection, STAFF)


def test_another_projects_edit_is_not_found(api, project):
    api.write("preference.food", "olives")

    for where, edit_id in ((ensure_project("Other"), last_edit()), (project, uuid4())):
        with pytest.raises(Gone):
            undo(where, edit_id, STAFF)
