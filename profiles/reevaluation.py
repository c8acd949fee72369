"""Read old evidence again under today's policy and extractor. It only ever proposes."""

from uuid import UUID

from django.utils.translation import gettext as _

from profiles.candidates import AVOID_FIELD, NOTE_FIELD
from profiles.edits import Edit
from profiles.errors import NotAllowed
from profiles.extraction.interface import Utterance
from profiles.extraction.local import local_extractor
from profiles.gate.decision import REFUSED_FLAGS, is_blocked
from profiles.gate.placement import is_pooled
from profiles.gate.terms import Standing
from profiles.lifecycle import batch_after, cursor_of, for_each
from profiles.models import Evidence, Memory, Proposal
from profiles.policy.values import typed_value
from profiles.reasons import Reason
from profiles.vocabulary import Lifetime, Source, Status, normalised

# A quote alone may lack the question that it answered, so only a sure misreading counts.
SURE = 0.8


def reevaluate(project_id: UUID, after: UUID | None = None) -> UUID | None:
    """One batch of a project's active memories. What the user confirmed is left alone."""
    active = Memory.objects.visible().filter(project_id=project_id, status=Status.ACTIVE)
    batch = batch_after(active.exclude(source=Source.CONFIRMED), after)
    for_each(batch, propose)
    return cursor_of(batch)


def propose(edit: Edit, memory: Memory) -> None:
    finding = policy_finding(memory, edit.standing) or extractor_finding(edit, memory)
    if finding is None or memory.status != Status.ACTIVE:
        return
    reason, field = finding
    # One proposal for each finding, so that a dismissed one does not come back.
    Proposal.objects.get_or_create(
        memory=memory,
        reason=reason,
        field=field,
        defaults={"project_id": memory.project_id, "subject": edit.subject, "created_at": edit.now},
    )


def policy_finding(memory: Memory, standing: Standing) -> tuple[Reason, str] | None:
    policy = standing.policy
    spec = policy.spec(memory.field)
    if is_blocked(memory, standing):
        return Reason.BLOCKED, ""
    if memory.field not in policy.fields:
        return Reason.UNKNOWN_FIELD, NOTE_FIELD
    if memory.source not in spec.allowed_sources:
        return Reason.SOURCE_NOT_ALLOWED, ""
    if typed_value(spec, memory.value) is None:
        return Reason.INVALID_VALUE, NOTE_FIELD
    if spec.sensitivity and spec.sensitivity not in standing.consents:
        return Reason.NEEDS_CONSENT, ""
    threshold = policy.threshold(memory.field, policy.rule(memory.rule_id))
    if memory.confidence < threshold and not is_pooled(memory, policy) and not memory.cleared:
        return Reason.BELOW_THRESHOLD, ""
    return None


def extractor_finding(edit: Edit, memory: Memory) -> tuple[Reason, str] | None:
    extractor = local_extractor()
    if not memory.extractor or memory.field == AVOID_FIELD:
        return None
    quotes = edit.ring.open_all(Evidence.objects.filter(memory=memory).exclude(extractor=""))
    found = extractor.extract([Utterance(each.quote) for each in quotes[-3:]], edit.policy)
    readings = [
        candidate
        for candidates in found
        for candidate in candidates
        if candidate.confidence >= SURE and normalised(candidate.value) in normalised(memory.text)
    ]
    if not readings or any(c.field == memory.field and not c.flags for c in readings):
        return None
    for flag, reason in REFUSED_FLAGS.items():
        if flag in readings[0].flags:
            return reason, ""
    lasting = edit.policy.spec(readings[0].field).lifetime != Lifetime.SESSION
    moved = lasting and readings[0].field != memory.field
    return (Reason.REEVALUATED, readings[0].field) if moved else None


def close(edit: Edit, proposal: Proposal) -> None:
    if not Proposal.objects.filter(id=proposal.id, closed_at=None).update(closed_at=edit.now):
        raise NotAllowed(_("This proposal has already been decided."))
