"""Time recall beside mem0's search, turn and turn about, on queries that are never repeated.

uv run --group peer python -m benchmarks.recall [--scale 0.1] [--subjects 20000]

Memsteward runs as `up` does by default, so its times include checking the key, opening sealed
memories, wording the context and logging. mem0's include none of those.
"""

import argparse
import itertools
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from benchmarks import harness  # isort: skip
from benchmarks import peers, population, samples
from benchmarks.harness import Client, Timings
from benchmarks.population import Person
from profiles.encoder.runtime import Encoder
from profiles.models import Recall
from profiles.recall.queries import query_of
from tests.support.stack import eventually

TURNS = 8
CLIENTS = 4
# Calls to one side before it is the other's turn.
ROUND = 16
# Seconds between a reply and the user's next turn.
TYPING = 2
HEADS = ["Case", "n", "Median", "p99", "mem0 median", "mem0 p99", "Median ratio", "p99 ratio"]
# A user, and what happens to them just before the recall, untimed.
Call = tuple[Person, Callable[[Person], object] | None]


@dataclass
class Race:
    site: harness.Site
    peer_port: int

    def __post_init__(self) -> None:
        self.ours, self.theirs = self.clients()
        self.queries, self.notes = samples.queries(), itertools.count()
        self.turns, self.answered = samples.turns(0), 0

    def clients(self) -> tuple[Client, Client]:
        return self.site.client(), Client(self.peer_port)

    def write(self, person: Person) -> None:
        value = f"Owns {next(self.notes)} postcards"
        self.ours.post("memories", user_id=person.user_id, field="basic.note", value=value)

    def say(self, person: Person) -> None:
        message = {"role": "user", "content": next(self.queries)}
        self.ours.post("messages", user_id=person.user_id, messages=[message])

    def chat(self, person: Person) -> None:
        said = {"user": next(self.turns), "assistant": "Good to know. What else can I help with?"}
        messages = [{"role": role, "content": text} for role, text in said.items()]
        self.ours.post("messages", user_id=person.user_id, messages=messages)

    def latency(self, name: str, calls: Iterable[Call], pause: float = 0) -> list[object]:
        """With a `pause`, a round's users all act first, and are recalled so many seconds later."""
        harness.cache_files()
        ours, theirs, waiting, found = Timings(), Timings(), iter(calls), [0, 0]
        while batch := [(*call, next(self.queries)) for call in itertools.islice(waiting, ROUND)]:
            for person, before, _ in batch:
                if before and pause:
                    before(person)
            time.sleep(pause)
            for person, before, query in batch:
                if before and not pause:
                    before(person)
                with ours.measure():
                    found[0] += bool(ask(self.ours, person, query))
            for person, _, query in batch:
                with theirs.measure():
                    found[1] += bool(ask(self.theirs, person, query))
        count = len(ours.samples)
        assert min(found) >= count * 0.8, f"Too many of {count} answers were empty: {found}"
        self.answered += count
        mine, peer = ([each.median, each.percentile(99)] for each in (ours, theirs))
        return [name, count, *mine, *peer, mine[0] / peer[0], mine[1] / peer[1]]

    def throughput(self, people: Sequence[Person]) -> list[object]:
        """Each client holds whole conversations, with users who have not been seen before."""
        harness.cache_files()
        seconds, pairs = [0.0, 0.0], [self.clients() for _ in range(CLIENTS)]
        with ThreadPoolExecutor(CLIENTS) as pool:
            for start in range(0, len(people), 5 * CLIENTS):
                batch = people[start : start + 5 * CLIENTS]
                work = [
                    [(p, next(self.queries)) for p in batch[n::CLIENTS] for _ in range(TURNS)]
                    for n in range(CLIENTS)
                ]
                for side in (0, 1):
                    started = time.perf_counter()
                    list(pool.map(ask_all, [pair[side] for pair in pairs], work))
                    seconds[side] += time.perf_counter() - started
        count = len(people) * TURNS
        self.answered += count
        return [count, count / seconds[0], count / seconds[1], seconds[1] / seconds[0]]


def ask(client: Client, person: Person, query: str) -> list[object]:
    return list(client.post("recall", user_id=person.user_id, query=query)["memories"])


def ask_all(client: Client, work: Iterable[tuple[Person, str]]) -> None:
    for person, query in work:
        ask(client, person, query)


