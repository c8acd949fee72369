"""The queue is a query: each lane is one table's rows of one kind and one level of harm.

Within a lane the oldest item is also the first due, so the head of the queue is found by reading
a few rows from each lane's index, however many are waiting.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any, Self
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet, TextChoices, Value
from django.db.models.expressions import Combinable
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from profiles.models import Conflict, Memory, Project, Proposal
from profiles.policy.schema import Policy
from profiles.reasons import Reason
from profiles.vocabulary import Hold, Status
from review.models import Harm, Kind, Sample, Skip, Ticket

# A sample that nobody has judged by then is dropped, as its conversation has been.
SAMPLE_LIFE = timedelta(days=7)


class Stage(TextChoices):
    OPEN = "open", _("To review")
    SKIPPED = "skipped", _("Skipped")
    ESCALATED = "escalated", _("Escalated")
    WITH_USER = "with_user", _("With the user")
    POOL = "pool", _("Pool")
    # Whatever a reviewer can act on, wherever it is.
    ANY = "any", _("All")


@dataclass(frozen=True, kw_only=True)
class Filters:
    stage: str = Stage.OPEN
    kind: str = ""
    harm: int | None = None
    field: str = ""
    language: str = ""
    source: str = ""
    extractor: str = ""
    rule_id: str = ""
    subject_id: UUID | None = None
    item_id: UUID | None = None
    overdue: bool = False
    # Leaves out what this member of staff has skipped, and audits of their own decisions.
    reviewer_id: int | None = None
    # Only what that reviewer's colleagues have open, or only what they do not.
    leased: bool | None = None
    least_harm: Harm = Harm.LOW


@dataclass(frozen=True)
class Lane:
    kind: Kind
    harm: Harm
    table: QuerySet[Any]
    conditions: tuple[Any, ...] = ()
    # The path from a row to the claim's columns.
    claim: str = ""
    # Where it belongs when no ticket says otherwise.
    stage: Stage = Stage.OPEN

    def where(self, *conditions: Any, **columns: Any) -> Self:
        return replace(self, conditions=(*self.conditions, *conditions, Q(**columns)))

    @property
    def rows(self) -> QuerySet[Any]:
        return self.table.filter(*self.conditions)


def time_allowed(policy: Policy, harm: int) -> timedelta:
    review = policy.review
    return (review.high_harm_due, review.medium_harm_due, review.low_harm_due)[harm - 1]


def before(now: datetime, span: timedelta) -> Combinable:
    """Left for Postgres to subtract: in a prepared query, every moment is the time of the run."""
    return Value(now) - span


def lanes(project: Project, filters: Filters) -> list[Lane]:
    now = timezone.now()
    every = [*candidate_lanes(project, now)] if filters.kind in ("", Kind.CANDIDATE) else []
    every += other_lanes(project, now) if filters.kind != Kind.CANDIDATE else ()
    return [
        narrowed(staged, filters, project.policy, now)
        for lane in every
        if filters.kind in ("", lane.kind) and filters.harm in (None, lane.harm)
        if lane.harm <= filters.least_harm
        if (staged := at_stage(lane, filters, now))
    ]


def guarded_fields(policy: Policy) -> list[str]:
    return [name for name, spec in policy.fields.items() if spec.high_impact or spec.hard_limit]


def candidate_lanes(project: Project, now: datetime) -> Iterator[Lane]:
    policy = project.policy
    pending = Memory.objects.pending().filter(project=project)
    guarded, sensitive = Q(field__in=guarded_fields(policy)), ~Q(sensitivity="")

    def lane(harm: Harm, hold: Hold, *conditions: Any, stage: Stage = Stage.OPEN) -> Lane:
        return Lane(Kind.CANDIDATE, harm, pending, conditions, stage=stage).where(hold=hold)

    yield lane(Harm.HIGH, Hold.PRIVILEGE)
    # Two lanes and not one OR, so that each has an index of its own.
    yield lane(Harm.HIGH, Hold.DOUBT, sensitive)
    yield lane(Harm.HIGH, Hold.DOUBT, guarded, ~sensitive)
    unopposed = ~Exists(Conflict.objects.open().filter(new=OuterRef("id")))
    yield lane(Harm.MEDIUM, Hold.CONFLICT, unopposed)
    ordinary = lane(Harm.LOW, Hold.DOUBT, ~guarded, ~sensitive)
    if policy.review.daily_budget:
        in_time = Q(created_at__gt=before(now, policy.review.low_harm_due))
        yield ordinary.where(in_time)
        yield replace(ordinary.where(~in_time), stage=Stage.WITH_USER)
    else:
        yield ordinary
    yield lane(Harm.MEDIUM, Hold.CONFIRMATION, stage=Stage.WITH_USER)
    yield lane(Harm.MEDIUM, Hold.CONSENT, stage=Stage.WITH_USER)
    yield lane(Harm.LOW, Hold.POOL, stage=Stage.POOL)


def other_lanes(project: Project, now: datetime) -> Iterator[Lane]:
    ours = Q(project=project, closed_at=None, subject__erased_at=None)

    def unexpired(side: str) -> Q:
        return Q(**{f"{side}__expires_at": None}) | Q(**{f"{side}__expires_at__gt": now})

    conflicts = Conflict.objects.filter(ours, unexpired("new"))
    grave = Q(new__field__in=guarded_fields(project.policy)) | ~Q(new__sensitivity="")
    yield Lane(Kind.CONFLICT, Harm.HIGH, conflicts, (grave,), "new__")
    yield Lane(Kind.CONFLICT, Harm.MEDIUM, conflicts, (~grave,), "new__")

    in_use = Q(memory__status=Status.ACTIVE, memory__hidden_at=None) & unexpired("memory")
    proposals, disputed = Proposal.objects.filter(ours, in_use), Q(reason=Reason.DISPUTED)
    yield Lane(Kind.DISPUTE, Harm.HIGH, proposals, (disputed,), "memory__")
    yield Lane(Kind.RECHECK, Harm.MEDIUM, proposals, (~disputed,), "memory__")

    # Ahead of the ordinary doubts, or a backlog would stop all measuring.
    readable = Q(turn=None, memory__hidden_at=None) | Q(turn__sealed__gt=b"")
    audits = Lane(Kind.AUDIT, Harm.MEDIUM, Sample.objects.all())
    recent = Q(created_at__gt=before(now, SAMPLE_LIFE))
    yield audits.where(ours, readable, recent, ruling__undone_at=None)


def ticketed(*conditions: Q) -> Exists:
    return Exists(Ticket.objects.filter(*conditions, item_id=OuterRef("id")))


def skipped_by(reviewer_id: int | None, now: datetime) -> Exists:
    return Exists(Skip.objects.filter(reviewer=reviewer_id, until__gt=now, item_id=OuterRef("id")))


def at_stage(lane: Lane, filters: Filters, now: datetime) -> Lane | None:
    escalated, asked = Q(escalated_at__isnull=False), Q(asked_until__gt=now)
    match filters.stage:
        case Stage.ANY:
            return lane
        case Stage.ESCALATED:
            return lane.where(ticketed(escalated))
        case Stage.WITH_USER if lane.stage != Stage.WITH_USER:
            return lane.where(ticketed(asked))
        case Stage.SKIPPED:
            return lane.where(skipped_by(filters.reviewer_id, now), ~ticketed(escalated | asked))
        case stage if stage != lane.stage:
            return None
        case Stage.WITH_USER:
            return lane.where(~ticketed(escalated))
        case Stage.OPEN if filters.reviewer_id:
            return lane.where(~ticketed(escalated | asked), ~skipped_by(filters.reviewer_id, now))
    return lane.where(~ticketed(escalated | asked))


def narrowed(lane: Lane, filters: Filters, policy: Policy, now: datetime) -> Lane:
    names = ("field", "language", "source", "extractor", "rule_id")
    columns = {lane.claim + name: getattr(filters, name) for name in names}
    columns |= {"subject": filters.subject_id, "id": filters.item_id}
    if filters.overdue:
        columns["created_at__lte"] = before(now, time_allowed(policy, lane.harm))
    lane = lane.where(**{column: value for column, value in columns.items() if value})
    if filters.leased is not None:
        theirs = ticketed(Q(leased_until__gt=now), ~Q(holder=filters.reviewer_id))
        lane = lane.where(theirs if filters.leased else ~theirs)
    if lane.kind == Kind.AUDIT and filters.reviewer_id:
        return lane.where(~Q(ruling__reviewer=filters.reviewer_id))
    return lane
