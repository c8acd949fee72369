"""How long an erasure takes among many memories, and what it does to other users' recall.

uv run python -m benchmarks.erasure [--subjects 20000] [--memories 50]
"""

import argparse
import random
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from benchmarks import harness, population
from benchmarks.harness import Client, Site, Timings
from benchmarks.population import Person

# isort: split
from privacy.erasure import partitions, workflow
from privacy.models import Erasure

POLL_SECONDS = 0.05
QUIET_SECONDS = 5


@contextmanager
def recalling(site: Site, people: Sequence[Person]) -> Iterator[Timings]:
    """One client recalls without pause. An answer that lacks the memory asked for is an error."""
    timings, stop, errors = Timings(), threading.Event(), []

    def recall() -> None:
        client, choose = site.client(), random.Random(0).choice
        try:
            while not stop.is_set():
                person = choose(people)
                with timings.measure():
                    query = choose(person.facts).text
                    answer = client.post("recall", user_id=person.user_id, query=query)
                if not answer["memories"]:
                    raise RuntimeError(f"Nothing was recalled for {person.user_id}.")
        except Exception as error:
            errors.append(error)

    thread = threading.Thread(target=recall)
    thread.start()
    try:
        yield timings
    finally:
        stop.set()
        thread.join()
    if errors:
        raise errors[0]


def erase(client: Client, answered: Timings, signed: Timings, **body: Any) -> str:
    with signed.measure():
        with answered.measure():
            erasure = client.post("erasures", **body)
        while erasure["status"] == "queued":
            time.sleep(POLL_SECONDS)
            erasure = client.get(f"erasures/{erasure['id']}")
    if (erasure["status"], erasure["matched"]) != ("complete", True):
        raise RuntimeError(f"The erasure ended as {erasure['status']}.")
    return str(erasure["id"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subjects", type=int, default=20_000)
    parser.add_argument("--memories", type=int, default=50)
    parser.add_argument("--erasures", type=int, default=8, help="Of each kind.")
    options = parser.parse_args()

    with harness.installation() as site:
        people = population.load(site.project, subjects=options.subjects, memories=options.memories)
        count, client = options.erasures, site.client()
        # All from one partition, so that the recalls meet every rewrite: the worst case.
        by_partition: dict[int, list[Person]] = {}
        for person in people[:5000]:
            (number,) = partitions.partitions_of([person.subject_id])
            by_partition.setdefault(number, []).append(person)
        crowd = max(by_partition.values(), key=len)
        count = min(count, (len(crowd) - 1) // 2)
        whole, partly, others = crowd[:count], crowd[count : 2 * count], crowd[2 * count :]

        with recalling(site, others):
            time.sleep(2)
        with recalling(site, others) as quiet:
            time.sleep(QUIET_SECONDS)
        rows, recalls, last = [], [("Nothing else running", quiet)], ""
        for name, chosen in (("One memory", partly), ("One subject", whole)):
            answered, signed = Timings(), Timings()
            with recalling(site, others) as during:
                for person in chosen:
                    part = {"scope": "memory", "memory_ids": person.memory_ids[:1]}
                    scope = part if chosen is partly else {}
                    last = erase(client, answered, signed, user_id=person.user_id, **scope)
            rows.append((name, count, answered.median, signed.median, max(signed.samples)))
            recalls.append((f"While erasing: {name.lower()}", during))
        thorough = Timings()
        with thorough.measure():
            if not workflow.search(Erasure.objects.get(id=last), thorough=True):
                raise RuntimeError("The full search found something.")

    print(f"{options.subjects * options.memories:,} memories of {options.subjects:,} subjects\n")
    heads = ("Erasure", "n", "Use stopped, median ms", "Receipt, median ms", "Receipt, slowest ms")
    harness.print_table(heads, rows)
    harness.print_table(
        ("Recall in the same partition", "n", "Median ms", "p99 ms", "Slowest ms"),
        [(n, len(t.samples), t.median, t.percentile(99), max(t.samples)) for n, t in recalls],
    )
    print(f"Verifying again, reading every row of every table: {thorough.median / 1000:.1f} s")


if __name__ == "__main__":
    main()
