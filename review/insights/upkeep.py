"""Everything that the scheduler does for one project's insights."""

import time

from profiles.dispatch import redis_client
from profiles.models import Project
from review.insights import experiments, rollups, suggestions
from review.models import Freshness

# A project whose days take longer than this to count then rests, for so many times as long.
SLOW_SECONDS = 1.5
REST = 20


def take_turn(project: Project, *, seconds: float) -> bool:
    """`keep_current`, but a busy project's counting never takes much of the database's time."""
    resting, started = f"insights-resting:{project.id}", time.monotonic()
    if redis_client().exists(resting):
        return False
    unfinished = keep_current(project, seconds=seconds)
    if not unfinished and (taken := time.monotonic() - started) > SLOW_SECONDS:
        redis_client().set(resting, 1, ex=round(taken * REST))
    return unfinished


def keep_current(project: Project, *, seconds: float = float("inf")) -> bool:
    """Returns whether more is left to do."""
    experiments.measure_due(project)
    if rollups.refresh(project, seconds=seconds):
        return True
    # Another worker may be part of the way through, and a suggestion stands for a week.
    if Freshness.objects.filter(project=project, stale_days=[], checked_at__isnull=False).exists():
        suggestions.suggest_weekly(project)
    return False
