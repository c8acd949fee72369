"""The intakes that were given up on, and queueing them again."""

from contextlib import suppress
from uuid import UUID

from django.db.models import Count, QuerySet
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from profiles.errors import Gone
from profiles.extraction.llm_client import Failure
from profiles.intake import queue
from profiles.intake.crashes import WORKER_DIED
from profiles.models import Intake, Project

BATCH_SIZE = 50
CAUSES = dict(Failure.choices) | {
    "internal_error": _("Memsteward met an error; see its log."),
    WORKER_DIED: _("The worker died each time it read this."),
}


def failed(project_id: UUID) -> QuerySet[Intake]:
    given_up = Intake.objects.filter(project=project_id, status=Intake.Status.FAILED)
    return given_up.filter(subject__erased_at=None)


def causes(project: Project) -> list[tuple[StrOrPromise, int]]:
    counts = failed(project.id).values_list("error").annotate(n=Count("id")).order_by("-n", "error")
    return [(CAUSES.get(code, code), count) for code, count in counts]


def newest(project: Project, limit: int) -> list[tuple[Intake, StrOrPromise]]:
    intakes = failed(project.id).order_by("-finished_at")[:limit]
    return [(intake, CAUSES.get(intake.error, intake.error)) for intake in intakes]


def retry_batch(project_id: UUID, after: UUID | None = None) -> UUID | None:
    """Returns where to go on from. One that fails again meanwhile is left for the next time."""
    rest = failed(project_id).filter(id__gt=after or UUID(int=0)).order_by("id")
    batch = list(rest[:BATCH_SIZE])
    for intake in batch:
        with suppress(Gone):
            queue.retry(intake)
    return batch[-1].id if len(batch) == BATCH_SIZE else None
