"""Load and open all that recall may show of a subject, in few and prepared queries."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from uuid import UUID

from django.db.models import BinaryField, F, Q
from django.db.models.functions import Substr
from django.db.models.lookups import In

from profiles.ciphers import NONCE_SIZE
from profiles.models import Evidence, Feedback, Memory
from profiles.models.memories import MemoryQuerySet
from profiles.models.recalls import SIGNAL_WEIGHTS
from profiles.policy.schema import Policy
from profiles.prepared import Prepared, Row, columns_of, instance, slot
from profiles.recall.items import Item, items_of
from profiles.recall.weighing import Signal
from profiles.sealing import KEY_ID_SIZE, Keyring
from profiles.vectors import reembed_soon

# Every change seals a memory anew, so its nonce names one version of one row.
NONCE = Substr("sealed", KEY_ID_SIZE + 1, NONCE_SIZE, output_field=BinaryField())
# What neither ranking nor an answer reads is left in the database.
UNREAD = {"project_id", "session_id", "cleared", "rule_id", "extractor", "hidden_at"}
UNREAD |= {"replaced_at", "confirmed_at", "valid_until"}
SHOWN = tuple(column for column in columns_of(Memory) if column not in UNREAD)
# Below this, one query for all of a subject's evidence costs less than one for each recall's.
FEW_QUOTES = 150


def recallable() -> MemoryQuerySet:
    return Memory.objects.recallable().filter(subject=slot("subject"))


def nonce_of(memory: Memory) -> bytes:
    return bytes(memory.sealed[KEY_ID_SIZE : KEY_ID_SIZE + NONCE_SIZE])


EVERY_MEMORY = Prepared(lambda: recallable().values_list(*SHOWN))
EVERY_NONCE = Prepared(lambda: recallable().values_list(NONCE))
BY_NONCE = Prepared(
    lambda: (
        recallable()
        .filter(In(NONCE, slot("some", "SELECT unnest(%s::bytea[])")))
        .values_list(*SHOWN)
    )
)
RIVALS = Prepared(
    lambda: (
        Memory.objects.pending()
        .consented()
        .filter(conflicts_as_new__subject=slot("subject"), conflicts_as_new__closed_at=None)
        .annotate(old_id=F("conflicts_as_new__old"))
    )
)
SIGNALS = Prepared(
    lambda: (
        Feedback.objects.filter(subject=slot("subject"))
        .filter(Q(memory_id__isnull=False) | Q(at__gt=slot("since")))
        .order_by("at")
        .values_list("memory_id", "recall__session_lookup", "signal", "at")
    )
)
ALL_EVIDENCE = Prepared(
    lambda: Evidence.objects.filter(subject=slot("subject")).order_by()[:FEW_QUOTES]
)
SOME_EVIDENCE = Prepared(
    lambda: Evidence.objects.filter(memory__in=slot("some", "SELECT unnest(%s::uuid[])"))
)


@dataclass(eq=False)
class Snapshot:
    items: list[Item] = field(default_factory=list)
    # The keys of this version's memories, which also open their evidence.
    ring: Keyring = field(default_factory=Keyring)
    # An active memory's id -> the pending memories that contradict it.
    rivals: dict[UUID, list[Memory]] = field(default_factory=dict)
    # Oldest first.
    signals: dict[UUID, list[Signal]] = field(default_factory=dict)
    # A session's lookup -> the latest signal about one of its replies as a whole.
    verdicts: dict[bytes, Signal] = field(default_factory=dict)

    @cached_property
    def field_versions(self) -> dict[str, int]:
        """The subject's version at each field's last change."""
        versions: dict[str, int] = {}
        for item in self.items:
            if (version := item.memory.profile_version) > versions.get(item.field, 0):
                versions[item.field] = version
        return versions

    @property
    def expires_at(self) -> datetime | None:
        rivals = (rival for each in self.rivals.values() for rival in each)
        memories = [*(item.memory for item in self.items), *rivals]
        return min((memory.expires_at for memory in memories if memory.expires_at), default=None)


def load(subject_id: UUID, policy: Policy, now: datetime, known: Sequence[Item] = ()) -> Snapshot:
    """Of the `known` items, those that are still current are not opened again."""
    snapshot = Snapshot()
    ring = snapshot.ring
    if known:
        by_nonce = {nonce_of(item.memory): item for item in known}
        nonces = [nonce for (nonce,) in EVERY_NONCE.rows(subject=subject_id)]
        snapshot.items = [by_nonce[nonce] for nonce in nonces if nonce in by_nonce]
        new = [nonce for nonce in nonces if nonce not in by_nonce]
        rows = BY_NONCE.rows(subject=subject_id, some=new) if new else []
    else:
        rows = EVERY_MEMORY.rows(subject=subject_id)
    opened = ring.open_all(instance(Memory, row, SHOWN) for row in rows)
    snapshot.items += (fresh := items_of(opened, policy, now))
    # An offer that had to be made afresh is an earlier ranker's in the row.
    if any(item.offer is not item.memory.offer for item in fresh):
        reembed_soon(subject_id)
    if not known and 0 < len(opened) < FEW_QUOTES:
        evidence = ALL_EVIDENCE.rows(subject=subject_id)
        if len(evidence) < FEW_QUOTES:
            share_out(evidence, snapshot.items)
    # One order however they were loaded, so that equal weights give the same context.
    snapshot.items.sort(key=lambda item: item.memory.said_at, reverse=True)
    for row in RIVALS.rows(subject=subject_id):
        snapshot.rivals.setdefault(row[-1], []).extend(ring.open_all([instance(Memory, row)]))
    given = SIGNALS.rows(subject=subject_id, since=now - policy.limits.session_ttl)
    for memory_id, session_lookup, name, at in given:
        if memory_id:
            snapshot.signals.setdefault(memory_id, []).append(Signal(name, at))
        elif SIGNAL_WEIGHTS[name]:
            snapshot.verdicts[session_lookup] = Signal(name, at)
    return snapshot


def share_out(evidence: Iterable[Row], items: Sequence[Item]) -> None:
    found: dict[UUID, list[Row]] = defaultdict(list)
    column = columns_of(Evidence).index("memory_id")
    for row in evidence:
        found[row[column]].append(row)
    for item in items:
        item.evidence = found[item.memory.id]


def open_evidence(ring: Keyring, items: Sequence[Item]) -> list[list[Evidence]]:
    """Each item's, oldest first."""
    if lacking := [item for item in items if item.evidence is None and item.memory.sealed]:
        share_out(SOME_EVIDENCE.rows(some=[item.memory.id for item in lacking]), lacking)
    opened = (ring.open_all(instance(Evidence, row) for row in i.evidence or ()) for i in items)
    return [sorted(evidence, key=lambda each: each.said_at) for evidence in opened]
