"""Suggest thresholds and a recall cut-off each week. Only an admin's action applies them."""

from collections.abc import Iterator
from datetime import timedelta
from typing import TypedDict
from uuid import UUID

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from profiles.errors import Gone, NotAllowed
from profiles.models import PolicyVersion, Project
from profiles.policy.editing import with_number
from profiles.policy.schema import Policy
from profiles.projects import publish_policy
from review.insights.cells import Cells, Scope, together
from review.insights.facts import BANDS, Metric
from review.insights.reports.learning import Bands, bands_of, curve_of, middle
from review.insights.statistics import Interval, wilson
from review.models import Suggestion

EVIDENCE_DAYS = 56
# A candidate should be accepted unseen only where nine in ten like it are right.
TARGET = 0.9
THRESHOLD_STEP = 0.1
HIGHEST_THRESHOLD = 0.99
MIN_FIELD_VERDICTS = 100
# Memories just above the cut-off move it up if surely worse than this, and down if surely better.
POOR, GOOD = 0.5, 0.8
DEFAULT_THRESHOLD, CUT_OFF = "limits.confidence_threshold", "recall.min_relevance"


class Advice(TypedDict):
    setting: str
    # Empty unless the setting is one field's own.
    field: str
    current: float
    proposed: float
    # How many verdicts or ratings it rests on, and the rate at the current value.
    evidence: int
    rate: float
    low: float
    high: float


def advise(
    setting: str, field: str, current: float, proposed: float, evidence: int, rate: Interval
) -> Advice:
    return Advice(
        setting=setting,
        field=field,
        current=current,
        proposed=round(proposed, 2),
        evidence=evidence,
        rate=rate.estimate,
        low=rate.low,
        high=rate.high,
    )


def suggest_weekly(project: Project) -> None:
    today = timezone.now().date()
    monday = today - timedelta(days=today.weekday())
    if project.suggestions.filter(week=monday).exists():
        return
    scope = Scope.of(project, today - timedelta(days=EVIDENCE_DAYS), today)
    cells, policy = scope.cells(Metric.JUDGED, Metric.SCORED), project.policy
    changes = [*thresholds(cells, policy), *cut_off(bands_of(cells, Metric.SCORED), policy)]
    project.suggestions.get_or_create(week=monday, defaults={"changes": changes})


def thresholds(cells: Cells, policy: Policy) -> Iterator[Advice]:
    """A field gets a threshold of its own where its verdicts speak against the new default."""
    default = policy.limits.confidence_threshold
    if found := better_threshold(bands_of(cells, Metric.JUDGED), default, policy):
        yield advise(DEFAULT_THRESHOLD, "", default, *found)
    for field, spec in policy.fields.items():
        judged, current = bands_of(cells, Metric.JUDGED, field), policy.threshold(field)
        inherits = found and spec.confidence_threshold is None
        if together(judged.values()).count < MIN_FIELD_VERDICTS:
            continue
        if own := better_threshold(judged, found[0] if found and inherits else current, policy):
            yield advise(f"profile_schema.{field}.confidence_threshold", field, current, *own)


def better_threshold(
    judged: Bands, current: float, policy: Policy
) -> tuple[float, int, Interval] | None:
    """It moves only when the whole interval says so, and never below what has been judged."""
    curve = curve_of(judged)
    if curve is None:
        return None

    def is_safe(threshold: float) -> bool:
        # The curve is smooth, so the verdicts on what would be let through must agree with it.
        freed = together(c for band, c in judged.items() if threshold <= middle(band) < current)
        return curve.at(threshold).low >= TARGET and freed.amount >= TARGET * freed.count > 0

    now = curve.at(min(max(current, 0.01), HIGHEST_THRESHOLD))
    steps = [*(edge / BANDS for edge in range(1, BANDS)), HIGHEST_THRESHOLD]
    floor = max(min(judged) / BANDS, policy.limits.drop_below)
    near = [step for step in steps if abs(step - current) <= THRESHOLD_STEP + 1e-9]
    proposed = None
    if now.high < TARGET and (above := [step for step in near if step > current]):
        proposed = next((step for step in above if curve.at(step).estimate >= TARGET), above[-1])
    elif now.low >= TARGET:
        below = [step for step in near if floor <= step < current]
        proposed = next((step for step in below if is_safe(step)), None)
    return (proposed, together(judged.values()).count, now) if proposed else None


def cut_off(scored: Bands, policy: Policy) -> Iterator[Advice]:
    """Nothing under the cut-off is ever rated, so it moves by one band a week."""
    current = policy.recall.min_relevance
    band = round(current * BANDS)
    lowest = scored.get(band)
    if lowest is None or not lowest.is_shown:
        return
    helpful = wilson(lowest.amount, lowest.count)
    if helpful.high < POOR:
        yield advise(CUT_OFF, "", current, (band + 1) / BANDS, lowest.count, helpful)
    elif helpful.low > GOOD and band > 1:
        yield advise(CUT_OFF, "", current, (band - 1) / BANDS, lowest.count, helpful)


def value_in(policy: Policy, advice: Advice) -> float:
    if advice["setting"] == CUT_OFF:
        return policy.recall.min_relevance
    return policy.threshold(advice["field"])


def is_overtaken(suggestion: Suggestion, policy: Policy) -> bool:
    return any(
        value_in(policy, advice) != advice["current"] or advice["field"] not in ("", *policy.fields)
        for advice in suggestion.changes
    )


@transaction.atomic
def apply(project: Project, suggestion_id: UUID, *, author: str) -> PolicyVersion:
    suggestion = project.suggestions.select_for_update().filter(id=suggestion_id).first()
    if suggestion is None:
        raise Gone
    if suggestion.applied_version or not suggestion.changes:
        raise NotAllowed(_("This suggestion has nothing left to apply."))
    if is_overtaken(suggestion, project.policy):
        raise NotAllowed(_("These settings have been changed since this suggestion was made."))
    source = project.policy_versions.get(number=project.policy_version).source
    for advice in suggestion.changes:
        source = with_number(source, advice["setting"].split("."), advice["proposed"])
    version = publish_policy(
        project, source, author=author, expected_version=project.policy_version
    )
    suggestion.applied_version = version.number
    suggestion.save(update_fields=["applied_version"])
    return version
