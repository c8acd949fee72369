"""Count and list what is waiting for a reviewer. Nothing here opens anybody's words."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache, partial
from typing import Any
from uuid import UUID

from django.db.models import CharField, Count, F, Min, Q, QuerySet, UUIDField, Value
from django.db.models.functions import Cast
from django.utils import timezone

from profiles.models import Project
from profiles.prepared import Prepared
from review.models import Harm, Kind
from review.queue.lanes import Filters, Lane, Stage, lanes, time_allowed

EVERYTHING_OPEN = Filters()
CLAIM_COLUMNS = ("field", "source", "rule_id", "extractor", "language", "confidence")


@dataclass(frozen=True, kw_only=True)
class Item:
    """Its id is that of its memory, conflict, proposal or sample."""

    id: UUID
    kind: Kind
    harm: Harm
    subject_id: UUID
    # The claim in question: a conflict's newer side. A sampled drop has none.
    memory_id: UUID | None
    version: int
    # A candidate's hold, a conflict's or a proposal's reason, or what an audit samples.
    cause: str
    created_at: datetime
    due_at: datetime
    field: str
    source: str
    rule_id: str
    extractor: str
    language: str
    confidence: float

    @property
    def is_overdue(self) -> bool:
        return self.due_at <= timezone.now()

    @property
    def position(self) -> list[Any]:
        return [self.harm.value, self.created_at, self.id]


@dataclass(frozen=True)
class Backlog:
    by_kind: Counter[Kind]
    by_harm: Counter[Harm]
    overdue: int
    oldest_at: datetime | None

    @property
    def total(self) -> int:
        return self.by_kind.total()


def backlog(project: Project, filters: Filters = EVERYTHING_OPEN) -> Backlog:
    """Exact counts, in one query."""
    now = timezone.now()
    counts = [
        lane.rows.values_list(Value(lane.kind.value), Value(lane.harm.value)).annotate(
            total=Count("*"),
            late=Count("id", Q(created_at__lte=now - time_allowed(project.policy, lane.harm))),
            oldest=Min("created_at"),
        )
        for lane in lanes(project, filters)
    ]
    by_kind, by_harm, overdue, ages = Counter[Kind](), Counter[Harm](), 0, []
    for kind, harm, total, late, oldest in together(counts) if counts else ():
        by_kind[Kind(kind)] += total
        by_harm[Harm(harm)] += total
        overdue += late
        ages += [oldest] if oldest else []
    return Backlog(by_kind, by_harm, overdue, min(ages, default=None))


def waiting(
    project: Project,
    filters: Filters = EVERYTHING_OPEN,
    *,
    limit: int = 20,
    oldest_first: bool = False,
) -> list[Item]:
    """By harm and then due date, or else by age, in one query."""
    if filters.item_id or filters.subject_id:
        chosen = lanes(project, filters)
        rows = list(heads(chosen, limit)) if chosen else []
    else:
        prepared = prepared_heads(project, project.policy_version, filters, limit)
        rows = prepared.rows() if prepared else []
    items = in_order(project, rows)
    if oldest_first:
        items.sort(key=lambda item: item.created_at)
    return items[:limit]


@lru_cache(maxsize=512)
def prepared_heads(
    project: Project, policy_version: int, filters: Filters, limit: int
) -> Prepared | None:
    """Building this query costs more than running it."""
    chosen = lanes(project, filters)
    # A plan made without the values could not use the lanes' partial indexes.
    return Prepared(partial(heads, chosen, limit), keep_plan=False) if chosen else None


def find(project: Project, item_id: UUID, kind: str = "") -> Item | None:
    """The item, at whatever stage, unless it has been settled."""
    filters = Filters(stage=Stage.ANY, item_id=item_id, kind=kind)
    return next(iter(waiting(project, filters, limit=1)), None)


def first_of(
    project: Project, chosen: Sequence[Lane], limit: int, after: Sequence[Any] | None = None
) -> list[Item]:
    """`after` is an item's `position`."""
    if after:
        harm, created_at, item_id = after
        later = Q(created_at__gt=created_at) | Q(created_at=created_at, id__gt=item_id)
        chosen = [
            lane.where(later) if lane.harm == harm else lane for lane in chosen if lane.harm >= harm
        ]
    return in_order(project, heads(chosen, limit))[:limit] if chosen else []


def heads(chosen: Sequence[Lane], limit: int) -> QuerySet[Any, Any]:
    return together([columns(lane).order_by("created_at", "id")[:limit] for lane in chosen])


def in_order(project: Project, rows: Iterable[Any]) -> list[Item]:
    names = ("id", "kind", "harm", "subject_id", "memory_id", "version", "cause", "created_at")
    items = []
    for row in rows:
        given = dict(zip(names + CLAIM_COLUMNS, row, strict=True))
        given |= {"kind": Kind(given["kind"]), "harm": Harm(given["harm"])}
        due_at = given["created_at"] + time_allowed(project.policy, given["harm"])
        items.append(Item(due_at=due_at, **given))
    return sorted(items, key=lambda item: item.position)


def columns(lane: Lane) -> QuerySet[Any, Any]:
    own: dict[Kind, tuple[str, Any, str]] = {
        Kind.CANDIDATE: ("id", F("version"), "hold"),
        # Versions only rise, so their sum changes whenever either side does.
        Kind.CONFLICT: ("new", F("old__version") + F("new__version"), "reason"),
        Kind.AUDIT: ("memory", Value(1), "audited"),
    }
    memory, version, cause = own.get(lane.kind, ("memory", F("memory__version"), "reason"))
    return lane.rows.values_list(
        "id",
        Value(lane.kind.value),
        Value(lane.harm.value),
        "subject",
        Cast(memory, UUIDField()),
        version,
        Cast(cause, CharField()),
        "created_at",
        *(lane.claim + name for name in CLAIM_COLUMNS),
    )


def together(queries: Sequence[QuerySet[Any, Any]]) -> QuerySet[Any, Any]:
    first, *others = queries
    return first.union(*others, all=True) if others else first
