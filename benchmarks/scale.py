"""Every call, page and task at a tenth of the full size and at the full size, in one installation.

uv run python -m benchmarks.scale [--subjects 20000]
"""

import argparse
import itertools
import json
import logging
import random
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any
from uuid import uuid4

from benchmarks import harness  # isort: skip
import psutil
from django.db import connection
from django.test import Client as Browser

from benchmarks import population, samples
from benchmarks.erasure import erase, recalling
from benchmarks.exact import top_five
from benchmarks.harness import Site, Timings
from benchmarks.population import Person
from profiles import reevaluation, tasks
from profiles.intake.reconciliation import reconcile
from review.insights import rollups
from review.models import Role
from tests.support.staff import console_url, staff_client

ROUNDS, REPEATS = 4, 10
MEMORIES = 50
# A task that takes less than this is run again, and its median is given.
SWEEP_MS = 300
PAGES = ("home", "queue", "conflicts", "quality", "people", "changes", "erasures", "insights")
Call = Callable[[Person], object]
QUERIES = samples.queries(seed=7)


def api_calls(site: Site) -> dict[str, Call]:
    client = site.client()

    def post(path: str, **body: Any) -> Call:
        return lambda person: client.post(path, user_id=person.user_id, **body)

    def get(path: str) -> Call:
        return lambda person: client.get(path, user_id=person.user_id)

    def recall(person: Person) -> Any:
        return client.post("recall", user_id=person.user_id, query=next(QUERIES))

    def patch(person: Person) -> object:
        body = json.dumps({"version": 1, "value": "Tromsø"}).encode()
        return client.send("PATCH", f"memories/{person.memory_ids[0]}", body)

    def said(text: str) -> list[dict[str, str]]:
        return [{"role": "user", "content": text}]

    reads = ("memories", "profile", "profile/graph", "questions", "consents", "reviews", "events")
    return {
        # It grows with nothing, so its ratio is the machine's own drift between the two sizes.
        "Control: GET policy": lambda _: client.get("policy"),
        "POST recall, nothing cached": recall,
        "POST recall, then feedback": lambda p: client.post(
            "feedback", recall_id=recall(p)["id"], signal="helpful"
        ),
        **{f"GET {path}": get(path) for path in (*reads, "users/export")},
        "GET memories/{id}": lambda p: client.get(f"memories/{p.memory_ids[0]}"),
        "GET memories/{id}/history": lambda p: client.get(f"memories/{p.memory_ids[0]}/history"),
        "GET changes": lambda _: client.get("changes"),
        "GET insights/fields": lambda _: client.get("insights/fields"),
        "POST consents": post("consents", grant=["health"]),
        "POST portal-links": post("portal-links"),
        "POST memories": post("memories", text="I keep bees on the roof"),
        "PATCH memories/{id}": patch,
        "POST events, waiting": post(
            "events", id="e", type="order", facts={"item": "a tent"}, wait=True
        ),
        "POST messages, waiting": post("messages", messages=said("I adore fresh figs."), wait=True),
        "POST users/merge": lambda p: client.post(
            "users/merge", user_id=p.user_id, into=uuid4().hex
        ),
        # Last, as the worker then has these to do.
        "POST messages": post("messages", messages=said("What is the tallest tree?")),
    }


def pages(site: Site) -> dict[str, Call]:
    """Rendered in this process, so the times are the server's alone."""
    staff, api = staff_client(site.project, Role.ADMIN), site.client()
    staff.defaults["HTTP_HOST"] = "localhost"

    def shown(response: Any) -> None:
        if response.status_code != 200:
            raise RuntimeError(f"{response.request['PATH_INFO']}: {response.status_code}")

    def page(name: str, *about: object) -> None:
        shown(staff.get(console_url(site.project, name, *about)))

    def my_memories(person: Person) -> None:
        link = api.post("portal-links", user_id=person.user_id)["url"]
        shown(Browser(HTTP_HOST="localhost").post(link, follow=True))

    return {
        **{f"Page: {name}": partial(lambda name, _: page(name), name) for name in PAGES},
        "Page: one person": lambda person: page("person", person.subject_id),
        "Page: my memories, from a new link": my_memories,
    }


