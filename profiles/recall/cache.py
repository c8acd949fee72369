"""Each process keeps recent subjects opened in its memory, and nowhere else.

Nothing kept is used until the subject's row, read for this very request, vouches for it.
"""

import threading
from collections import OrderedDict
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import TYPE_CHECKING
from uuid import UUID

from django.conf import settings
from django.utils import timezone

from profiles.models import Subject
from profiles.policy.schema import Policy
from profiles.prepared import Prepared, slot
from profiles.recall import snapshots
from profiles.recall.items import Item
from profiles.recall.portrait import Json
from profiles.recall.queries import Heard
from profiles.recall.snapshots import Snapshot

if TYPE_CHECKING:
    from profiles.recall.reading import View

# Decay and use counts move without a change of version, so they are read again after this long.
LIFETIME = timedelta(minutes=30)
# What a subject with no memories takes, counted in memories.
OVERHEAD = 10
Stamp = tuple[int, bool, list[str]]
STAMPS = Prepared(
    lambda: (
        Subject.objects.in_use()
        .filter(id__in=slot("some", "SELECT unnest(%s::uuid[])"))
        .values_list("id", "version", "use_paused", "consents")
    )
)


@dataclass(eq=False)
class Kept:
    """One version of a subject, and what has been worked out from it so far."""

    policy: Policy
    loaded_at: datetime
    stamp: Stamp = (0, False, [])
    snapshot: Snapshot = field(default_factory=Snapshot)
    views: dict[object, "View"] = field(default_factory=dict)
    presented: dict[Item, Json] = field(default_factory=dict)
    # These two outlive a change that takes no memory away. A query is the next one's history.
    heard: dict[str, Heard] = field(default_factory=dict)
    polished: dict[object, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.version = self.stamp[0]
        self.size = len(self.snapshot.table) + OVERHEAD
        self.expires_at = self.snapshot.expires_at

    def is_recent(self, policy: Policy, now: datetime) -> bool:
        return self.policy is policy and self.loaded_at <= now < self.loaded_at + LIFETIME

    def holds(self, stamp: Stamp, policy: Policy, now: datetime) -> bool:
        unexpired = self.expires_at is None or now < self.expires_at
        return self.stamp == stamp and unexpired and self.is_recent(policy, now)


class Cache:
    def __init__(self) -> None:
        self._kept: OrderedDict[UUID, Kept] = OrderedDict()
        self._size = 0
        self._lock = threading.Lock()

    def peek(self, subject_id: UUID) -> Kept | None:
        """Perhaps stale."""
        return self._kept.get(subject_id)

    def current(self, subject: Subject, policy: Policy, now: datetime) -> Kept | None:
        with self._lock:
            kept = self._kept.get(subject.id)
            if kept is None or not kept.holds(stamp_of(subject), policy, now):
                return None
            self._kept.move_to_end(subject.id)
            return kept

    def load(self, subject_id: UUID, stamp: Stamp, policy: Policy, now: datetime) -> Kept:
        """The stamp is read before the memories, so a race can only make it seem too old."""
        old = self.peek(subject_id)
        if old and old.is_recent(policy, now):
            snapshot = snapshots.load(subject_id, policy, now, old.snapshot.table)
            kept = Kept(policy, old.loaded_at, stamp, snapshot)
            if snapshot.table.includes(old.snapshot.table):
                kept.heard, kept.polished = old.heard, old.polished
        else:
            kept = Kept(policy, now, stamp, snapshots.load(subject_id, policy, now))
        self._replace(subject_id, kept)
        return kept

    def tidy(self) -> None:
        """Let go of what was erased or has grown old, even if its subject never comes back."""
        with self._lock:
            listed = list(self._kept.items())
        rows = STAMPS.rows(some=[subject_id for subject_id, _ in listed]) if listed else []
        stamps, now = {row[0]: row[1:] for row in rows}, timezone.now()
        for subject_id, kept in listed:
            if self.peek(subject_id) is not kept:
                continue
            if subject_id not in stamps or not kept.is_recent(kept.policy, now):
                self._replace(subject_id, None)
            elif not kept.holds(stamps[subject_id], kept.policy, now):
                self.load(subject_id, stamps[subject_id], kept.policy, now)

    def _replace(self, subject_id: UUID, kept: Kept | None) -> None:
        with self._lock:
            if old := self._kept.pop(subject_id, None):
                self._size -= old.size
            if kept:
                self._kept[subject_id] = kept
                self._size += kept.size
            while self._size > settings.RECALL_CACHE_MEMORIES:
                self._size -= self._kept.popitem(last=False)[1].size


def stamp_of(subject: Subject) -> Stamp:
    return subject.version, subject.use_paused, subject.consents


CACHE = Cache()
