"""Read a subject's portrait as it is at this moment."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from profiles import hot_path, vectors
from profiles.models import Memory, Subject
from profiles.policy.schema import Policy
from profiles.recall.context import Composer
from profiles.recall.items import Item
from profiles.recall.portrait import Json, Portrait, Viewpoint
from profiles.recall.snapshots import Snapshot, snapshot_of


@dataclass(frozen=True)
class View:
    portrait: Portrait
    version: int

    @cached_property
    def composer(self) -> Composer:
        return Composer(self.portrait)

    @cached_property
    def profile(self) -> Json:
        return {"version": self.version, **self.portrait.fields, "summary": self.portrait.summary}


@dataclass(frozen=True)
class Reading:
    policy: Policy
    now: datetime
    version: int = 0
    snapshot: Snapshot = field(default_factory=Snapshot)
    overlay: hot_path.Overlay = field(default_factory=hot_path.Overlay)

    def view(self, viewpoint: Viewpoint) -> View:
        items = [item for item in self.snapshot.items if item.memory.id not in self.overlay.hides]
        items += unsaved_items(self.overlay.memories)
        return View(Portrait(self.snapshot, items, self.policy, viewpoint, self.now), self.version)


def read(subject: Subject | None, policy: Policy, session_id: str | None, now: datetime) -> Reading:
    if subject is None:
        return Reading(policy, now)
    overlay = hot_path.overlay_for(subject, policy, session_id)
    if hot_path.has_overlay(subject, now):
        subject.refresh_from_db()
    return Reading(policy, now, subject.version, snapshot_of(subject, now), overlay)


def unsaved_items(memories: Iterable[Memory]) -> list[Item]:
    return [Item.of(memory, vectors.embed(memory.text)) for memory in memories]