def conversations(race: Race, people: Iterable[Person]) -> Iterator[Call]:
    """Each starts with nothing cached, and learns a new memory half way."""
    for person in people:
        for turn in range(TURNS):
            yield person, race.write if turn == TURNS // 2 else None


def loops(race: Race, people: Sequence[Person]) -> Iterator[Call]:
    """As the manual has it: recall before each reply, and send the turns after it."""
    for start in range(0, len(people), ROUND):
        for turn in range(TURNS):
            for person in people[start : start + ROUND]:
                yield person, race.chat if turn else None


def calls(
    people: Sequence[Person], count: int, before: Callable[[Person], None] | None = None
) -> list[Call]:
    return [(person, before) for person in itertools.islice(itertools.cycle(people), count)]


def time_profile(site: harness.Site, people: Sequence[Person], count: int) -> list[list[object]]:
    with peers.serving("benchmarks.empty_server") as port:
        clients = {"GET profile": site.client(), "Empty DRF view and one query": Client(port)}
        timings = {name: Timings() for name in clients}
        clients["Empty DRF view and one query"].get("profile")
        for person, _ in calls(people, count):
            for name, client in clients.items():
                with timings[name].measure():
                    client.get("profile", user_id=person.user_id)
    return [[name, each.median, each.percentile(99)] for name, each in timings.items()]


def time_encoders(queries: Sequence[str]) -> list[list[object]]:
    full = Encoder(peers.fp32_encoder())
    ways = {"Reading a query": query_of, "mem0's encoder": lambda query: full.embed([query])}
    timings = {name: harness.timed(way, queries) for name, way in ways.items()}
    return [[name, each.median, each.percentile(99)] for name, each in timings.items()]


def main(scale: float, subjects: int) -> None:
    def scaled(count: int) -> int:
        return max(round(count * scale), 2)

    with harness.installation() as site:
        small = population.load(site.project, subjects=max(scaled(subjects), 20), memories=50)
        large = {
            size: population.load(site.project, subjects=count, memories=size, prefix=f"of{size}")
            for size, count in ((500, scaled(30)), (5000, scaled(4)))
            if size == 500 or scale >= 0.5
        }
        unseen = iter(small)

        def take(count: int) -> list[Person]:
            return list(itertools.islice(unseen, scaled(count)))

        with peers.mem0([*small, *itertools.chain(*large.values())]) as port:
            harness.settle()
            race = Race(site, port)
            race.latency("Warming up", conversations(race, take(4)))
            # Long enough for every thread of both servers to have its connection in full use.
            race.throughput(take(120))
            talkers, seen = take(150), take(300)
            rows = [
                race.latency("50 memories, conversations", conversations(race, talkers)),
                race.latency("50, first recall", calls(seen, len(seen))),
                race.latency("50, nothing changed", calls(seen, len(seen))),
                race.latency("50, after a write", calls(seen, scaled(100), race.write)),
            ]
            throughput = race.throughput(take(200))
            profile = time_profile(site, talkers, scaled(1000))
            for size, people in large.items():
                rows += [
                    race.latency(f"{size}, first recall", calls(people, len(people))),
                    race.latency(f"{size}, nothing changed", calls(people, scaled(100))),
                    race.latency(f"{size}, after a write", calls(people, scaled(20), race.write)),
                ]
            chatting = loops(race, take(3 * ROUND))
            rows.append(race.latency("50, each turn sent after its reply", chatting, TYPING))
            asking = calls(seen[::2], scaled(100), race.say)
            rows.append(race.latency("50, at once after a request", asking))
            telling = calls(seen[1::2], scaled(100), race.chat)
            rows.append(race.latency("50, at once after a turn full of facts", telling))
        eventually(lambda: Recall.objects.count() == race.answered, 10)
        encoders = time_encoders(list(itertools.islice(race.queries, scaled(300))))
    harness.print_table(HEADS, rows)
    harness.print_table([f"Requests, {CLIENTS} clients", "A second", "mem0", "Ratio"], [throughput])
    harness.print_table(["Milliseconds", "Median", "p99"], [*profile, *encoders])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="a share of the full size")
    parser.add_argument(
        "--subjects", type=int, default=2000, help="with 50 memories; 2,000 or more"
    )
    main(**vars(parser.parse_args()))
