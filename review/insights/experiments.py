"""Plan and measure holdouts. Each user counts once, however much they talk or rate."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from math import ceil, log2
from typing import NamedTuple
from uuid import UUID

from django.db.models import Max, Min, Q, TextChoices
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from profiles.holdouts import may_withhold
from profiles.models import Feedback, Holdout, Project
from profiles.recall.holdout import EVERYTHING
from review.insights.cells import MIN_USERS
from review.insights.statistics import (
    ERROR_RATE,
    Interval,
    Moments,
    difference,
    split_p_value,
    users_needed,
)
from review.models import Finding

MIN_DAYS, MAX_DAYS = 1, 180
MIN_SHARE, MAX_SHARE = 0.05, 0.5
MIN_MARGIN, MAX_MARGIN = 0.001, 0.5
# With fewer users in an arm there is no verdict.
MIN_ARM = 30
# Holdouts that ran this close before one ends share the error rate with it.
FAMILY_REACH = timedelta(days=90)
LOOK_BACK = timedelta(days=14)
FORESEEABLE_DAYS = 730
MEASURE_EVERY = timedelta(minutes=5)
LOPSIDED_BELOW = 0.001
RATINGS = (Feedback.Signal.HELPFUL, Feedback.Signal.UNHELPFUL)


class Verdict(TextChoices):
    HELPS = "helps", _("Helps")
    HARMS = "harms", _("Harms")
    NEGLIGIBLE = "negligible", _("Negligible")
    NOT_ENOUGH_DATA = "not_enough_data", _("Not enough data")
    ASSOCIATION_ONLY = "association_only", _("Association only")


class Participant(NamedTuple):
    subject_id: UUID
    # Their helpful rate, or 1 if they had the event. None for one who rated nothing.
    outcome: float | None
    measurable_at: datetime | None


def participants(
    project: Project, field: str, event_type: str, start: datetime, end: datetime
) -> list[Participant]:
    """A user enters at the first recall whose context would have held the field.

    Both arms log that, and until then they have been treated alike. Everything after it counts.
    """
    policy = project.policy
    fields = (
        [f for f in policy.fields if may_withhold(f, policy)] if field == EVERYTHING else [field]
    )
    during = Q(at__gte=start, at__lt=end, subject__isnull=False)
    eligible = project.recalls.filter(during, eligible_fields__overlap=fields)
    entered: dict[UUID, datetime] = dict(eligible.values_list("subject").annotate(Min("at")))
    if event_type:
        events = project.events.filter(during, received_at__gte=start, type=event_type)
        latest = dict(events.values_list("subject").annotate(Max("at")))
        return [
            Participant(user, float(user in latest and latest[user] >= at), at)
            for user, at in entered.items()
        ]
    # Only one arm could rate the field's own memories, so only ratings of whole replies count.
    ratings = project.feedback.filter(during, memory_id=None, signal__in=RATINGS)
    rated: dict[UUID, list[tuple[datetime, bool]]] = {user: [] for user in entered}
    for user, at, signal in ratings.values_list("subject", "at", "signal"):
        if user in entered and at >= entered[user]:
            rated[user].append((at, signal == Feedback.Signal.HELPFUL))
    return [
        Participant(user, sum(helpful for _at, helpful in own) / len(own), min(own)[0])
        if own
        else Participant(user, None, None)
        for user, own in rated.items()
    ]


def outcomes(people: Sequence[Participant]) -> Moments:
    return Moments.of([each.outcome for each in people if each.outcome is not None])


@dataclass(frozen=True)
class Plan:
    users_needed: int
    # None if that many users are not in sight.
    days_needed: int | None
    # The outcome's rate so far, over both arms.
    baseline: float


def plan(project: Project, field: str, event_type: str, share: float, margin: float) -> Plan | None:
    """What a holdout would need, going by recent traffic. None if there has been too little."""
    now = timezone.now()
    people = participants(project, field, event_type, now - LOOK_BACK, now)
    family = family_size(project, now, now) + 1
    return plan_from(people, now - LOOK_BACK, now, share, margin, family)


def plan_from(
    people: Sequence[Participant],
    start: datetime,
    end: datetime,
    share: float,
    margin: float,
    family: int,
) -> Plan | None:
    """Pools the arms, so that it gives nothing away of a running holdout's result."""
    seen, day = outcomes(people), timedelta(days=1)
    if seen.size < MIN_USERS:
        return None
    needed = users_needed(seen.padded().variance, margin, share, ERROR_RATE / family)
    needed = max(needed, ceil(MIN_ARM / share))
    arrivals = sorted(each.measurable_at for each in people if each.measurable_at)
    start = max(start, arrivals[0] - day)
    if needed <= len(arrivals):
        return Plan(needed, ceil((arrivals[needed - 1] - start) / day) or 1, seen.mean)
    # Regulars all enter early, so users are taken to keep growing as the same power of time.
    span = (end - start) / day
    by_halfway = sum(at < start + (end - start) / 2 for at in arrivals)
    power = min(log2(len(arrivals) / by_halfway), 1) if by_halfway else 1
    if len(arrivals) * (FORESEEABLE_DAYS / span) ** power < needed:
        return Plan(needed, None, seen.mean)
    return Plan(needed, ceil(span * (needed / len(arrivals)) ** (1 / power)), seen.mean)


