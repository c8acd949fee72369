"""Hand each item to one reviewer at a time."""

from dataclasses import dataclass, replace
from datetime import timedelta
from enum import StrEnum, auto

from django.db.models import Case, F, Q, Value, When
from django.utils import timezone

from profiles.models import Project
from review.models import Harm, Skip, Ticket
from review.queue.budget import is_spent
from review.queue.lanes import Filters, Lane, Stage, lanes, ticketed
from review.queue.waiting import Item, first_of

# An open card renews it every 30 seconds.
LEASE = timedelta(seconds=100)
SKIP = timedelta(days=1)
# Enough that reviewers who ask at the same moment each find one without asking again.
TRIES = 4


class Lull(StrEnum):
    """Why there is no card to show."""

    EMPTY = auto()
    LEASED = auto()
    BUDGET = auto()
    SKIPPED = auto()


@dataclass(frozen=True)
class Dealt:
    item: Item | None = None
    lull: Lull | None = None


def deal(project: Project, filters: Filters, reviewer_id: int, after: Item | None = None) -> Dealt:
    """Lease the first item that no colleague has."""
    every = lanes(project, filters)
    rationed = filters.stage == Stage.OPEN and is_spent(project)
    offered = [lane for lane in every if not (rationed and lane.harm == Harm.LOW)]
    theirs = ticketed(Q(leased_until__gt=timezone.now()), ~Q(holder=reviewer_id))
    free = [lane.where(~theirs) for lane in offered]
    while items := first_of(project, free, TRIES, after and after.position):
        for item in items:
            # Checked again, as it may have been decided between the query and the lease.
            if take(item, reviewer_id) and is_in(offered, item):
                return Dealt(item)
    release(reviewer_id)
    if after:
        return Dealt(lull=Lull.EMPTY)
    if first_of(project, offered, 1):
        return Dealt(lull=Lull.LEASED)
    if rationed and first_of(project, every, 1):
        return Dealt(lull=Lull.BUDGET)
    skipped = lanes(project, replace(filters, stage=Stage.SKIPPED))
    has_skipped = filters.stage == Stage.OPEN and first_of(project, skipped, 1)
    return Dealt(lull=Lull.SKIPPED if has_skipped else Lull.EMPTY)


def is_in(chosen: list[Lane], item: Item) -> bool:
    alike = (lane for lane in reversed(chosen) if (lane.kind, lane.harm) == (item.kind, item.harm))
    return any(lane.rows.filter(id=item.id).exists() for lane in alike)


def take(item: Item, reviewer_id: int) -> bool:
    """Take or renew the lease, and give up any other. One UPDATE decides a race."""
    now = timezone.now()
    blank = Ticket(item_id=item.id, subject_id=item.subject_id)
    Ticket.objects.bulk_create([blank], ignore_conflicts=True)
    renewal = Q(holder=reviewer_id, leased_until__gt=now)
    available = renewal | Q(leased_until=None) | Q(leased_until__lte=now)
    taken = Ticket.objects.filter(available, item_id=item.id).update(
        holder=reviewer_id,
        leased_at=Case(When(renewal, then=F("leased_at")), default=Value(now)),
        leased_until=now + LEASE,
    )
    if taken:
        release(reviewer_id, ~Q(item_id=item.id))
    return bool(taken)


def release(reviewer_id: int, *conditions: Q) -> None:
    held = Ticket.objects.filter(*conditions, holder=reviewer_id)
    held.update(holder=None, leased_at=None, leased_until=None)


def skip(item: Item, reviewer_id: int) -> None:
    """Colleagues get it at once; this reviewer gets it again tomorrow."""
    Skip.objects.update_or_create(
        item_id=item.id,
        reviewer_id=reviewer_id,
        defaults={"subject_id": item.subject_id, "until": timezone.now() + SKIP},
    )
    release(reviewer_id, Q(item_id=item.id))


def clear_lapsed() -> None:
    now = timezone.now()
    Skip.objects.filter(until__lte=now).delete()
    in_force = Q(leased_until__gt=now) | Q(asked_until__gt=now)
    Ticket.objects.filter(escalated_at=None).exclude(in_force).delete()
