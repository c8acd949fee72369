"""Read a subject's portrait as it is at this moment."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import TypeVar

from profiles import hot_path
from profiles.models import Project, Subject
from profiles.presenting import memory_json
from profiles.previews import reread
from profiles.recall.cache import CACHE, Kept, stamp_of
from profiles.recall.context import Composer
from profiles.recall.items import Item, items_of
from profiles.recall.portrait import Json, Portrait, Viewpoint
from profiles.recall.snapshots import open_evidence
from profiles.recall.table import Table
from profiles.recall.weighing import Signal

Key = TypeVar("Key")
Value = TypeVar("Value")
MOST_VIEWS = 6


class View:
    def __init__(self, portrait: Portrait, version: int) -> None:
        self.portrait, self.version = portrait, version
        self.composer = Composer(portrait)

    @cached_property
    def profile(self) -> Json:
        summary = self.composer.whole_summary()
        return {"version": self.version, **self.portrait.fields, "summary": summary}

    def warm(self) -> None:
        """Work out now what the answer will need anyway."""
        portrait = self.portrait
        _ = self.profile, portrait.table.index, portrait.directives, portrait.onboarding

    def use_polished(self, summary: str) -> None:
        self.composer.polished = summary
        self.profile = self.profile | {"summary": self.composer.whole_summary()}


@dataclass(frozen=True)
class Reading:
    kept: Kept
    now: datetime
    # As its row was when the memories were read; None for a user of whom nothing is known.
    subject: Subject | None = None
    overlay: hot_path.Overlay = field(default_factory=hot_path.Overlay)

    def view(self, viewpoint: Viewpoint) -> View:
        kept, overlay = self.kept, self.overlay
        unsaved = frozenset((m.id, m.said_at, m.text) for m in overlay.memories)
        key = (viewpoint, unsaved, frozenset(overlay.hides), bool(unsaved) and overlay.version)
        if view := kept.views.get(key):
            return view
        table = kept.snapshot.table
        if overlay.hides:
            table = table.where(~table.with_ids(overlay.hides))
        if overlay.memories:
            table = Table.of(items_of(overlay.memories, kept.policy, self.now)) + table
        view = View(Portrait(kept.snapshot, table, kept.policy, viewpoint), kept.version)
        return remember(kept.views, key, view, MOST_VIEWS)

    def last_verdict(self, session_lookup: bytes) -> Signal | None:
        """The latest signal about a whole reply, while its session may still be going on."""
        signal, limits = self.kept.snapshot.verdicts.get(session_lookup), self.kept.policy.limits
        lasts = limits.session_ttl if session_lookup else limits.session_gap
        is_paused = self.subject and self.subject.use_paused
        return signal if signal and self.now - signal.at < lasts and not is_paused else None

    def present(self, items: Sequence[Item]) -> list[Json]:
        """In the API's shape. Evidence is opened only for what is recalled, and then once."""
        kept = self.kept
        new = [item for item in items if item not in kept.presented]
        fresh = {}
        for item, evidence in zip(new, open_evidence(kept.snapshot.ring, new), strict=True):
            memory = item.memory
            rivals = [rival.id for rival in kept.snapshot.rivals.get(memory.id, ())]
            fresh[item] = memory_json(memory, kept.policy, evidence, rivals)
            if memory.sealed:
                kept.presented[item] = fresh[item]
        return [fresh.get(item) or kept.presented[item] for item in items]


def read(
    subject: Subject | None, project: Project, session_id: str | None, now: datetime
) -> Reading:
    overlay, policy = hot_path.Overlay(), project.policy
    if subject and hot_path.has_overlay(subject, now):
        overlay = hot_path.overlay_for(subject, project, session_id)
        if subject.due_at:
            # Turns that were no longer queued have been written since the row was read.
            subject = reread(subject)
    if subject is None:
        return Reading(Kept(policy, now), now)
    kept = CACHE.current(subject, policy, now)
    kept = kept or CACHE.load(subject.id, stamp_of(subject), policy, now)
    return Reading(kept, now, subject, overlay)


def remember(store: dict[Key, Value], key: Key, value: Value, most: int) -> Value:
    """Starting afresh when full needs no lock, and costs only some work done again."""
    if len(store) >= most:
        store.clear()
    store[key] = value
    return value
