"""Hand each item to one reviewer at a time."""

from dataclasses import dataclass, replace
from datetime import timedelta
from enum import StrEnum, auto

from django.db.models import Case, F, Q, Value, When
from django.utils import timezone

from profiles.models import Project
from review.models import Harm, Skip, Ticket
from review.queue.budget import is_spent
from review.queue.lanes import Filters, Stage, lanes
from review.queue.waiting import Item, first_of, waiting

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
    rationed = filters.stage == Stage.OPEN and is_spent(project)
    least_harm = Harm.MEDIUM if rationed else Harm.LOW
    free = replace(filters, reviewer_id=reviewer_id, leased=False, least_harm=least_harm)

    def next_few() -> list[Item]:
        if after:
            return first_of(project, lanes(project, free), TRIES, after.position)
        return waiting(project, free, limit=TRIES)

    while items := next_few():
        for item in items:
            # Checked again, as it may have been decided between the query and the lease.
            same = replace(filters, item_id=item.id, kind=item.kind, harm=item.harm)
            if take(item, reviewer_id) and any(lane.rows.exists() for lane in lanes(project, same)):
                return Dealt(item)
    release(reviewer_id)
    return Dealt(lull=Lull.EMPTY if after else why_none(project, free))


def why_none(project: Project, free: Filters) -> Lull:
    elsewhere = {Lull.LEASED: replace(free, leased=True)}
    if free.least_harm != Harm.LOW:
        elsewhere[Lull.BUDGET] = replace(free, least_harm=Harm.LOW)
    if free.stage == Stage.OPEN:
        elsewhere[Lull.SKIPPED] = replace(free, stage=Stage.SKIPPED)
    found = (lull for lull, filters in elsewhere.items() if waiting(project, filters, limit=1))
    return next(found, Lull.EMPTY)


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
