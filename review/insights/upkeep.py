"""Everything that the scheduler does for one project's insights."""

from profiles.models import Project
from review.insights import experiments, rollups, suggestions
from review.models import Freshness


def keep_current(project: Project, *, seconds: float = float("inf")) -> bool:
    """Returns whether more is left to do."""
    experiments.measure_due(project)
    if rollups.refresh(project, seconds=seconds):
        return True
    # Another worker may be part of the way through, and a suggestion stands for a week.
    if Freshness.objects.filter(project=project, stale_days=[], checked_at__isnull=False).exists():
        suggestions.suggest_weekly(project)
    return False
