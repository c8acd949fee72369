"""When a subject's queued intakes are due, and telling a worker so."""

from datetime import timedelta
from functools import partial
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import Min
from django.db.models.functions import Coalesce
from django.utils import timezone

from profiles.dispatch import send_once
from profiles.edits import PIPELINE, Edit, editing
from profiles.errors import Busy
from profiles.models import Intake, Project, Subject, Turn
from profiles.reasons import Reason

SWEEP_SIZE = 500
# A queue that is less overdue than this is keeping up, and is not worth counting.
BEHIND_AFTER = timedelta(seconds=10)


class NothingNew(Exception):
    """Raised inside an edit, so that a replay for an erased user leaves no subject behind."""


def dropped(reason: Reason) -> dict[str, object]:
    return {"decision": "dropped", "reasons": [reason]}


def ignored(project: Project, reason: Reason, subject: Subject | None = None) -> Intake:
    return Intake.objects.create(
        project=project,
        subject=subject,
        status=Intake.Status.DONE,
        outcomes=[dropped(reason)],
        finished_at=timezone.now(),
    )


def require_room(edit: Edit) -> None:
    """Push back on a caller who sends one subject more than workers can take."""
    subject, most = edit.subject, settings.MAX_QUEUED_INTAKES
    is_behind = subject.due_at and subject.due_at < edit.now - BEHIND_AFTER
    if is_behind and subject.intakes.filter(status=Intake.Status.QUEUED)[most - 1 :].exists():
        message = f"This user has {most:,} calls waiting to be processed; send this one later."
        raise Busy(message, code="queue_full", wait=30)


def enqueue(edit: Edit, *, at_once: bool, caller_waits: bool) -> None:
    """Writes are batched: a subject's turns wait for a few more, or for a little while."""
    subject, limits = edit.subject, edit.policy.limits
    queued = Turn.objects.filter(
        intake__subject=subject, intake__status=Intake.Status.QUEUED, role=Turn.Role.USER
    )
    if at_once or (not caller_waits and queued[limits.batch_messages - 1 :].exists()):
        subject.due_at = min(edit.now, subject.due_at or edit.now)
        if not caller_waits:
            transaction.on_commit(partial(dispatch, subject.id))
    else:
        deadline = edit.now + limits.batch_wait
        subject.due_at = min(deadline, subject.due_at or deadline)
        if not caller_waits:
            edit.read_ahead()


def reschedule(edit: Edit) -> None:
    queued = edit.subject.intakes.filter(status=Intake.Status.QUEUED)
    edit.subject.due_at = queued.aggregate(due=Min(Coalesce("retry_at", "received_at")))["due"]


def retry(intake: Intake) -> None:
    """Queue a failed intake again."""
    if intake.subject_id is None:
        return
    with editing(intake.subject_id, PIPELINE) as edit:
        failed = Intake.objects.filter(id=intake.id, status=Intake.Status.FAILED)
        if failed.update(status=Intake.Status.QUEUED, attempts=0, retry_at=None, finished_at=None):
            enqueue(edit, at_once=True, caller_waits=False)


def dispatch(subject_id: UUID) -> None:
    send_once("profiles.tasks.process_intakes", subject_id)


def sweep() -> None:
    """Send what has come due, and whatever the broker lost."""
    due = Subject.objects.in_use().filter(due_at__lte=timezone.now()).order_by("due_at")
    for subject_id in due.values_list("id", flat=True)[:SWEEP_SIZE]:
        dispatch(subject_id)