def per_user_work(site: Site, unseen: Iterator[Person]) -> dict[str, float]:
    """In rounds, so that a slow spell of the machine falls on every call alike."""
    calls, client, signed = pages(site) | api_calls(site), site.client(), Timings()
    timings = {name: Timings() for name in calls}
    # Untimed, so that the log's, the insights' and the erasures' pages are as full at either size.
    for person in itertools.islice(unseen, 120):
        for name in ("POST memories", "POST recall, then feedback"):
            calls[name](person)
    forgetful = next(unseen)
    for memory_id in forgetful.memory_ids:
        part = {"scope": "memory", "memory_ids": [memory_id]}
        erase(client, Timings(), Timings(), user_id=forgetful.user_id, **part)
    rollups.refresh(site.project)
    for _ in range(ROUNDS):
        harness.cache_files()
        for person in itertools.islice(unseen, 2):
            erase(site.client(), Timings(), signed, user_id=person.user_id)
        for name, call in calls.items():
            call(next(unseen))
            harness.timed(call, itertools.islice(unseen, REPEATS), timings[name])
    harness.evict_files()
    from_disk = harness.timed(
        lambda person: client.post("recall", user_id=person.user_id, query=next(QUERIES)),
        itertools.islice(unseen, 40),
    )
    harness.cache_files()
    timings |= {
        "Erasure, to its receipt": signed,
        "POST recall, the files' cached pages dropped": from_disk,
    }
    return {name: each.median for name, each in timings.items()}


def sweeps(site: Site) -> dict[str, float]:
    def to_its_end(sweep: Any) -> None:
        cursor = sweep(None)
        while cursor:
            cursor = sweep(cursor)

    work: dict[str, Callable[[], object]] = {
        **{name: partial(to_its_end, sweep) for name, sweep in tasks.SWEEPS.items()},
        "sweep_intakes": tasks.sweep_intakes,
        "reconcile_events": partial(reconcile, site.project),
        "reevaluate, one batch": partial(reevaluation.reevaluate, site.project.id),
    }
    process, figures = psutil.Process(), {}
    for name, run in work.items():
        harness.cache_files()
        before, timings = process.memory_info().rss, Timings()
        while sum(timings.samples) < SWEEP_MS:
            with timings.measure():
                run()
        figures[f"Task: {name}"] = timings.median
        if name == "decay":
            figures["Task: decay, MB of memory gained"] = (process.memory_info().rss - before) / 1e6
    return figures


def exact_share(site: Site, people: Sequence[Person]) -> float:
    """How often recall's top five are those of every memory scored afresh."""
    same, client = 0, site.client()
    for person, query in zip(people, QUERIES, strict=False):
        expected = top_five(person, query, site.project.policy)
        answer = client.post("recall", user_id=person.user_id, query=query, min_relevance=0)
        same += [memory["id"] for memory in answer["memories"]] == expected
    return same / len(people)


def during_import(site: Site, people: Sequence[Person], label: str) -> dict[str, float]:
    file, conversations = harness.HOME.with_name(f"{label}.jsonl"), 150
    with file.open("w") as out:
        for _ in range(conversations):
            turns = [{"role": "user", "content": f"I love {next(QUERIES)}"} for _ in range(4)]
            print(json.dumps({"user_id": uuid4().hex, "messages": turns}), file=out)
    with recalling(site, people) as idle:
        time.sleep(4)
    with recalling(site, people) as busy:
        started = time.perf_counter()
        done = site.stack.run("import_chats", file, "--project", site.project.name)
        seconds = time.perf_counter() - started
    if done.returncode:
        raise RuntimeError(done.stderr)
    return {
        f"Import of {conversations * 4} turns, with recall running": seconds * 1000,
        "Recall p99, idle": idle.percentile(99),
        "Recall p99, during that import": busy.percentile(99),
    }


def footprint(site: Site) -> dict[str, float]:
    stack = [psutil.Process(site.stack.process.pid), *site.stack.processes()]
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_database_size(current_database())")
        (database,) = cursor.fetchone()
    return {
        "Memory of the stack (PSS), MB": sum(p.memory_full_info().pss for p in stack) / 1e6,
        "Database, MB": database / 1e6,
        "Key store, MB": (harness.HOME / "keys.sqlite3").stat().st_size / 1e6,
    }


def main(subjects: int) -> None:
    logging.getLogger("memsteward.request").setLevel(logging.WARNING)
    columns = []
    with harness.installation() as site:
        for label, count in (("small", subjects // 10), ("large", subjects - subjects // 10)):
            people = population.load(site.project, subjects=count, memories=MEMORIES, prefix=label)
            harness.settle()
            random.Random(0).shuffle(people)
            unseen = iter(people)
            figures = per_user_work(site, unseen) | sweeps(site)
            figures |= during_import(site, list(itertools.islice(unseen, 150)), label)
            exact = exact_share(site, list(itertools.islice(unseen, 60)))
            columns.append(figures | footprint(site) | {"Top 5 equal to an exact scan": exact})
    small, large = columns
    harness.print_table(
        ["Median ms, unless named", f"{subjects // 10:,} users", f"{subjects:,} users", "Ratio"],
        [[name, small[name], large[name], large[name] / (small[name] or 1)] for name in small],
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subjects", type=int, default=20_000, help="20,000 or more")
    main(parser.parse_args().subjects)