def family_size(project: Project, start: datetime, end: datetime) -> int:
    """Stopped and repeated holdouts count too: each was a chance of a false alarm."""
    return project.holdouts.during(min(start, end - FAMILY_REACH), end).count()


def measure(holdout: Holdout) -> Finding:
    project, start, now = holdout.project, holdout.started_at, timezone.now()
    end = min(holdout.until, now)
    people = participants(project, holdout.field, holdout.event_type, start, end)
    family = max(family_size(project, start, holdout.until), 1)
    needs = plan_from(people, start, end, holdout.share, holdout.margin, family)
    return Finding(
        holdout=holdout,
        arms=arms_of(holdout, people),
        family=family,
        days_needed=needs.days_needed if needs else None,
        is_final=holdout.until <= now,
        measured_at=now,
    )


def arms_of(holdout: Holdout, people: Sequence[Participant]) -> dict[str, dict[str, float]]:
    arms: dict[str, list[Participant]] = {"given": [], "withheld": []}
    for each in people:
        arms["withheld" if holdout.holds_out(each.subject_id) else "given"].append(each)
    return {name: asdict(outcomes(arm)) | {"entered": len(arm)} for name, arm in arms.items()}


def measure_due(project: Project) -> None:
    """A final finding is never measured again, so a verdict cannot drift."""
    now = timezone.now()
    ended = Q(stopped_at__isnull=False) | Q(ends_at__lte=now)
    outdated = ended | Q(finding__measured_at__lte=now - MEASURE_EVERY)
    for holdout in project.holdouts.filter(Q(finding=None) | outdated & Q(finding__is_final=False)):
        measure(holdout).save()


def arm(finding: Finding, name: str) -> Moments:
    return Moments(*(finding.arms[name][part] for part in ("size", "mean", "variance")))


def effect_of(finding: Finding) -> Interval | None:
    """With minus without. There is none before the horizon: peeking would break the error rate."""
    given, withheld = arm(finding, "given"), arm(finding, "withheld")
    ran_its_course = finding.is_final and finding.holdout.stopped_at is None
    if not ran_its_course or min(given.size, withheld.size) < MIN_ARM:
        return None
    return difference(given, withheld, ERROR_RATE / finding.family)


def verdict_of(finding: Finding) -> Verdict:
    effect, holdout = effect_of(finding), finding.holdout
    if effect is None:
        return Verdict.NOT_ENOUGH_DATA
    if -holdout.margin < effect.low and effect.high < holdout.margin:
        return Verdict.NEGLIGIBLE
    if effect.low <= 0 <= effect.high:
        return Verdict.NOT_ENOUGH_DATA
    return Verdict.HELPS if (effect.low > 0) != holdout.fewer_is_better else Verdict.HARMS


def is_lopsided(finding: Finding) -> bool:
    """Going without can change who rates at all, and then the raters are not comparable."""
    withheld = arm(finding, "withheld").size
    total = withheld + arm(finding, "given").size
    return total >= MIN_ARM and (
        split_p_value(withheld, total, finding.holdout.share) < LOPSIDED_BELOW
    )
