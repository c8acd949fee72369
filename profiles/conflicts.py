"""Settle a conflict. The user's answer confirms the winner; a reviewer's only admits it."""

from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from profiles import decisions
from profiles.edits import Edit
from profiles.errors import Gone, NotAllowed, Refusal
from profiles.models import Change, Conflict, Memory
from profiles.reasons import Reason
from profiles.vocabulary import Hold, Source, Status


def open_conflict(edit: Edit, conflict_id: UUID) -> Conflict:
    """The conflict with both sides opened."""
    conflict = edit.subject.conflicts.filter(id=conflict_id).first()
    if conflict is None:
        raise Gone
    if conflict.closed_at:
        raise NotAllowed(_("This conflict has already been resolved."))
    conflict.old, conflict.new = edit.memory(conflict.old_id), edit.memory(conflict.new_id)
    return conflict


def keep_old(edit: Edit, conflict: Conflict) -> None:
    close(edit, conflict, "keep_old")
    decisions.reject(edit, conflict.new, Reason.CONFLICT_RESOLVED)
    if can_confirm(edit, conflict.old):
        decisions.confirm(edit, conflict.old)


def take_new(edit: Edit, conflict: Conflict, changes: dict[str, Any] | None = None) -> None:
    """With `changes` from `decisions.rewording`, this merges the two sides into one memory."""
    close(edit, conflict, "merge" if changes else "take_new")
    new = admit(edit, conflict.new, changes, overrule=True)
    old = edit.memory(conflict.old_id)
    if new.status == old.status == Status.ACTIVE:
        state = {"status": Status.SUPERSEDED}
        edit.change(old, Change.Action.SUPERSEDED, [Reason.CONFLICT_RESOLVED], state, new)


def keep_both(edit: Edit, conflict: Conflict, old_scene: str = "", new_scene: str = "") -> None:
    old, new = conflict.old, conflict.new
    if old_scene == new_scene and not can_keep_both(conflict):
        raise Refusal(_("To keep both, give each a different scene."), field="new_scene")
    close(edit, conflict, "keep_both")
    if old_scene == new_scene:
        # Straight to active: the matcher would only find the same conflict again.
        state = {"status": Status.ACTIVE, "expires_at": new.valid_until}
        edit.change(new, Change.Action.APPROVED, [Reason.CONFLICT_RESOLVED], state)
        return
    if old_scene != old.scene:
        decisions.correct(edit, old, {"scene": old_scene})
    admit(edit, edit.memory(new.id), {"scene": new_scene}, overrule=False)


def can_keep_both(conflict: Conflict) -> bool:
    """Whether the two can stand in one scene."""
    old, new = conflict.old, conflict.new
    same_slot = old.field == new.field and (
        old.exclusive or new.exclusive or old.value == new.value
    )
    return not same_slot and conflict.reason != Reason.HIGH_IMPACT and new.hold == Hold.CONFLICT


def admit(edit: Edit, memory: Memory, changes: dict[str, Any] | None, *, overrule: bool) -> Memory:
    if can_confirm(edit, memory):
        return decisions.confirm(edit, memory, changes)
    return decisions.approve(edit, memory, changes, overrule=overrule)


def can_confirm(edit: Edit, memory: Memory) -> bool:
    allowed = edit.policy.spec(memory.field).allowed_sources
    return edit.actor.kind == Change.ActorKind.USER and Source.CONFIRMED in allowed


def close(edit: Edit, conflict: Conflict, resolution: str) -> None:
    conflict.closed_at, conflict.resolution = edit.now, resolution
    conflict.save(update_fields=["closed_at", "resolution"])
    conflict.questions.filter(closed_at=None).update(closed_at=edit.now)
    edit.touch()
