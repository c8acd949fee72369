"""A subject's recallable memories, opened once and kept until anything about them changes."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from profiles import vectors
from profiles.models import Conflict, Evidence, Feedback, Memory, Subject
from profiles.recall.items import Item
from profiles.sealing import Keyring


class Signal(NamedTuple):
    name: str
    at: datetime


@dataclass(eq=False)
class Snapshot:
    items: list[Item] = field(default_factory=list)
    # An active memory's id -> the pending memories that contradict it.
    rivals: dict[UUID, list[Memory]] = field(default_factory=dict)
    signals: dict[UUID, list[Signal]] = field(default_factory=dict)

    def evidence(self, memories: list[Memory]) -> dict[UUID, list[Evidence]]:
        found: dict[UUID, list[Evidence]] = defaultdict(list)
        stored = [memory.id for memory in memories if memory.sealed]
        for each in Keyring().open_all(Evidence.objects.filter(memory__in=stored)):
            found[each.memory_id].append(each)
        return found


def snapshot_of(subject: Subject, now: datetime) -> Snapshot:
    ring, snapshot = Keyring(), Snapshot()
    opened = ring.open_all(Memory.objects.recallable().filter(subject=subject.id))
    found = vectors.load(ring, subject.id, [memory.id for memory in opened])
    snapshot.items = [Item.of(m, found[m.id]) for m in opened if m.id in found]
    pairs = list(Conflict.objects.open().filter(subject=subject.id).values_list("old", "new"))
    pending = Memory.objects.pending().consented().filter(id__in=[new for _, new in pairs])
    by_id = {memory.id: memory for memory in ring.open_all(pending)}
    for old, new in pairs:
        if new in by_id:
            snapshot.rivals.setdefault(old, []).append(by_id[new])
    rated = Feedback.objects.filter(subject=subject.id).exclude(memory_id=None).order_by("at")
    for memory_id, name, at in rated.values_list("memory_id", "signal", "at"):
        snapshot.signals.setdefault(memory_id, []).append(Signal(name, at))
    return snapshot
