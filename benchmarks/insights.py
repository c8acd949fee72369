"""How long the insights pages take over 1,000,000 recalls, and how long counting them takes.

uv run python -m benchmarks.insights [--recalls N] [--users N] [--days N]
"""

from benchmarks import harness, population  # isort: skip

import argparse
import random
import time
from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from uuid import uuid4

from django.conf import settings
from django.db import connection, transaction
from django.utils import timezone

from benchmarks.population import Person, Row
from profiles.models import Feedback, Holdout, Project, Recall
from review.insights import rollups, upkeep
from review.models import Freshness, Role, Ruling
from tests.support.staff import console_url, staff_client

SCENES = ("shopping", "shopping", "support", "travel")
TURNS_A_VISIT = 4
RATED = 0.08
VERDICTS_A_DAY = 200
RUNS = 15


def load(project: Project, recalls: int, users: int, days: int) -> str:
    """Returns a field that is in use."""
    draw, now = random.Random(0), timezone.now()
    long_ago = now - timedelta(days=days)
    people = population.load(
        project, subjects=users, memories=8, with_vectors=False, with_changes=True
    )
    feedback: list[Row] = []

    def traffic() -> Iterator[Row]:
        visits = recalls // TURNS_A_VISIT
        for number in range(visits):
            # Some users come far more often than others.
            visit = visit_of(people[int(users * draw.random() ** 2)], draw)
            started = long_ago + timedelta(days=days) * (number / visits)
            for turn in range(TURNS_A_VISIT):
                recall = visit | {"id": uuid4(), "at": started + timedelta(seconds=turn)}
                if draw.random() < RATED:
                    signal = "helpful" if draw.random() < 0.7 else "unhelpful"
                    about = {"recall_id": recall["id"], "subject_id": visit["subject_id"]}
                    feedback.append(about | {"signal": signal, "at": recall["at"]})
                yield recall

    population.copy_rows(Recall, traffic(), project_id=project.id)
    population.copy_rows(Feedback, feedback, project_id=project.id)
    verdicts = (verdict_of(draw.choice(people), draw, days) for _ in range(VERDICTS_A_DAY * days))
    population.copy_rows(Ruling, verdicts, project_id=project.id)
    field = people[0].facts[0].field
    Holdout.objects.create(
        project=project, field="*", share=0.2, margin=0.02, started_at=long_ago, ends_at=now
    )
    return field


def visit_of(person: Person, draw: random.Random) -> Row:
    fields = sorted({fact.field for fact in person.facts})
    return {
        "subject_id": person.subject_id,
        "scene": draw.choice(SCENES),
        "language": person.facts[0].language,
        "returned_fields": fields[:2],
        "eligible_fields": fields,
        "injected_fields": fields,
        "field_tokens": dict.fromkeys(fields, 9),
    }


def verdict_of(person: Person, draw: random.Random, days: int) -> Row:
    confidence = draw.uniform(0.5, 1)
    is_audit, is_right = confidence >= 0.9, draw.random() < confidence
    return {
        **{name: uuid4() for name in ("id", "item_id", "edit_id")},
        "subject_id": person.subject_id,
        "memory_id": person.memory_ids[0],
        "field": person.facts[0].field,
        "language": person.facts[0].language,
        "source": "stated",
        "confidence": confidence,
        "kind": "audit" if is_audit else "candidate",
        "audited": "accept" if is_audit else "",
        "action": "approve" if is_right else "reject",
        "claim_right": is_right,
        "seconds_spent": 10.0,
        "seconds_queued": 3600.0,
        "at": timezone.now() - timedelta(days=days) * draw.random(),
    }


def count_everything(project: Project) -> None:
    """The worker is at it too, and only one of the two can hold the project."""
    pending = Freshness.objects.filter(project=project)
    while not pending.filter(stale_days=[], origins_stale=False, checked_at__isnull=False).exists():
        upkeep.keep_current(project)
        time.sleep(0.2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recalls", type=int, default=1_000_000)
    parser.add_argument("--users", type=int, default=20_000)
    parser.add_argument("--days", type=int, default=90)
    size = parser.parse_args()

    with harness.installation() as site:
        project = site.project
        with transaction.atomic():
            field = load(project, size.recalls, size.users, size.days)
            rollups.start_over(project)
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE")
        whole = harness.timed(count_everything, [project])
        yesterday = timezone.now().date() - timedelta(days=1)
        with transaction.atomic():
            Freshness.objects.select_for_update().get(project=project)
            one_day = harness.timed(lambda day: rollups.recount_day(project, day), [yesterday] * 3)

        browser = staff_client(project, Role.ANALYST)
        session, client = browser.cookies[settings.SESSION_COOKIE_NAME], site.client()
        headers = client.headers | {"Cookie": f"{session.key}={session.value}"}

        def fetch(path: str) -> None:
            client.connection.request("GET", path, headers=headers)
            response = client.connection.getresponse()
            if not response.read() or response.status != 200:
                raise RuntimeError(f"{path}: {response.status}")

        page = partial(console_url, project)
        paths = {
            "Fields": page("insights"),
            "One field": page("insights_field", field),
            "Holdouts": page("insights_holdouts"),
            "Plan a holdout": page("new_holdout"),
            "Health": page("insights_health"),
            "Drift": page("insights_drift"),
            "Learning from review": page("insights_learning"),
            "GET insights/fields": "/api/v1/insights/fields",
        }
        first = yesterday - timedelta(days=size.days)
        filters = ("", f"?start={first}", f"?start={first}&scene=support&language=zh")
        counted = client.get("insights/health", start=first)["results"][0]["recalls"]
        print(f"{counted:,} recalls of {size.users:,} users over {size.days} days")
        print(f"Counting them all took {whole.median / 1000:.0f} s, and one day {one_day}\n")
        rows = [
            (name, *(shown(harness.timed(fetch, [path + query] * RUNS)) for query in filters))
            for name, path in paths.items()
        ]
        heads = ("Median (slowest), ms", "30 days", "All days", "One scene and language")
        harness.print_table(heads, rows)
        plan = harness.timed(fetch, ["/api/v1/insights/holdouts/plan?field=*"] * 5)
        print(f"Estimating a holdout's length, from 14 days of raw recalls: {shown(plan)} ms")


def shown(timings: harness.Timings) -> str:
    return f"{timings.median:.0f} ({max(timings.samples):.0f})"


if __name__ == "__main__":
    main()
