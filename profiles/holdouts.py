"""Start and stop holdouts, and tell recall what they keep from a user."""

from datetime import timedelta
from functools import lru_cache
from uuid import UUID

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from profiles.errors import NotAllowed, Refusal
from profiles.models import Holdout, Project
from profiles.policy.schema import Policy
from profiles.recall.holdout import EVERYTHING, is_hard_limit


def withheld_fields(project: Project, subject_id: UUID) -> list[str]:
    """Recall's hook. It makes one query in each process after a start or a stop, and no other."""
    if not project.holdout_version:
        return []
    return [
        holdout.field
        for holdout in running_as_of(project.id, project.holdout_version)
        if holdout.is_running and holdout.holds_out(subject_id)
    ]


@lru_cache(maxsize=256)
def running_as_of(project_id: UUID, version: int) -> tuple[Holdout, ...]:
    return tuple(Holdout.objects.running().filter(project=project_id))


def may_withhold(field: str, policy: Policy) -> bool:
    return field == EVERYTHING or (field in policy.fields and not is_hard_limit(field, policy))


def check_field(field: str, policy: Policy) -> None:
    if field != EVERYTHING and field not in policy.fields:
        raise Refusal(_("The policy has no such field."), field="field", code="unknown_field")
    if not may_withhold(field, policy):
        message = _("Allergies, standing instructions and other hard limits are never withheld.")
        raise Refusal(message, field="field", code="hard_limit")


@transaction.atomic
def start(
    project: Project,
    field: str,
    *,
    days: int,
    share: float,
    margin: float,
    event_type: str = "",
    fewer_is_better: bool = False,
    by: str = "",
) -> Holdout:
    check_field(field, project.policy)
    next_version(project)
    if project.holdouts.running().filter(field=field).exists():
        raise NotAllowed(_("A holdout of this is already running."), field="field")
    now = timezone.now()
    return Holdout.objects.create(
        project=project,
        field=field,
        share=share,
        margin=margin,
        event_type=event_type,
        fewer_is_better=fewer_is_better and bool(event_type),
        started_by=by,
        started_at=now,
        ends_at=now + timedelta(days=days),
    )


@transaction.atomic
def stop(holdout: Holdout) -> None:
    next_version(holdout.project)
    if not Holdout.objects.running().filter(id=holdout.id).update(stopped_at=timezone.now()):
        raise NotAllowed(_("This holdout has already ended."))
    holdout.refresh_from_db()


def next_version(project: Project) -> None:
    """Also takes the project's lock, so that two starts cannot both find none running."""
    locked = Project.objects.select_for_update(no_key=True).get(id=project.id)
    project.holdout_version = locked.holdout_version + 1
    project.save(update_fields=["holdout_version"])
