"""Apply the gate's decisions to stored memories."""

from collections.abc import Collection, Sequence
from copy import copy
from typing import Any

from profiles import session_state, tombstones, vectors
from profiles.candidates import Candidate
from profiles.edits import Edit
from profiles.gate.placement import is_usable_in_session, place, placed_state
from profiles.gate.terms import Decision, Match, Origin, Placement, Verdict
from profiles.judging import Embeddings, Judge
from profiles.matching import find_matches
from profiles.models import Change, Conflict, Evidence, Memory, Question
from profiles.neighbours import Neighbourhood, backed, neighbours, with_evidence
from profiles.reasons import Reason
from profiles.vocabulary import GUESSES, Hold, Relation, Status


class Writer(Judge):
    def __init__(self, edit: Edit, origin: Origin, embeddings: Embeddings | None = None) -> None:
        super().__init__(edit.standing, edit.subject.id, origin, embeddings or {})
        self.edit = edit

    def erased_since(self, claim: Memory) -> bool:
        forgot_at = self.edit.subject.forgot_at
        if not forgot_at or claim.said_at > forgot_at:
            return False
        return tombstones.erased_since(self.edit.subject, claim)

    def with_evidence(self, matches: list[Match]) -> list[Match]:
        return with_evidence(self.edit.ring, matches)

    def neighbourhood(self, claim: Memory) -> Neighbourhood:
        return current_neighbours(self.edit, claim, self.vector(claim))

    def apply(self, candidate: Candidate, decision: Decision) -> None:
        edit, memory, placement = self.edit, decision.memory, decision.placement
        if decision.verdict == Verdict.DELETED:
            return edit.discard(decision.affected, Reason.DELETED_BY_RULE)
        if decision.verdict == Verdict.SESSION:
            return session_state.remember(edit, decision.claim, decision.affected)
        if decision.target:
            refined = decision.verdict == Verdict.REFINED
            action = Change.Action.REFINED if refined else Change.Action.REPEATED
            settle(edit, memory, placement, action, decision.reasons, decision.changes)
        else:
            assert placement is not None
            related = make_way(edit, memory, placement)
            memory.assign(placed_state(memory, placement, edit.standing))
            edit.add(memory, self.vector(memory), decision.reasons, related)
            follow_up(edit, memory, placement)
        add_evidence(edit, memory, candidate.quote, decision.claim.source, self.origin)
        if is_usable_in_session(memory):
            session_state.remember(edit, decision.claim, [memory], session_state.HELD)
        return None


def current_neighbours(edit: Edit, claim: Memory, vector: vectors.Vector) -> Neighbourhood:
    """Overdue ones are expired on the way, so that none holds on to a single-valued field."""
    near = neighbours(edit.ring, claim, vector, edit.policy)
    overdue = [m for m in near.nearest_first if m.status_at(edit.now) != m.status]
    for memory in overdue:
        expire(edit, memory)
    return Neighbourhood([m for m in near.nearest_first if m not in overdue], near.live_count)


def expire(edit: Edit, memory: Memory) -> None:
    """Time never approves anything. What lacked consent, or lay dormant, is deleted outright."""
    if memory.hold == Hold.CONSENT or memory.status == Status.DORMANT:
        edit.discard([memory], Reason.TIME_UP)
        return
    was_active = memory.status == Status.ACTIVE
    edit.change(memory, Change.Action.EXPIRED, [Reason.TIME_UP], {"status": Status.EXPIRED})
    if was_active and edit.policy.spec(memory.field).ask_on_expiry:
        edit.ask(Question.Kind.GOAL, memory=memory)


def readmit(
    edit: Edit,
    memory: Memory,
    action: Change.Action,
    reason: Reason,
    changes: dict[str, Any] | None = None,
    lifted: Collection[Hold] = (),
) -> Memory:
    """Put a stored memory, as changed, through the gate again with some holds lifted."""
    changes = changes or {}
    claim = copy(memory).assign(changes)
    # As a newcomer, so that it meets whatever has taken its place.
    claim.status = Status.PENDING
    near = current_neighbours(edit, claim, vectors.embed(claim.text))
    placement = place(
        claim,
        find_matches(claim, near.nearest_first, edit.policy),
        edit.standing,
        sightings=len(backed(edit.ring, Match(claim, Relation.SAME)).sessions),
        lifted=lifted,
    )
    settle(edit, memory, placement, action, [reason, *placement.reasons], changes)
    return memory


def settle(
    edit: Edit,
    memory: Memory,
    placement: Placement | None,
    action: Change.Action,
    reasons: Sequence[Reason],
    changes: dict[str, Any],
) -> None:
    if placement is None:
        edit.change(memory, action, reasons, changes)
        return
    related = make_way(edit, memory, placement)
    placed = placed_state(copy(memory).assign(changes), placement, edit.standing)
    edit.change(memory, action, reasons, changes | placed, related)
    follow_up(edit, memory, placement)


def make_way(edit: Edit, memory: Memory, placement: Placement) -> Memory | None:
    """Supersede what the memory replaces. Returns the one that its history should point to."""
    for old in placement.supersedes:
        reason = Reason.COUNTER_EVIDENCE if old.hold == Hold.POOL else Reason.NEWER
        edit.change(old, Change.Action.SUPERSEDED, [reason], {"status": Status.SUPERSEDED}, memory)
    return next(iter(placement.supersedes), placement.superseded_by)


def follow_up(edit: Edit, memory: Memory, placement: Placement) -> None:
    """Open the conflicts, and raise the questions, that a placement calls for."""
    for old, reason in placement.conflicts:
        conflict, is_new = Conflict.objects.get_or_create(
            old=old,
            new=memory,
            closed_at=None,
            defaults={
                "project": edit.subject.project,
                "subject": edit.subject,
                "reason": reason,
                "created_at": edit.now,
            },
        )
        if is_new:
            edit.ask(Question.Kind.CONFLICT, conflict=conflict)
    if placement.hold == Hold.CONFIRMATION:
        edit.ask(Question.Kind.CONFIRMATION, memory=memory)
    if placement.hold == Hold.CONSENT and memory.source not in GUESSES:
        category = {"kind": Question.Kind.CONSENT, "category": memory.sensitivity}
        if not edit.subject.questions.filter(**category).exists():
            edit.ask(Question.Kind.CONSENT, category=memory.sensitivity)


def add_evidence(edit: Edit, memory: Memory, quote: str, source: str, origin: Origin) -> None:
    evidence = Evidence(
        subject=edit.subject,
        memory=memory,
        source=source,
        speaker=origin.speaker,
        session=origin.session,
        turn_id=origin.turn_id,
        extractor=origin.extractor,
        said_at=origin.said_at,
    )
    edit.ring.seal(evidence, {"quote": quote}).save(force_insert=True)
