"""Drop raw material once its time is up."""

from contextlib import suppress
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from profiles.edits import SCHEDULER, editing
from profiles.errors import Gone
from profiles.keystore.models import Key
from profiles.models import Evidence, Intake, Project, StoredAnswer, Tombstone, Turn
from profiles.sealing import day_key
from profiles.vocabulary import Hold, Status

BATCH_SIZE = 200
IDEMPOTENCY_WINDOW = timedelta(hours=24)
# A review card shows this many turns on each side of its quote.
NEIGHBOURS = 2
NOT_FOR_REVIEW = [Hold.POOL, Hold.CONSENT]


def droppable_turns(project: Project) -> QuerySet[Turn]:
    """Old turns that neither an unfinished intake nor an open review needs."""
    under_review = Evidence.objects.filter(
        Q(memory__status=Status.PENDING) & ~Q(memory__hold__in=NOT_FOR_REVIEW)
        | Q(memory__conflicts_as_old__closed_at=None, memory__conflicts_as_old__isnull=False)
        | Q(memory__proposals__closed_at=None, memory__proposals__isnull=False),
        turn_id=OuterRef("id"),
    )
    quoted_nearby = Turn.objects.filter(
        Exists(under_review),
        subject=OuterRef("subject"),
        position__gte=OuterRef("position") - NEIGHBOURS,
        position__lte=OuterRef("position") + NEIGHBOURS,
    )
    cutoff = timezone.now() - project.policy.limits.raw_turn_ttl
    old = Turn.objects.filter(received_at__lte=cutoff, intake__project=project).exclude(sealed=b"")
    return old.filter(~Exists(quoted_nearby), intake__status=Intake.Status.DONE)


def drop_old_turns(after: UUID | None = None) -> UUID | None:
    """Empty one batch of subjects' old turns. Their fingerprints stay, to know a resend by."""
    due: list[tuple[UUID, Project]] = []
    for project in Project.objects.all():
        turns = droppable_turns(project).filter(subject__gt=after or UUID(int=0))
        subjects = turns.order_by("subject").values_list("subject", flat=True).distinct()
        due += [(subject_id, project) for subject_id in subjects[:BATCH_SIZE]]
    batch = sorted(due, key=lambda pair: pair[0])[:BATCH_SIZE]
    for subject_id, project in batch:
        with suppress(Gone), editing(subject_id, SCHEDULER) as edit:
            droppable_turns(project).filter(subject=subject_id).update(sealed=b"")
            # With its day's key gone, a turn is gone from the WAL and from backups too.
            kept = edit.subject.turns.exclude(sealed=b"").values_list("received_at", flat=True)
            recent = [edit.now, edit.now - IDEMPOTENCY_WINDOW]
            needed = {day_key(moment) for moment in [*kept, *recent]}
            days = Key.objects.filter(subject_id=subject_id, purpose__startswith="day:")
            days.exclude(purpose__in=needed).delete()
    return batch[-1][0] if len(batch) == BATCH_SIZE else None


def drop_expired_records(after: UUID | None = None) -> UUID | None:
    now, size = timezone.now(), BATCH_SIZE * 25
    expired: list[QuerySet[Any]] = [
        StoredAnswer.objects.filter(created_at__lte=now - IDEMPOTENCY_WINDOW),
        Tombstone.objects.filter(expires_at__lte=now),
    ]
    deleted = [rows.filter(pk__in=rows.values("pk")[:size]).delete()[0] for rows in expired]
    return UUID(int=0) if size in deleted else None
