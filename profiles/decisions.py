"""What people decide about stored memories. Each takes an Edit, and memories opened through it."""

from dataclasses import replace
from typing import Any, cast

from django.utils.translation import gettext as _

from profiles.candidates import NOTE_FIELD, Candidate
from profiles.edits import Edit
from profiles.errors import NotAllowed, Refusal
from profiles.gate.claims import adjusted, as_claim
from profiles.gate.decision import refusal
from profiles.gate.placement import is_pooled
from profiles.gate.terms import Origin
from profiles.models import Change, Memory
from profiles.policy.schema import Policy
from profiles.policy.values import typed_value
from profiles.reasons import Reason
from profiles.screen import screen
from profiles.statements import Statement, candidates_of, refuse_secrets, refused
from profiles.vocabulary import (
    ADMITTED,
    HAN,
    LIVE,
    Hold,
    Language,
    Lifetime,
    Polarity,
    Source,
    Status,
)
from profiles.writes import add_evidence, readmit

REVIEWER_LIFTS = (Hold.DOUBT, Hold.POOL, Hold.PRIVILEGE)
USER_LIFTS = (Hold.DOUBT, Hold.POOL, Hold.COOLDOWN, Hold.CONFLICT)


def approve(
    edit: Edit, memory: Memory, changes: dict[str, Any] | None = None, *, overrule: bool = False
) -> Memory:
    """Admit a pending memory and keep its source. `overrule` lets it win its conflicts."""
    if memory.status_at(edit.now) != Status.PENDING:
        raise NotAllowed(_("This memory is no longer waiting for a decision."))
    if memory.hold == Hold.CONSENT:
        raise NotAllowed(_("Only the user can consent to a sensitive memory."))
    if memory.hold == Hold.CONFIRMATION:
        raise NotAllowed(_("Only the user can confirm a high-impact memory."))
    policy = edit.policy
    pooled = is_pooled(memory, policy)
    trusted = policy.limits.promoted_confidence if pooled else policy.threshold(memory.field)
    state = (changes or {}) | adjusted(memory, "approved", max(memory.confidence, trusted))
    state["cleared"] = list(REVIEWER_LIFTS)
    lifted = [Hold.COOLDOWN, Hold.CONFLICT] if overrule else [Hold.COOLDOWN]
    return readmit(edit, memory, Change.Action.APPROVED, Reason.REVIEWER_APPROVED, state, lifted)


def reject(edit: Edit, memory: Memory, *reasons: str) -> Memory:
    """The rejected row stays, so that the same evidence cannot bring the claim back."""
    if memory.status not in LIVE:
        raise NotAllowed(_("This memory is no longer in use."))
    if memory.hold == Hold.CONSENT:
        edit.discard([memory], reasons[0])
        return memory.assign({"status": Status.REJECTED, "hold": ""})
    state = {"status": Status.REJECTED, "expires_at": None}
    edit.change(memory, Change.Action.REJECTED, reasons, state)
    return memory


def confirm(edit: Edit, memory: Memory, changes: dict[str, Any] | None = None) -> Memory:
    """The user's own word that the memory, as changed, holds now."""
    spec = edit.policy.spec(memory.field)
    if Source.CONFIRMED not in spec.allowed_sources:
        raise NotAllowed(_("This comes from the business's own records, and is changed there."))
    state: dict[str, Any] = {
        "source": Source.CONFIRMED,
        "said_at": edit.now,
        "confirmed_at": edit.now,
    }
    if memory.valid_until and memory.valid_until <= edit.now:
        state["valid_until"] = edit.now + (spec.ttl or edit.policy.limits.temporary_ttl)
    state |= adjusted(memory, "confirmed", 1) | (changes or {})
    action, reason = (
        (Change.Action.CORRECTED, Reason.CORRECTED)
        if changes
        else (Change.Action.CONFIRMED, Reason.USER_CONFIRMED)
    )
    readmit(edit, memory, action, reason, state, USER_LIFTS)
    add_evidence(edit, memory, memory.text, Source.CONFIRMED, Origin(said_at=edit.now))
    memory.proposals.open().update(closed_at=edit.now)
    return memory


def correct(edit: Edit, memory: Memory, changes: dict[str, Any]) -> Memory:
    """Change a memory for the host or for staff. It keeps its source, and any hold."""
    if memory.status_at(edit.now) not in LIVE:
        raise NotAllowed(_("This memory is no longer in use."))
    refuse_secrets(changes.get("metadata"))
    if not changes.keys() - {"metadata", "visible_to"}:
        edit.change(memory, Change.Action.CORRECTED, [Reason.CORRECTED], changes)
        return memory
    lifted = () if memory.status == Status.PENDING else (*ADMITTED, Hold.CONFLICT)
    if "text" in changes:
        changes = changes | {"said_at": edit.now}
    readmit(edit, memory, Change.Action.CORRECTED, Reason.CORRECTED, changes, lifted)
    if "text" in changes:
        origin = Origin(said_at=edit.now, speaker=edit.actor.kind)
        add_evidence(edit, memory, memory.text, memory.source, origin)
    return memory


def rewording(
    edit: Edit,
    memory: Memory,
    *,
    text: str = "",
    value: str = "",
    field: str = "",
    polarity: str = "",
) -> dict[str, Any]:
    """The screened changes for a new sentence, value or field, to give to the functions above."""
    policy = edit.policy
    if text and not value and not field:
        # An edit inside the template's own words is a new value, and needs no reading.
        language = cast("Language", memory.language)
        value = policy.spec(memory.field).value_in(text, memory.polarity, language)
    statement = Statement(text=text, source=Source(memory.source))
    if value or not text:
        statement = replace(
            statement,
            text=text if text or value or polarity else memory.text,
            language=None if HAN.search(value) else cast("Language", memory.language),
            field=field or memory.field,
            value=value or memory.value,
            polarity=Polarity(polarity or memory.polarity),
        )
    (candidate,) = candidates_of([statement], policy)
    if not statement.field:
        candidate = replace(candidate, field=field or field_after(memory, candidate, policy))
    origin = Origin(said_at=edit.now)
    candidate, rule = list(screen(candidate, origin, edit.standing))[-1]
    claim = as_claim(candidate, origin, rule, policy, edit.subject.id)
    standing = replace(edit.standing, learning_paused=False)
    if claim.lifetime == Lifetime.SESSION:
        raise Refusal(_("That field holds session state, not memories."), field="field")
    if (reason := refusal(candidate, claim, origin, standing)) and reason != Reason.TOO_UNSURE:
        raise refused(reason, candidate, policy)
    keys = ["text", "value", "dated", "field", "exclusive", "polarity", "language", "sensitivity"]
    changes = {key: claim.state()[key] for key in keys}
    # Its history and its quotes still hold the old words.
    changes["sensitivity"] = claim.sensitivity or memory.sensitivity
    if claim.hold == Hold.PRIVILEGE:
        changes |= {"hold": Hold.PRIVILEGE, "cleared": []}
    return changes


def field_after(memory: Memory, candidate: Candidate, policy: Policy) -> str:
    """A new sentence stays in its memory's field, unless it plainly belongs to another."""
    fits = memory.field in policy.fields and typed_value(policy.spec(memory.field), candidate.value)
    return memory.field if candidate.field == NOTE_FIELD and fits else candidate.field
