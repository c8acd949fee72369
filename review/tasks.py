"""Celery's entry points. Each takes ids only, and can run twice."""

from uuid import UUID

from celery import shared_task

from profiles.dispatch import send
from profiles.models import Project
from review.insights import upkeep
from review.models import Batch
from review.quality import sampling
from review.queue import batches, budget, leases


@shared_task
def advance_batch(batch_id: str) -> None:
    batches.advance(UUID(batch_id))


@shared_task
def resume_batches() -> None:
    """In case the broker lost a batch's next step."""
    for batch in Batch.objects.filter(state__in=batches.UNDER_WAY):
        batches.advance(batch.id)


@shared_task
def tend_queue() -> None:
    leases.clear_lapsed()
    batches.drop_old_previews()
    for project in Project.objects.all():
        sampling.draw_daily(project)
        hand_over_doubts(str(project.id))


@shared_task
def hand_over_doubts(project_id: str) -> None:
    project = Project.objects.filter(id=project_id).first()
    if project and budget.hand_over(project):
        send("review.tasks.hand_over_doubts", project_id)


@shared_task
def refresh_insights() -> None:
    """A project with a long backlog of days goes to the back of the queue after a few seconds."""
    unfinished = [upkeep.take_turn(project, seconds=3) for project in Project.objects.all()]
    if any(unfinished):
        send("review.tasks.refresh_insights")
