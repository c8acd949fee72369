"""Celery's entry points. Each takes ids only, and can run twice."""

from collections.abc import Callable
from uuid import UUID

from celery import shared_task

from profiles import lifecycle, outbox, previews, reembedding, reevaluation, retention
from profiles.dispatch import arrived, send
from profiles.extraction.local import local_extractor
from profiles.intake import processing, queue, reconciliation
from profiles.models import Project

# Each does one batch after a cursor, and returns the next cursor if there is more to do.
SWEEPS: dict[str, Callable[[UUID | None], UUID | None]] = {
    "expire_overdue": lifecycle.expire_overdue,
    "release_cooled": lifecycle.release_cooled,
    "reembed": reembedding.reembed,
    "decay": lifecycle.decay,
    "drop_old_turns": retention.drop_old_turns,
    "drop_expired_records": retention.drop_expired_records,
}


# A batch that hangs is killed, and then counts as a crash.
@shared_task(time_limit=1800)
def process_intakes(subject_id: str) -> None:
    arrived(process_intakes.name, subject_id)
    # The rest goes to the back of the queue, so that one long import holds nobody up.
    if processing.work_on(UUID(subject_id)):
        queue.dispatch(UUID(subject_id))


@shared_task(time_limit=1800)
def read_ahead(subject_id: str) -> None:
    arrived(read_ahead.name, subject_id)
    previews.read_ahead(UUID(subject_id))


@shared_task
def sweep_intakes() -> None:
    queue.sweep()


@shared_task
def deliver_outbox() -> None:
    if outbox.deliver_batch():
        send("profiles.tasks.deliver_outbox")


@shared_task
def sweep(name: str, after: str | None = None) -> None:
    if cursor := SWEEPS[name](UUID(after) if after else None):
        send("profiles.tasks.sweep", name, cursor)


@shared_task
def reembed_subject(subject_id: str) -> None:
    if reembedding.reembed_subject(UUID(subject_id)) == reembedding.BATCH_SIZE:
        send("profiles.tasks.reembed_subject", subject_id)


@shared_task
def reevaluate(project_id: str, after: str | None = None) -> None:
    if cursor := reevaluation.reevaluate(UUID(project_id), UUID(after) if after else None):
        send("profiles.tasks.reevaluate", project_id, cursor)


@shared_task
def reevaluate_changed() -> None:
    """Start a re-evaluation wherever the policy or the extractor is newer than the last one."""
    for project in Project.objects.all():
        basis = f"{project.policy_version}:{local_extractor().version}"
        if project.evaluated_under == basis:
            continue
        is_new = not project.evaluated_under and project.policy_version == 1
        if is_new or send("profiles.tasks.reevaluate", project.id):
            Project.objects.filter(id=project.id).update(evaluated_under=basis)


@shared_task
def reconcile_events() -> None:
    for project in Project.objects.all():
        reconciliation.reconcile(project)
