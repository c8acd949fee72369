"""Undo one edit with a compensating one. The log keeps both."""

from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import Q
from django.utils.translation import gettext as _

from profiles import decisions, outbox, vectors
from profiles.edits import Actor, Edit, editing
from profiles.errors import Gone, NotAllowed
from profiles.gate.decision import REPEATS, is_blocked
from profiles.gate.placement import is_rival
from profiles.matching import find_matches
from profiles.models import Change, ChangePayload, Evidence, Memory, Project
from profiles.neighbours import neighbours
from profiles.reasons import Reason
from profiles.vocabulary import LIVE, Hold, Status

State = dict[str, Any]
IRREVERSIBLE = (Change.Action.DELETED, Change.Action.HIDDEN, Change.Action.RESTORED)
USERS_OWN = {Reason.CONSENT_GRANTED, Reason.CONSENT_REFUSED, Reason.USER_CONFIRMED}


@dataclass
class Step:
    """One memory, with its state before the edit (None if that created it) and after."""

    memory: Memory
    before: State | None
    after: State

    @property
    def restored(self) -> State:
        if self.before is None:
            return {"status": Status.REJECTED, "expires_at": None}
        return dict.fromkeys(self.memory.content) | self.before


def undo(project: Project, edit_id: UUID, actor: Actor) -> UUID:
    """Returns the compensating edit's id. Raises NotAllowed, with the cause, or Gone."""
    change = Change.objects.filter(project_id=project.id, edit_id=edit_id).first()
    if change is None:
        raise Gone
    with editing(change.subject_id, actor) as edit:
        revert(edit, edit_id, change.at)
    return edit.id


def why_final(changes: Sequence[Change], actor: Actor) -> str:
    """What rules out undoing these changes of one edit, whatever has happened since."""
    if any(change.action in IRREVERSIBLE for change in changes):
        return _("Hiding and deleting cannot be undone here.")
    by_user = any(
        c.actor_kind == Change.ActorKind.USER or USERS_OWN & {*c.reasons} for c in changes
    )
    if by_user and actor.kind != Change.ActorKind.USER:
        return _("This was the user's own decision, and only they can change it.")
    return ""


def revert(edit: Edit, edit_id: UUID, at: datetime) -> None:
    """`at` is that edit's moment, which whatever it opened or closed is stamped with."""
    changes = list(
        Change.objects.filter(subject_id=edit.subject.id, edit_id=edit_id).order_by("id")
    )
    if cause := why_final(changes, edit.actor):
        raise NotAllowed(cause, code="cannot_undo")
    steps = steps_of(edit, changes)
    ids = [step.memory.id for step in steps]
    if any(map(has_moved_on, steps)) or is_relied_on(edit, ids, at):
        raise superseded()
    for step in steps:
        check_restorable(edit, step, ids, at)

    withdraw_opened(edit, at)
    # What gives up a single-valued field goes before what takes it back.
    for step in sorted(steps, key=lambda step: step.restored["status"] == Status.ACTIVE):
        if step.before is None and step.memory.hold == Hold.CONSENT:
            decisions.reject(edit, step.memory, Reason.UNDONE)
        else:
            edit.change(step.memory, Change.Action.REVERTED, [Reason.UNDONE], step.restored)
    reopen_closed(edit, at)
    corrected = [
        step.memory for step in steps if step.before and step.before["text"] != step.after["text"]
    ]
    Evidence.objects.filter(memory__in=corrected, said_at=at, session=None).delete()
    edit.announce(outbox.EDIT_UNDONE, edit_id=str(edit_id))


def superseded() -> NotAllowed:
    return NotAllowed(_("It cannot be undone: something newer depends on it."), code="superseded")


def steps_of(edit: Edit, changes: Sequence[Change]) -> list[Step]:
    stored = ChangePayload.objects.filter(change__in=changes, memory__hidden_at=None)
    payloads = edit.ring.open_all(stored.order_by("change"))
    if len(payloads) < len(changes):
        raise Gone
    steps: dict[UUID, Step] = {}
    for payload in payloads:
        if payload.memory_id not in steps:
            memory = edit.memory(payload.memory_id)
            steps[memory.id] = Step(memory, payload.content["old"], {})
        steps[payload.memory_id].after = payload.content["new"]
    return list(steps.values())


def has_moved_on(step: Step) -> bool:
    """By state and not by version, so that edits can be undone one after another."""
    left = copy(step.memory).assign(dict.fromkeys(step.memory.content) | step.after)
    return left.state() != step.memory.state()


def is_relied_on(edit: Edit, ids: Collection[UUID], at: datetime) -> bool:
    """Whether a later claim has been held against one of these memories, or gave way to one."""
    disputes = edit.subject.conflicts.open().filter(Q(old__in=ids) | Q(new__in=ids))
    later = Change.objects.filter(subject_id=edit.subject.id, at__gt=at, related_id__in=ids)
    gave_way = edit.subject.memories.filter(
        id__in=later.values("memory_id"), status=Status.SUPERSEDED
    )
    return disputes.filter(created_at__gt=at).exists() or gave_way.exclude(id__in=ids).exists()


def check_restorable(edit: Edit, step: Step, ids: Collection[UUID], at: datetime) -> None:
    claim = copy(step.memory).assign(step.restored)
    if claim.status not in LIVE:
        return
    if claim.status_at(edit.now) == Status.EXPIRED:
        raise NotAllowed(_("It cannot be undone: the memory's time has run out."))
    if claim.status != Status.PENDING and is_blocked(claim, edit.standing):
        raise NotAllowed(_("It cannot be undone: its field or topic is now blocked."))
    near = neighbours(edit.ring, claim, vectors.embed(claim.text), edit.policy).nearest_first
    newer = [m for m in near if m.id not in ids and m.status in LIVE and m.updated_at > at]
    for match in find_matches(claim, newer, edit.policy):
        both_active = claim.status == match.memory.status == Status.ACTIVE
        if match.relation in REPEATS or (both_active and is_rival(claim, match)):
            raise superseded()


def withdraw_opened(edit: Edit, at: datetime) -> None:
    subject = edit.subject
    subject.conflicts.open().filter(created_at=at).update(closed_at=edit.now, resolution="undone")
    subject.proposals.open().filter(created_at=at).update(closed_at=edit.now)
    subject.questions.open().filter(created_at=at, category="").update(closed_at=edit.now)


def reopen_closed(edit: Edit, at: datetime) -> None:
    subject = edit.subject
    subject.conflicts.filter(
        closed_at=at, old__status=Status.ACTIVE, old__hidden_at=None, new__hold=Hold.CONFLICT
    ).update(closed_at=None, resolution="")
    for proposal in subject.proposals.filter(closed_at=at):
        same = {"memory": proposal.memory_id, "reason": proposal.reason, "field": proposal.field}
        if subject.proposals.open().filter(**same).exists():
            raise superseded()
    subject.proposals.filter(closed_at=at).update(closed_at=None)
    unanswered = subject.questions.filter(closed_at=at, answer="", conflict__closed_at=None)
    if unanswered.update(closed_at=None):
        subject.has_unasked_questions = True
    edit.touch()
