"""Take what the host tells of a reply, and let it change what is recalled next."""

from uuid import UUID

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from profiles.edits import Actor, Edit, editing
from profiles.errors import Gone, Refusal
from profiles.gate.claims import adjusted
from profiles.models import Change, Feedback, Memory, Project, Proposal, Recall
from profiles.models.recalls import SIGNAL_WEIGHTS
from profiles.reasons import Reason
from profiles.recall import log
from profiles.recall.weighing import Signal, net_feedback
from profiles.vocabulary import Status

# The confidence that one full negative costs.
CONFIDENCE_STEP = 0.05
OPPOSITES: dict[str, str] = {
    Feedback.Signal.HELPFUL: Feedback.Signal.UNHELPFUL,
    Feedback.Signal.UNHELPFUL: Feedback.Signal.HELPFUL,
}


def give_feedback(
    project: Project, recall_id: UUID, signal: str, *, memory_id: UUID | None = None, actor: Actor
) -> Feedback:
    """A signal counts once for each recall, and a rating replaces its opposite."""
    recall = log.find(project, recall_id)
    if recall is None:
        raise Gone
    if recall.subject_id is None:
        if memory_id:
            raise not_recalled()
        with transaction.atomic():
            return keep(recall, signal, None, "")[0]
    with editing(recall.subject_id, actor) as edit:
        edit.touch()
        if memory_id is None:
            return keep(recall, signal, None, "")[0]
        stored = edit.ring.open_all(edit.subject.memories.filter(id=memory_id, hidden_at=None))
        if not stored and memory_id not in (*recall.returned_ids, *recall.injected_ids):
            raise not_recalled()
        feedback, harm = keep(recall, signal, memory_id, stored[0].field if stored else "")
        if stored and harm and stored[0].status == Status.ACTIVE:
            lower(edit, stored[0], harm)
        return feedback


def not_recalled() -> Refusal:
    message = _("That is not a memory of this recall's user.")
    return Refusal(message, field="memory_id", code="unknown_memory")


def keep(recall: Recall, signal: str, memory_id: UUID | None, field: str) -> tuple[Feedback, float]:
    """Returns the row, and by how much it adds to the complaints (or, below 0, takes one back)."""
    about = {"recall": recall, "memory_id": memory_id}
    replaced, _ = Feedback.objects.filter(**about, signal=OPPOSITES.get(signal, "")).delete()
    feedback, is_new = Feedback.objects.get_or_create(
        **about,
        signal=signal,
        defaults={
            "project_id": recall.project_id,
            "subject_id": recall.subject_id,
            "field": field,
            "at": timezone.now(),
        },
    )
    withdrawn = replaced and signal == Feedback.Signal.HELPFUL
    return feedback, -1 if withdrawn else is_new * max(-SIGNAL_WEIGHTS[signal], 0)


def lower(edit: Edit, memory: Memory, harm: float) -> None:
    """Feedback alone never takes a memory out of use: that is for a reviewer."""
    settings = edit.policy.recall
    floor = min(memory.confidence, max(settings.min_confidence, edit.policy.limits.drop_below))
    lost = -sum(amount for name, amount in memory.adjustments if name == "feedback")
    confidence = max(memory.confidence - max(CONFIDENCE_STEP * harm, -lost), floor)
    reason = Reason.NEGATIVE_FEEDBACK if harm > 0 else Reason.FEEDBACK_WITHDRAWN
    edit.change(memory, Change.Action.RATED, [reason], adjusted(memory, "feedback", confidence))

    proposals = memory.proposals.filter(reason=Reason.NEGATIVE_FEEDBACK)
    rated = edit.subject.feedback.filter(memory_id=memory.id)
    # After a reviewer has let the memory stand, it takes as many new complaints again.
    if earlier := proposals.first():
        if earlier.closed_at is None:
            return
        rated = rated.filter(at__gt=earlier.closed_at)
    signals = [Signal(*row) for row in rated.values_list("signal", "at")]
    if -net_feedback(memory, signals) >= settings.review_after_negatives:
        proposals.delete()
        Proposal.objects.create(
            project_id=memory.project_id,
            subject=edit.subject,
            memory=memory,
            reason=Reason.NEGATIVE_FEEDBACK,
            created_at=edit.now,
        )
