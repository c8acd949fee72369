"""Sensitive values leave the server only for someone who has given a reason, and that is logged."""

from collections.abc import Iterable
from datetime import timedelta
from functools import cached_property
from typing import Any, Self
from uuid import UUID

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from privacy.models import AccessLog
from profiles.edits import Actor
from profiles.models import Change, Memory, Project, Subject
from review.access.permissions import ConsoleRequest, Permission, console_view

MASK = "••••••"
# A reveal lasts this long, and looking again within it is the same visit.
VISIT = timedelta(minutes=10)
WORDS = ("text", "value", "quote", "comment")


def staff_actor(request: ConsoleRequest) -> Actor:
    return Actor(Change.ActorKind.STAFF, str(request.user.pk))


class Veil:
    """What one member of staff, or one API key, may read just now."""

    def __init__(self, project: Project, actor: Actor) -> None:
        self._reader = {"project": project, "actor_kind": actor.kind, "actor_id": actor.id}

    @classmethod
    def of(cls, request: ConsoleRequest) -> Self:
        return cls(request.project, staff_actor(request))

    def is_lifted(self, subject_id: UUID) -> bool:
        return subject_id in self._revealed

    def covers(self, memory: Memory) -> bool:
        """Whether the memory's words, quotes and history must be masked."""
        return bool(memory.sensitivity) and not self.is_lifted(memory.subject_id)

    def mask(self, memory: Memory, *parts: Any) -> bool:
        """Where it is covered, blank the opened memory and these opened parts. Never save them."""
        if not self.covers(memory):
            return False
        for row in (memory, *parts):
            row.content = masked(row.content)
        return True

    def log_opening(self, subject_id: UUID) -> None:
        self.log([subject_id], AccessLog.Action.OPENED)

    def lift(self, subject_ids: Iterable[UUID], purpose: str) -> None:
        self.log(subject_ids, AccessLog.Action.REVEALED, purpose)

    def log(self, subject_ids: Iterable[UUID], action: str, purpose: str = "") -> None:
        wanted = set(subject_ids)
        logged = self._visits(action).filter(subject__in=wanted)
        AccessLog.objects.bulk_create(
            AccessLog(subject_id=each, action=action, purpose=purpose, **self._reader)
            for each in wanted - set(logged)
        )
        if action == AccessLog.Action.REVEALED:
            self._revealed.update(wanted)

    @cached_property
    def _revealed(self) -> set[UUID]:
        return set(self._visits(AccessLog.Action.REVEALED))

    def _visits(self, action: str) -> QuerySet[AccessLog, UUID]:
        visits = AccessLog.objects.filter(at__gt=timezone.now() - VISIT, **self._reader)
        return visits.filter(action=action).values_list("subject", flat=True)


def masked(content: dict[str, Any]) -> dict[str, Any]:
    """A row's content, or a state from a change, without its words."""
    blanks: dict[str, Any] = {"metadata": {}, "dated": None, **dict.fromkeys(WORDS, MASK)}
    return {key: blanks.get(key, value) for key, value in content.items()}


@console_view(Permission.VIEW_PEOPLE)
@require_POST
def reveal(request: ConsoleRequest, subject_id: UUID) -> HttpResponse:
    subject = get_object_or_404(Subject.objects.in_use(), project=request.project, id=subject_id)
    if (purpose := request.POST.get("purpose", "")) in AccessLog.Purpose.values:
        Veil.of(request).lift([subject.id], purpose)
    else:
        messages.error(request, _("Choose a reason to reveal sensitive details."))
    back = request.POST.get("next", "")
    if not back.startswith("/") or not url_has_allowed_host_and_scheme(back, allowed_hosts=None):
        back = reverse("console:home", args=[request.project.pk])
    return redirect(back)
