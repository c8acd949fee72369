"""How long a reviewer waits for the next card while 100,000 items are waiting.

Times are whole HTTP round trips on loopback, so the server's own time is a little less.
"""

import argparse
import re
from datetime import timedelta
from typing import Any
from urllib.parse import urlencode
from uuid import uuid4

from django.conf import settings
from django.db import connection
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from benchmarks import harness, population
from benchmarks.samples import FOODS
from profiles.models import Conflict, Memory
from review.models import Membership, Role
from review.queue.waiting import backlog
from review.signin import create_account

# Each user has one active memory and five waiting; of every tenth user's, one is in conflict.
MEMORIES = 6
CSRF_TOKEN = "b" * 32
CARD = re.compile(
    r'name="item" value="([\w-]+)">\s*<input type="hidden" name="version" value="(\d+)'
)


def vary(number: int) -> population.Row:
    if number % MEMORIES == 0:
        return {}
    hold = "conflict" if number % (MEMORIES * 10) == MEMORIES - 1 else "doubt"
    expires_at = timezone.now() + timedelta(days=30)
    return {"status": "pending", "hold": hold, "confidence": 0.7, "expires_at": expires_at}


def fill(site: harness.Site, items: int, conversations: int) -> None:
    people = population.load(
        site.project,
        subjects=items // (MEMORIES - 1),
        memories=MEMORIES,
        vary=vary,
        with_vectors=False,
    )
    population.copy_rows(
        Conflict,
        (
            {"id": uuid4(), "subject_id": subject_id, "old_id": ids[0], "new_id": ids[-1]}
            for _user_id, subject_id, _facts, ids in people[::10]
        ),
        project_id=site.project.id,
        reason="unsure_match",
        created_at=timezone.now(),
    )
    # The oldest doubts come from real conversations, so that their cards show turns.
    client, foods = site.client(), FOODS.split()
    for number in range(conversations):
        turns = ["Hello", "Hi! Any favourite foods?", f"I love {foods[number % 20]}", "Noted."]
        roles = ["user", "assistant"] * 2
        messages = [{"role": r, "content": text} for r, text in zip(roles, turns, strict=True)]
        client.post("messages", user_id=f"talker-{number}", messages=messages, wait=True)
    long_ago = timezone.now() - timedelta(days=100)
    Memory.objects.exclude(extractor="").update(status="pending", hold="doubt", created_at=long_ago)
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")


class Reviewer:
    def __init__(self, site: harness.Site) -> None:
        user, browser = create_account("reviewer@example.com", "sample passphrase"), Client()
        Membership.objects.create(project=site.project, user=user, role=Role.REVIEWER)
        browser.force_login(user)
        session = browser.cookies[settings.SESSION_COOKIE_NAME]
        self.project, self.connection, self.page = site.project, site.client().connection, ""
        self.headers = {
            "Cookie": f"{session.key}={session.value}; {settings.CSRF_COOKIE_NAME}={CSRF_TOKEN}",
            "Content-Type": "application/x-www-form-urlencoded",
            "HX-Request": "true",
            "X-CSRFToken": CSRF_TOKEN,
        }

    def send(self, name: str, query: str, **form: Any) -> None:
        path = f"{reverse(f'console:{name}', args=[self.project.pk])}?{query}"
        self.connection.request("POST" if form else "GET", path, urlencode(form), self.headers)
        response = self.connection.getresponse()
        self.page = response.read().decode()
        if response.status != 200:
            raise RuntimeError(f"{path}: {response.status}")

    def act(self, query: str, action: str) -> None:
        card = CARD.search(self.page)
        if card is None:
            raise RuntimeError(f"There is no card to {action}")
        self.send("queue", query, item=card[1], version=card[2], action=action)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--cards", type=int, default=100)
    options = parser.parse_args()
    with harness.installation() as site:
        fill(site, options.items, options.cards)
        print(f"{backlog(site.project).total:,} items waiting\n")
        reviewer, rows = Reviewer(site), []

        def measure(title: str, query: str, action: str = "") -> None:
            for _warm_up in range(10):
                reviewer.send("queue", query)
            timings = harness.timed(
                lambda _: reviewer.act(query, action) if action else reviewer.send("queue", query),
                range(options.cards),
            )
            rows.append((title, timings.median, timings.percentile(95)))

        measure("Next card, with no filter", "")
        measure("Next card: a conflict", "kind=conflict")
        measure("Next card: a candidate in its conversation", "harm=3")
        measure("Next card: Chinese candidates only", "kind=candidate&language=zh")
        measure("No card: a filter that matches nothing", "extractor=none")
        measure("Resolve a conflict and get the next card", "kind=conflict", "keep_old")
        measure("Approve a candidate and get the next card", "harm=3", "approve")
        exact = harness.timed(lambda _: backlog(site.project), range(10))
        rows.append(
            ("Count the whole queue, apart from the card", exact.median, exact.percentile(95))
        )
        harness.print_table(["Request", "Median ms", "p95 ms"], rows)


if __name__ == "__main__":
    main()
