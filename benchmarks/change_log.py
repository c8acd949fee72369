"""The change log's page under each filter, and the chain's speed, on a long log.

Times are the server's, for the whole page. The sample headers are signed but have no values, so
the 50 decryptions of a real page are not in them.
"""

import argparse
import random
import time
from collections.abc import Iterator
from datetime import timedelta
from typing import Any
from urllib.request import Request, urlopen
from uuid import uuid4

from benchmarks import harness, population  # isort: skip
from django.conf import settings
from django.db import connection
from django.utils import timezone

from profiles import locks
from profiles.models import Change, Project
from profiles.models.changes import SIGNED_COLUMNS, signature_of
from review.changes import chain, verifying
from review.changes.search import combinations
from review.models import Role
from tests.support.staff import console_url, staff_client

REPEATS = 10
DAYS = 365
# Source, rule, actor and actions go together, as they do in a real log.
ORIGINS = [
    (60, "stated", "stated_fact", "pipeline", ["created", "repeated", "refined", "superseded"]),
    (25, "inferred", "interest", "pipeline", ["created", "repeated", "released"]),
    (10, "inferred", "interest", "scheduler", ["expired", "dormant"]),
    (4, "event", "order", "api", ["created", "superseded"]),
    (1, "stated", "stated_fact", "staff", ["approved", "rejected", "corrected"]),
]


def headers(
    project: Project, fields: list[str], people: list[population.Person], count: int
) -> Iterator[Any]:
    """Read during a COPY, when no query can run."""
    rng, start = random.Random(0), timezone.now() - timedelta(days=DAYS)
    weights = [origin[0] for origin in ORIGINS]
    for number in range(count):
        _, source, rule, actor, actions = rng.choices(ORIGINS, weights)[0]
        header = (
            *(project.id, rng.choice(people).subject_id, uuid4(), None, uuid4()),
            *(rng.choice(actions), rng.choice(fields), source, "", "active", 0.95, 1, actor),
            *(str(rng.randrange(10)) if actor == "staff" else "", rule, 1, ["above_threshold"]),
            start + timedelta(days=DAYS * number / count),
        )
        yield (*header, signature_of(header))


def main(entries: int) -> None:
    with harness.installation() as site:
        project = site.project
        people = population.load(project, subjects=2000, memories=1, with_vectors=False)
        # The lock keeps the worker from linking the entries while they load.
        with locks.holding(chain.LOCK):
            rows = headers(project, list(project.policy.fields), people, entries)
            population.copy_values(Change._meta.db_table, [*SIGNED_COLUMNS, "signature"], rows)
            with connection.cursor() as cursor:
                cursor.execute(f"VACUUM ANALYZE {Change._meta.db_table}")
            started = time.perf_counter()
            while chain.extend():
                pass
            linked = time.perf_counter()
        check = verifying.verify()
        verified = time.perf_counter()
        if check.fault_count or check.entries != entries:
            raise RuntimeError(check.findings)
        print(f"{entries:,} entries, in {len(combinations(project)):,} combinations of filters")
        print(f"Linked {entries / (linked - started):,.0f} a second")
        print(f"Verified {entries / (verified - linked):,.0f} a second")
        time_export(site)
        time_pages(project, people[0], entries)


def time_export(site: harness.Site) -> None:
    session = staff_client(site.project, Role.REVIEWER).cookies[settings.SESSION_COOKIE_NAME]
    url = site.stack.url + console_url(site.project, "export_changes") + "?actor=api"
    started = time.perf_counter()
    with urlopen(Request(url, headers={"Cookie": f"{session.key}={session.value}"})) as download:
        rows = sum(1 for _line in download) - 1
    seconds = time.perf_counter() - started
    if rows != Change.objects.filter(actor_kind="api").count():
        raise RuntimeError(f"The export has {rows} rows.")
    print(f"Exported {rows:,} entries in {seconds:.1f} s\n")


def time_pages(project: Project, person: population.Person, entries: int) -> None:
    client, url = staff_client(project, Role.REVIEWER), console_url(project, "changes")
    long_ago = (timezone.now() - timedelta(days=DAYS - 30)).date()
    cases: dict[str, dict[str, object]] = {
        "None": {},
        "None, halfway down": {"before": entries // 2},
        "User": {"subject": person.subject_id},
        "Field": {"field": "basic.home"},
        "Common source": {"source": "stated"},
        "Rule, halfway down": {"rule_id": "order", "before": entries // 2},
        "One reviewer and one field": {"actor": "staff:3", "field": "basic.home"},
        "One day": {"since": long_ago, "until": long_ago},
        "Two common values that never meet": {"source": "stated", "rule_id": "interest"},
    }

    def shown(query: dict[str, object]) -> int:
        page = client.get(url, query, headers={"Host": "localhost"})
        if page.status_code != 200:
            raise RuntimeError(page.status_code)
        return int(page.content.count(b"<time"))

    table = []
    for name, query in cases.items():
        rows, timings = shown(query), harness.timed(shown, [query] * REPEATS)
        table.append([name, rows, timings.median, max(timings.samples)])
    harness.print_table(["Filter", "Rows", "Median, ms", "Slowest, ms"], table)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=1_000_000)
    main(parser.parse_args().entries)
