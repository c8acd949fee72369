"""A subject as one agent sees them in one scene and session: all that no query changes."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from profiles.candidates import EPISODE_FIELD, NOTE_FIELD
from profiles.models import Memory
from profiles.policy.schema import Policy
from profiles.questions import may_see
from profiles.recall.directives import directives_for
from profiles.recall.holdout import is_withheld
from profiles.recall.items import Item
from profiles.recall.queries import Query
from profiles.recall.snapshots import Snapshot
from profiles.recall.table import Table
from profiles.recall.weighing import feedback_factor, net_feedback
from profiles.vocabulary import Language, Lifetime, Polarity

Json = dict[str, Any]
NAMESPACES = ("basic", "preference", "state")


@dataclass(frozen=True)
class Viewpoint:
    language: Language = "en"
    # Empty for every scene.
    scene: str = ""
    agent: str = ""
    withheld: frozenset[str] = frozenset()

    def sees(self, memory: Memory) -> bool:
        in_scene = not self.scene or not memory.scene or memory.scene == self.scene
        return in_scene and may_see(memory.visible_to, self.agent)

    def select(self, table: Table, policy: Policy) -> Table:
        least, columns = policy.recall.min_confidence, table.columns
        (doubtful,) = (columns["is_confined"] | (columns["confidence"] < least)).nonzero()
        seen = np.ones(len(table), bool)
        seen[doubtful] = [
            self.sees(item.memory) and (item.memory.confidence >= least or item.is_hard_limit)
            for item in table.listed(doubtful)
        ]
        if self.withheld:
            held = (f for f in table.field_versions if is_withheld(f, self.withheld, policy))
            seen &= ~table.in_fields(held)
        if self.scene:
            # Of a single-valued field, a scene's own value outranks the general one.
            confined = (item.memory for item in table.listed(seen & columns["is_confined"]))
            rivals = seen & table.in_fields(m.field for m in confined if m.exclusive and m.scene)
            general = (item.memory for item in table.listed(rivals))
            seen[rivals] = [bool(m.scene) or m.lifetime == Lifetime.SESSION for m in general]
        return table.where(seen)


@dataclass(frozen=True, slots=True)
class Hit:
    item: Item
    score: float


@dataclass(frozen=True)
class Ranking:
    hits: list[Hit]
    # Relevant memories that the user has complained of, whether or not they are still hits.
    criticised: list[Item]


class Portrait:
    """Shared between requests, like everything that it returns: never change any of it."""

    def __init__(
        self, snapshot: Snapshot, table: Table, policy: Policy, viewpoint: Viewpoint
    ) -> None:
        self.snapshot, self.policy, self.viewpoint = snapshot, policy, viewpoint
        self.table = table = viewpoint.select(table, policy)
        self.items: Sequence[Item] = table.items.tolist()
        self.weights, self.criticised = table.columns["weight"].copy(), set[Item]()
        for row in table.with_ids(snapshot.signals).nonzero()[0] if snapshot.signals else ():
            item = self.items[row]
            net = net_feedback(item.memory, snapshot.signals[item.memory.id])
            self.weights[row] *= feedback_factor(net)
            if net < 0:
                self.criticised.add(item)
        self.limits, self.session, self.lasting = self._always_on()

    def rivals(self, memory: Memory) -> Sequence[Memory]:
        return self.snapshot.rivals.get(memory.id, ()) if self.snapshot.rivals else ()

    def is_outdated(self, item: Item) -> bool:
        return item.has_faded or bool(self.rivals(item.memory))

    def rank(
        self,
        query: Query | None,
        limit: int,
        cut_off: float,
        only: Callable[[Memory], bool] | None = None,
    ) -> Ranking:
        if query is None or not self.items:
            return Ranking([], [])
        relevance = self.table.index.relevance(query)
        scores = relevance * self.weights
        if only:
            # From the top down, so that few memories need to be looked at.
            order = np.argsort(-scores)[: np.count_nonzero(scores.round(4) >= cut_off)].tolist()
            passed = list(islice((i for i in order if only(self.items[i].memory)), limit))
            scores = np.where(np.isin(np.arange(len(scores)), passed), scores, -1)
        hits = [Hit(self.items[i], score) for i, score in best(scores, limit)]
        closest = best(relevance, limit) if self.criticised else []
        close = [self.items[i] for i, score in closest if score >= cut_off]
        return Ranking(
            [hit for hit in hits if hit.score >= cut_off],
            [item for item in close if item in self.criticised],
        )

    @cached_property
    def defaults(self) -> dict[str, str]:
        assumed = self.policy.cold_start.defaults.items()
        return {field: value for field, value in assumed if field not in self.table.field_versions}

    @cached_property
    def onboarding(self) -> list[Json]:
        cold_start, stored = self.policy.cold_start, self.snapshot.table
        if max(len(stored), len(self.items)) >= cold_start.new_below_memories:
            return []
        filled = stored.field_versions | self.table.field_versions
        return [
            {"field": field, "text": wording.in_language(self.viewpoint.language)}
            for field, wording in cold_start.questions.items()
            if field not in filled
        ]

    @cached_property
    def directives(self) -> list[str]:
        named = {c.field for each in self.policy.directives for c in (*each.when, *each.unless)}
        items = self.table.listed(self.table.in_fields(named))
        current = (item.memory for item in items if item.is_hard_limit or not item.has_faded)
        return directives_for(grouped(current), self.defaults, self.policy)

    @cached_property
    def summarised(self) -> list[Item]:
        """What every prompt is told. The sensitive and the criticised come only when relevant."""
        return [
            item
            for item in self.lasting
            if not item.memory.sensitivity and item not in self.criticised
        ]

    @cached_property
    def fields(self) -> Json:
        """The always-on profile, by namespace and field."""
        versions = self.snapshot.table.field_versions
        shown = grouped(item.memory for item in [*self.session, *self.limits, *self.lasting])
        described = {
            field: self._field_json(field, memories) | {"version": versions.get(field, 0)}
            for field, memories in shown.items()
        } | {field: default_json(field, v, self.policy) for field, v in self.defaults.items()}
        profile: Json = {namespace: {} for namespace in NAMESPACES}
        for field, description in described.items():
            namespace, _, name = field.partition(".")
            profile[namespace][name] = description
        return profile

    def _field_json(self, field: str, memories: Sequence[Memory]) -> Json:
        newest = max(memories, key=lambda memory: memory.said_at)
        held = [memory.value for memory in memories if memory.polarity == Polarity.POSITIVE]
        single = self.policy.spec(field).values == "single"
        return {
            "value": next(iter(held), None) if single else held,
            "excluded": [m.value for m in memories if m.polarity == Polarity.NEGATIVE],
            "confidence": min(memory.confidence for memory in memories),
            "source": newest.source,
            "lifetime": newest.lifetime,
            "possibly_outdated": any(map(self.rivals, memories)),
            "updated_at": max(memory.updated_at for memory in memories),
            "memory_ids": [memory.id for memory in memories],
        }

    def _contenders(self, room: int) -> list[Item]:
        """All that could be in the always-on profile, heaviest first."""
        columns = self.table.columns
        contends = columns["is_always_on"].copy()
        competing = np.where(contends | columns["has_faded"], -1, self.weights)
        contends[self.table.leaders(competing, max(room, 1))] = True
        (rows,) = contends.nonzero()
        return self.table.listed(rows[(-self.weights[rows]).argsort(kind="stable")])

    def _always_on(self) -> tuple[list[Item], list[Item], list[Item]]:
        """Hard limits, session state, and as much of the rest as the profile has room for."""
        limits, session, places = [], [], {}
        taken: dict[str, int] = defaultdict(int)
        room = self.policy.limits.max_profile_entries
        for item in self._contenders(room):
            memory, field = item.memory, item.memory.field
            if memory.lifetime == Lifetime.SESSION:
                session.append(item)
            elif item.is_hard_limit:
                limits.append(item)
            elif taken[field] < room and not item.has_faded and field != EPISODE_FIELD:
                # What was just said comes first. Then every field's best entry comes before any
                # field's second, so that none crowds out another.
                taken[field] += 1
                is_basic = field.startswith("basic.")
                places[item] = (
                    bool(memory.sealed),
                    taken[field],
                    field == NOTE_FIELD,
                    not is_basic,
                )
        return limits, session, sorted(places, key=places.__getitem__)[: max(room - len(limits), 0)]


def best(scores: NDArray[np.floating], limit: int) -> list[tuple[int, float]]:
    """The rows of the highest scores, with those scores."""
    rows = (-scores).argsort()[:limit]
    return list(zip(rows.tolist(), scores[rows].astype(float).round(4).tolist(), strict=True))


def grouped(memories: Iterable[Memory]) -> dict[str, list[Memory]]:
    by_field: dict[str, list[Memory]] = {}
    for memory in memories:
        by_field.setdefault(memory.field, []).append(memory)
    return by_field


def default_json(field: str, value: str, policy: Policy) -> Json:
    no_memories: list[UUID] = []
    return {
        "value": value if policy.spec(field).values == "single" else [value],
        "excluded": [],
        "confidence": 0.0,
        "source": "default",
        "lifetime": Lifetime.LASTING,
        "possibly_outdated": False,
        "updated_at": None,
        "memory_ids": no_memories,
        "version": 0,
    }
