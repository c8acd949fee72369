"""Keep the tallies current. A day that has changed is counted again whole, so runs can repeat."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta
from typing import Any

from django.db import connection, transaction
from django.db.models import F, Q
from django.db.models.functions import TruncDate
from django.utils import timezone

from privacy.models import Erasure
from profiles.models import Change, Project
from review.insights.cells import MIN_USERS, midnight
from review.insights.facts import DAILY, ORIGIN_METRICS, ORIGINS, Facts
from review.models import Freshness, Tally

# A row can be committed this long after the time that it bears.
LATE_COMMIT = timedelta(minutes=1)
LATE_INTAKE = timedelta(days=1)
# Counting by origin rests this many times as long as it took.
ORIGINS_REST = 200

ROLL_UP = f"""
WITH facts(subject_id, day, scene, language, metric, key, count, amount) AS ({{facts}}),
narrowest AS (
  SELECT subject_id, day, scene, language, metric, key, sum(count) AS count, sum(amount) AS amount
  FROM facts GROUP BY 1, 2, 3, 4, 5, 6
), by_user AS (
  SELECT subject_id, day, coalesce(scene, '') AS scene, coalesce(language, '') AS language,
    metric, key, {{combine}}(count)::bigint AS count, {{combine}}(amount)::float AS amount
  FROM narrowest GROUP BY subject_id, day, metric, key, CUBE(narrowest.scene, narrowest.language)
  HAVING narrowest.scene IS DISTINCT FROM '' AND narrowest.language IS DISTINCT FROM ''
), cells AS (
  SELECT day, scene, language, metric, key, count(subject_id) AS users,
    sum(count) AS count, sum(amount) AS amount,
    array_agg(subject_id) AS subjects, array_agg(count) AS counts, array_agg(amount) AS amounts
  FROM by_user GROUP BY 1, 2, 3, 4, 5
)
INSERT INTO review_tally
  (project_id, subject_id, day, scene, language, metric, key, users, count, amount)
SELECT %(project)s, part.subject_id, day, scene, language, metric, key,
  part.users, part.count, part.amount
FROM cells, LATERAL (
  SELECT NULL::uuid AS subject_id, users, count, amount WHERE users >= {MIN_USERS}
  UNION ALL
  SELECT s.id, (s.id IS NOT NULL)::int, own.count, own.amount
  FROM unnest(subjects, counts, amounts) own(id, count, amount)
    LEFT JOIN LATERAL (SELECT id, erased_at FROM profiles_subject WHERE id = own.id LIMIT 1) s
    ON true
  WHERE users < {MIN_USERS} AND s.erased_at IS NULL
) part
"""


def refresh(project: Project, *, seconds: float = float("inf")) -> bool:
    """Newest days first. Returns whether it ran out of `seconds` with days left to count."""
    deadline = time.monotonic() + seconds
    Freshness.objects.get_or_create(project=project)
    with claim(project) as state:
        if state is None:
            return False
        now = timezone.now()
        changed = changed_days(project, state.checked_at)
        state.stale_days = sorted({*state.stale_days, *changed})
        state.origins_stale |= bool(changed)
        state.checked_at = now
    while True:
        with claim(project) as state:
            if state is None:
                return False
            if not state.stale_days:
                recount_origins_if_due(project, state)
                return False
            recount_day(project, state.stale_days.pop())
        if state.stale_days and time.monotonic() > deadline:
            return True


@contextmanager
def claim(project: Project) -> Iterator[Freshness | None]:
    """None while another worker is at this project."""
    with transaction.atomic():
        rows = Freshness.objects.filter(project=project)
        state = rows.select_for_update(skip_locked=True).first()
        yield state
        if state:
            state.save()


def start_over(project: Project) -> None:
    """For after rows were loaded with times in the past, which a refresh would not notice."""
    Freshness.objects.filter(project=project).delete()


def hear_of_erasure(erasure: Erasure) -> None:
    """Erasing one memory deletes all of its user's tallies, so their days are counted again."""
    theirs = Tally.objects.filter(subject__in=erasure.subject_ids)
    if erasure.is_whole or not (days := set(theirs.values_list("day", flat=True).distinct())):
        return
    for state in Freshness.objects.filter(project=erasure.project_id).select_for_update():
        state.stale_days, state.origins_stale = sorted({*state.stale_days, *days}), True
        state.save()


def changed_days(project: Project, checked_at: datetime | None) -> set[date]:
    since = checked_at - LATE_COMMIT if checked_at else datetime(2000, 1, 1, tzinfo=UTC)
    recalls = project.recalls.filter(at__gte=since)
    intakes = project.intakes.filter(received_at__gte=since - LATE_INTAKE, finished_at__gte=since)
    dated: list[tuple[Any, Any]] = [
        (recalls, "at"),
        # Just after midnight, a recall can carry on yesterday's conversation.
        (recalls, F("at") - project.policy.limits.session_gap),
        (project.feedback.filter(at__gte=since), "recall__at"),
        (Change.objects.filter(project_id=project.id, at__gte=since), "at"),
        (intakes, "received_at"),
        (project.proposals.disputes().filter(created_at__gte=since), "created_at"),
        (project.rulings.filter(Q(at__gte=since) | Q(undone_at__gte=since)), "at"),
    ]
    first, *others = (
        rows.values_list(TruncDate(moment, tzinfo=UTC), flat=True).distinct()
        for rows, moment in dated
    )
    return set(first.union(*others))


def recount_day(project: Project, day: date) -> None:
    policy, start = project.policy, midnight(day)
    project.tallies.filter(day=day).exclude(metric__in=ORIGIN_METRICS).delete()
    for facts in DAILY:
        roll_up(
            facts,
            project=project.id,
            day=day,
            start=start,
            end=start + timedelta(days=1),
            gap=policy.limits.session_gap,
            profile_room=policy.limits.max_profile_entries,
            drop_below=policy.limits.drop_below,
            fields=list(policy.fields),
            pooling=[r.rule_id for r in policy.rules if r.action.write_mode == "candidate_pool"],
        )


def recount_origins_if_due(project: Project, state: Freshness) -> None:
    now, started = timezone.now(), time.monotonic()
    if state.origins_stale and (state.origins_due_at or now) <= now:
        project.tallies.filter(metric__in=ORIGIN_METRICS).delete()
        roll_up(ORIGINS, project=project.id)
        state.origins_stale = False
        state.origins_due_at = now + timedelta(seconds=time.monotonic() - started) * ORIGINS_REST


def roll_up(facts: Facts, **parameters: Any) -> None:
    with connection.cursor() as cursor:
        cursor.execute("SET LOCAL work_mem = '48MB'")
        cursor.execute(ROLL_UP.format(facts=facts.sql, combine=facts.combine), parameters)
