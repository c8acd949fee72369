"""A subject as one agent sees them in one scene and session: all that no query changes."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import islice
from typing import Any
from uuid import UUID

import numpy as np

from profiles import decay
from profiles.candidates import EPISODE_FIELD, NOTE_FIELD
from profiles.models import Memory
from profiles.policy.schema import Policy
from profiles.questions import may_see
from profiles.recall.directives import directives_for
from profiles.recall.holdout import is_hard_limit, is_withheld
from profiles.recall.items import Item
from profiles.recall.relevance import Index, Query
from profiles.recall.snapshots import Snapshot
from profiles.recall.weighing import net_feedback, weight_of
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

    def admits(self, memory: Memory, policy: Policy) -> bool:
        return (
            (not self.scene or memory.scene in ("", self.scene))
            and may_see(memory.visible_to, self.agent)
            and not (self.withheld and is_withheld(memory.field, self.withheld, policy))
            and (
                memory.confidence >= policy.recall.min_confidence
                or is_hard_limit(memory.field, policy)
            )
        )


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
        self,
        snapshot: Snapshot,
        items: Iterable[Item],
        policy: Policy,
        viewpoint: Viewpoint,
        now: datetime,
    ) -> None:
        self.snapshot, self.policy, self.viewpoint, self.now = snapshot, policy, viewpoint, now
        self.items = narrowest([i for i in items if viewpoint.admits(i.memory, policy)], viewpoint)
        memories = [item.memory for item in self.items]
        self.feedback = {
            memory.id: net_feedback(memory, snapshot.signals[memory.id])
            for memory in (memories if snapshot.signals else ())
            if memory.id in snapshot.signals
        }
        self.weights = [weight_of(m, policy, now, self.feedback.get(m.id, 0)) for m in memories]
        self.faded = {item for item in self.items if decay.is_outdated(item.memory, policy, now)}
        self.limits, self.session, self.lasting = self._always_on()

    def rivals(self, memory: Memory) -> list[Memory]:
        return self.snapshot.rivals.get(memory.id, [])

    def is_outdated(self, item: Item) -> bool:
        return item in self.faded or bool(self.rivals(item.memory))

    @cached_property
    def index(self) -> Index:
        return Index(self.items, self.policy)

    def rank(
        self, query: Query, limit: int, cut_off: float, only: Callable[[Memory], bool] | None = None
    ) -> Ranking:
        if not self.items:
            return Ranking([], [])
        relevance = self.index.relevance(query)
        scores = relevance * self.weights
        order = np.argsort(-scores, kind="stable")
        best = islice((i for i in order if only is None or only(self.items[i].memory)), limit)
        hits = [Hit(self.items[i], round(float(scores[i]), 4)) for i in best]
        criticised = []
        if min(self.feedback.values(), default=0) < 0:
            closest = np.argsort(-relevance, kind="stable")[:limit]
            close = [self.items[i] for i in closest if relevance[i] >= cut_off]
            criticised = [item for item in close if self.feedback.get(item.memory.id, 0) < 0]
        return Ranking([hit for hit in hits if hit.score >= cut_off], criticised)

    @cached_property
    def by_field(self) -> dict[str, list[Memory]]:
        return grouped(item.memory for item in self.items if item not in self.faded)

    @cached_property
    def defaults(self) -> dict[str, str]:
        filled = {item.memory.field for item in self.items}
        assumed = self.policy.cold_start.defaults
        return {field: value for field, value in assumed.items() if field not in filled}

    @cached_property
    def onboarding(self) -> list[Json]:
        cold_start, known = self.policy.cold_start, [*self.snapshot.items, *self.items]
        if max(len(self.snapshot.items), len(self.items)) >= cold_start.new_below_memories:
            return []
        filled = {item.memory.field for item in known}
        return [
            {"field": field, "text": wording.in_language(self.viewpoint.language)}
            for field, wording in cold_start.questions.items()
            if field not in filled
        ]

    @cached_property
    def directives(self) -> list[str]:
        return directives_for(self.by_field, self.defaults, self.policy)

    @cached_property
    def summarised(self) -> list[Item]:
        """What every prompt is told. The sensitive and the criticised come only when relevant."""
        return [
            item
            for item in self.lasting
            if not item.memory.sensitivity and self.feedback.get(item.memory.id, 0) >= 0
        ]

    @cached_property
    def summary(self) -> str:
        told = [item for item in self.limits if not item.memory.sensitivity]
        return join_sentences(
            item.words
            for item in [*self.summarised, *told]
            if item.memory.lifetime != Lifetime.SESSION
        )

    @cached_property
    def fields(self) -> Json:
        """The always-on profile, by namespace and field."""
        versions: dict[str, int] = defaultdict(int)
        for item in self.snapshot.items:
            memory = item.memory
            versions[memory.field] = max(versions[memory.field], memory.profile_version)
        shown = grouped(item.memory for item in [*self.session, *self.limits, *self.lasting])
        described = {
            field: self._field_json(field, memories) | {"version": versions[field]}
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

    def _always_on(self) -> tuple[list[Item], list[Item], list[Item]]:
        """Hard limits, session state, and as much of the rest as the profile has room for."""
        limits, session, rest = [], [], []
        for item, weight in zip(self.items, self.weights, strict=True):
            memory = item.memory
            if memory.lifetime == Lifetime.SESSION:
                session.append(item)
            elif is_hard_limit(memory.field, self.policy):
                limits.append(item)
            elif item not in self.faded and memory.field != EPISODE_FIELD:
                rest.append((round(weight, 2), memory.said_at, item))
        rest.sort(key=lambda entry: entry[:2], reverse=True)
        # Every field's best entry comes before any field's second, so that none crowds out another.
        seen: dict[str, int] = defaultdict(int)
        places = {}
        for _, _, item in rest:
            field = item.memory.field
            seen[field] += 1
            is_just_said = not item.memory.sealed
            places[item] = (not is_just_said, seen[field], field == NOTE_FIELD, field[0] != "b")
        room = max(self.policy.limits.max_profile_entries - len(limits), 0)
        return limits, session, sorted(places, key=places.__getitem__)[:room]


def narrowest(items: list[Item], viewpoint: Viewpoint) -> list[Item]:
    """Of a single-valued field, a scene's own value outranks the general one."""
    if not viewpoint.scene:
        return items
    own = {item.memory.field for item in items if item.memory.exclusive and item.memory.scene}
    return [
        item
        for item in items
        if item.memory.scene
        or item.memory.field not in own
        or item.memory.lifetime == Lifetime.SESSION
    ]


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


def as_sentence(words: str) -> str:
    if words.endswith((".", "!", "?", "。", "！", "？")):
        return words
    return words + ("。" if words[-1:] >= "\u3400" else ".")


def join_sentences(texts: Iterable[str]) -> str:
    return " ".join(map(as_sentence, texts)).replace("。 ", "。")
