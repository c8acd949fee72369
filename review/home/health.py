"""Whether the processes behind the pages are doing their work."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import redis
from django.db.models import Count, Min
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from profiles import heartbeats
from profiles.models import Intake, Project, Subject
from review.changes import verifying

NAMES = {
    "default": _("Worker"),
    "erasure": _("Erasure worker"),
    heartbeats.SCHEDULER: _("Scheduler"),
}
BEHIND_AFTER = timedelta(minutes=5)


@dataclass(frozen=True)
class Health:
    # Empty while Redis is down.
    pulses: list[tuple[StrOrPromise, heartbeats.Pulse]]
    queued: int
    oldest_queued_at: datetime | None
    is_behind: bool
    chain: verifying.Check | None

    @property
    def is_running(self) -> bool:
        return bool(self.pulses) and all(pulse.is_alive for _name, pulse in self.pulses)


def health_of(project: Project) -> Health:
    try:
        pulses = [(NAMES.get(pulse.name, pulse.name), pulse) for pulse in heartbeats.pulses()]
        chain = verifying.latest()
    except redis.RedisError:
        pulses, chain = [], None
    queued = project.intakes.filter(status=Intake.Status.QUEUED, subject__erased_at=None)
    totals = queued.aggregate(count=Count("id"), oldest=Min("received_at"))
    # By when they are due, as one that waits to be tried again is not the worker's fault.
    late = Subject.objects.in_use().filter(
        project=project, due_at__lt=timezone.now() - BEHIND_AFTER
    )
    return Health(pulses, totals["count"], totals["oldest"], late.exists(), chain)
