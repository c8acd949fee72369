"""Load and open all that recall may show of a subject, in few and prepared queries."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID

import numpy as np
from django.db.models import Aggregate, BinaryField, F, Func, Q
from django.db.models.functions import Substr

from profiles.models import Evidence, Feedback, Memory
from profiles.models.memories import MemoryQuerySet
from profiles.models.recalls import SIGNAL_WEIGHTS
from profiles.policy.schema import Policy
from profiles.prepared import Prepared, Row, columns_of, instance, slot
from profiles.recall.items import Item, items_of
from profiles.recall.table import NONCE_START, NOTHING, Table, among
from profiles.recall.weighing import Signal
from profiles.sealing import KEY_ID_SIZE, Keyring
from profiles.vectors import reembed_soon

NONCE = Substr("sealed", KEY_ID_SIZE + 1, NONCE_START, output_field=BinaryField())
# What neither ranking nor an answer reads is left in the database.
UNREAD = {"project_id", "session_id", "cleared", "rule_id", "extractor", "hidden_at"}
UNREAD |= {"replaced_at", "confirmed_at", "valid_until"}
SHOWN = tuple(column for column in columns_of(Memory) if column not in UNREAD)
# Below this, one query for all of a subject's evidence costs less than one for each recall's.
FEW_QUOTES = 150


class Listing(Aggregate):
    """Ids and nonces as one value, which arrives sooner than thousands of rows."""

    template = "string_agg(%(expressions)s, ''::bytea)"
    arg_joiner = " || "
    output_field = BinaryField()
    entry = np.dtype([("id", "V16"), ("nonce", "i8")])


def recallable() -> MemoryQuerySet:
    return Memory.objects.recallable().filter(subject=slot("subject"))


EVERY_MEMORY = Prepared(lambda: recallable().values_list(*SHOWN))
EVERY_NONCE = Prepared(
    lambda: (
        recallable()
        .values("subject")
        .annotate(all=Listing(Func("id", function="uuid_send"), NONCE))
        .values_list("all")
    )
)
SOME_MEMORIES = Prepared(
    lambda: (
        Memory.objects.recallable()
        .filter(id__in=slot("some", "SELECT unnest(%s::uuid[])"))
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
    table: Table = NOTHING
    # The keys of this version's memories, which also open their evidence.
    ring: Keyring = field(default_factory=Keyring)
    # An active memory's id -> the pending memories that contradict it.
    rivals: dict[UUID, list[Memory]] = field(default_factory=dict)
    # Oldest first.
    signals: dict[UUID, list[Signal]] = field(default_factory=dict)
    # A session's lookup -> the latest signal about one of its replies as a whole.
    verdicts: dict[bytes, Signal] = field(default_factory=dict)

    @property
    def expires_at(self) -> datetime | None:
        passing = (item.memory for item in self.table.listed(self.table.columns["expires"]))
        memories = [*passing, *(rival for each in self.rivals.values() for rival in each)]
        return min((memory.expires_at for memory in memories if memory.expires_at), default=None)


def load(subject_id: UUID, policy: Policy, now: datetime, known: Table | None = None) -> Snapshot:
    """Of the `known` items, those that are still current are not opened again."""
    ring = Keyring()
    if known:
        kept, rows = changes_since(known, subject_id)
    else:
        kept, rows = NOTHING, EVERY_MEMORY.rows(subject=subject_id)
    fresh = items_of(ring.open_all(instance(Memory, row, SHOWN) for row in rows), policy, now)
    # An offer that had to be made afresh is an earlier ranker's in the row.
    if any(item.offer is not item.memory.offer for item in fresh):
        reembed_soon(subject_id)
    if not known and 0 < len(fresh) < FEW_QUOTES:
        evidence = ALL_EVIDENCE.rows(subject=subject_id)
        if len(evidence) < FEW_QUOTES:
            share_out(evidence, fresh)
    # One order however they were loaded, so that equal weights give the same context.
    snapshot = Snapshot((kept + Table.of(fresh)).newest_first(), ring)
    for row in RIVALS.rows(subject=subject_id):
        snapshot.rivals.setdefault(row[-1], []).extend(ring.open_all([instance(Memory, row)]))
    given = SIGNALS.rows(subject=subject_id, since=now - policy.limits.session_ttl)
    for memory_id, session_lookup, name, at in given:
        if memory_id:
            snapshot.signals.setdefault(memory_id, []).append(Signal(name, at))
        elif SIGNAL_WEIGHTS[name]:
            snapshot.verdicts[session_lookup] = Signal(name, at)
    return snapshot


def changes_since(known: Table, subject_id: UUID) -> tuple[Table, list[Row]]:
    """Those of the `known` that still hold, and the rows of all the others."""
    listing = b"".join(row[0] for row in EVERY_NONCE.rows(subject=subject_id))
    stored, held = np.frombuffer(listing, Listing.entry), known.columns["nonce"]
    new = [UUID(bytes=id_) for id_ in stored["id"][~among(stored["nonce"], held)].tolist()]
    return known.where(among(held, stored["nonce"])), SOME_MEMORIES.rows(some=new) if new else []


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
    opened = ring.open_all(instance(Evidence, row) for i in items for row in i.evidence or ())
    found: dict[UUID, list[Evidence]] = defaultdict(list)
    for each in sorted(opened, key=lambda each: each.said_at):
        found[each.memory_id].append(each)
    return [found[item.memory.id] for item in items]
