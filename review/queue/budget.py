"""Keep the day's work within what the reviewers can do, and leave the rest to the user."""

from contextlib import suppress

from django.db.models import Exists, OuterRef
from django.utils import timezone

from profiles.edits import SCHEDULER, editing
from profiles.errors import Gone
from profiles.models import Project, Question
from profiles.vocabulary import Hold, Source
from review.models import Harm, Kind
from review.queue.lanes import Filters, Stage, lanes

USERS_PER_SWEEP = 500


def decided_today(project: Project) -> int:
    """By reviewers, one card at a time, since midnight UTC."""
    midnight = timezone.now().replace(hour=0, minute=0, second=0, microsecond=0)
    today = project.rulings.standing().filter(at__gte=midnight)
    return today.filter(batch=None, reviewer__isnull=False).count()


def is_spent(project: Project) -> bool:
    budget = project.policy.review.daily_budget
    return budget is not None and decided_today(project) >= budget


def hand_over(project: Project) -> bool:
    """Ask users about the doubts that the budget never reached. Returns whether more remain.

    Nobody gets a second question while one is open, or the same question twice.
    """
    policy = project.policy
    left = Filters(stage=Stage.WITH_USER, kind=Kind.CANDIDATE, harm=Harm.LOW)
    lapsed = next((lane for lane in lanes(project, left) if lane.stage == Stage.WITH_USER), None)
    if lapsed is None:
        return False
    askable = lapsed.rows.filter(
        ~Exists(Question.objects.open().filter(subject=OuterRef("subject"))),
        ~Exists(Question.objects.filter(memory=OuterRef("id"))),
        field__in=[
            f for f, spec in policy.fields.items() if Source.CONFIRMED in spec.allowed_sources
        ],
    )
    surest = askable.order_by("subject", "-confidence").distinct("subject")
    batch = list(surest.values_list("subject", "id")[:USERS_PER_SWEEP])
    for subject_id, memory_id in batch:
        with suppress(Gone), editing(subject_id, SCHEDULER) as edit:
            if edit.subject.memories.pending().filter(id=memory_id, hold=Hold.DOUBT).exists():
                edit.ask(Question.Kind.CONFIRMATION, memory_id=memory_id)
    return len(batch) == USERS_PER_SWEEP
