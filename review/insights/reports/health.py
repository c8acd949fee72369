"""Whether profiles are right, whether users are well served, and whether review keeps up."""

from django.db.models import Count, Exists, OuterRef, Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from privacy.models import Erasure
from profiles.models import Memory
from review.insights.cells import HIDDEN, MIN_USERS, Cells, Figure, Scope
from review.insights.facts import Metric
from review.insights.statistics import clustered_share
from review.insights.tables import Column, Row, Table, Unit, spread
from review.models import Audited, Fault, Kind, Ruling
from review.queue.waiting import waiting

# Rejected for one of these, a memory is clutter, but not untrue.
TRUE_BUT_UNWANTED = (Fault.TRIVIAL, Fault.DUPLICATE, Fault.UNSAFE)
RIGHT = Q(claim_right=True)
# Measure -> its label, what is sampled for it, and which verdicts count towards it.
AUDITED = {
    "accuracy": (_("Profile accuracy"), Audited.ACCEPT, RIGHT | Q(reason__in=TRUE_BUT_UNWANTED)),
    "dirty_rate": (_("Dirty memories"), Audited.ACCEPT, ~RIGHT),
    "missed_rate": (_("Wrongly dropped"), Audited.DROP, RIGHT),
    "reviewer_agreement": (_("Reviewer agreement"), Audited.DECISION, Q(agrees=True)),
}
RATES = [
    Column("helpful_rate", _("Helpful replies")),
    Column("first_turn_resolution", _("First-turn resolution")),
    Column("returning_users", _("Returning users")),
    Column("asked_again_rate", _("Asked again")),
    Column("reply_correction_rate", _("Replies corrected")),
    Column("stale_recall_rate", _("Stale recalls")),
    Column("user_correction_rate", _("Memories corrected by users")),
    Column("queue_seconds", _("Mean wait for review"), Unit.SECONDS),
    Column("recalls", _("Recalls"), Unit.COUNT),
    Column("disputes", _("Disputes"), Unit.COUNT),
]
MEANINGS = {
    "accuracy": _("Automatic accepts that were true of the user"),
    "dirty_rate": _("Automatic accepts that were untrue, trivial, repeated or unsafe"),
    "missed_rate": _("Automatic drops that should have been kept"),
    "reviewer_agreement": _("Decisions that a blind second review upheld"),
    "helpful_rate": _("Of the replies that were rated"),
    "first_turn_resolution": _("Needed no second try, and drew no complaint"),
    "returning_users": _("Also served in the four weeks before"),
    "asked_again_rate": _("Recalls after which the user asked again"),
    "reply_correction_rate": _("Recalls after which the user corrected the reply"),
    "stale_recall_rate": _("Prompts that held a possibly outdated memory"),
    "user_correction_rate": _("As a share of the memories accepted"),
    "recalls": _("For every user, known or not"),
    "queue_seconds": _("From entering the queue to a decision"),
}
METRICS = (
    *(Metric.SERVED, Metric.WITH_MEMORY, Metric.RATED_REPLY, Metric.CONVERSATION, Metric.ACTIVE),
    *(Metric.ASKED_AGAIN, Metric.REPLY_CORRECTED, Metric.ACCEPTED, Metric.CORRECTED),
    *(Metric.DISPUTED, Metric.WAITED),
)
OLDEST_ITEMS = 100


def rates(cells: Cells) -> Row:
    served = cells.all(Metric.SERVED)
    return {
        "helpful_rate": cells.all(Metric.RATED_REPLY).mean,
        "first_turn_resolution": cells.all(Metric.CONVERSATION).mean,
        "returning_users": cells.all(Metric.ACTIVE).mean,
        "asked_again_rate": served.share(cells.all(Metric.ASKED_AGAIN).count),
        "reply_correction_rate": served.share(cells.all(Metric.REPLY_CORRECTED).count),
        "stale_recall_rate": cells.all(Metric.WITH_MEMORY).mean,
        "user_correction_rate": cells.all(Metric.ACCEPTED).share(
            cells.all(Metric.CORRECTED).amount
        ),
        "queue_seconds": cells.all(Metric.WAITED).mean,
        "recalls": served.total,
        "disputes": cells.all(Metric.DISPUTED).total,
    }


def health_rows(scope: Scope) -> list[Row]:
    undivided = {
        "erasures": None if scope.is_narrowed else erasures(scope),
        "oldest_seconds": None if scope.is_narrowed else oldest_item(scope),
    }
    return [rates(scope.cells(*METRICS)) | undivided]


def trend_rows(scope: Scope) -> list[Row]:
    return [{"date": day} | rates(cells) for day, cells in scope.trend(*METRICS).items()]


def erasures(scope: Scope) -> Figure:
    asked = scope.project.erasures.filter(matched=True, requested_at__range=scope.span)
    found = asked.exclude(status=Erasure.Status.WITHDRAWN).aggregate(
        total=Count("id"), users=Count("lookup", distinct=True)
    )
    return HIDDEN if 0 < found["users"] < MIN_USERS else int(found["total"])


def oldest_item(scope: Scope) -> Figure:
    """As the queue stands now, whatever the dates."""
    items = waiting(scope.project, limit=OLDEST_ITEMS, oldest_first=True)
    if len({item.subject_id for item in items}) < MIN_USERS:
        return HIDDEN if items else None
    return (timezone.now() - items[0].created_at).total_seconds()


def audit_rows(scope: Scope) -> list[Row]:
    """Audits are few, so they are read as they are, which lets intervals allow for their users."""
    audits = Ruling.objects.verdicts().filter(
        project=scope.project, kind=Kind.AUDIT, at__range=scope.span, subject__isnull=False
    )
    if scope.language:
        audits = audits.filter(language=scope.language)
    if scope.scene:
        memory = Memory.objects.filter(id=OuterRef("memory_id"), scene=scope.scene)
        audits = audits.filter(Exists(memory))
    rows = []
    for name, (label, sampled, counts) in AUDITED.items():
        by_user = audits.filter(audited=sampled).values("subject")
        by_user = by_user.annotate(hits=Count("id", counts), total=Count("id"))
        clusters = list(by_user.values_list("hits", "total"))
        row: Row = {"measure": name, "label": str(label), "audits": HIDDEN if clusters else 0}
        if len(clusters) >= MIN_USERS:
            row |= spread("rate", clustered_share(clusters))
            row["audits"] = sum(total for _hits, total in clusters)
        else:
            row |= spread("rate", HIDDEN if clusters else None)
        rows.append(row)
    return rows


HEALTH = Table(
    "health",
    "One row of rates. Erasures and the oldest item have no scene or language, and are null "
    "under those filters.",
    [
        *RATES,
        Column("erasures", _("Erasures"), Unit.COUNT),
        Column("oldest_seconds", _("Oldest item in the queue"), Unit.SECONDS),
    ],
    health_rows,
)
HEALTH_TREND = Table(
    "health-trend",
    "The health rates by day or, over more than 45 days, by week.",
    [Column("date", _("Date"), Unit.DATE), *RATES],
    trend_rows,
)
AUDITS = Table(
    "audits",
    "What the random audits found, with 95% intervals clustered by user.",
    [
        Column("measure", _("Measure"), Unit.TEXT),
        Column("label", _("Label"), Unit.TEXT),
        Column("audits", _("Audits"), Unit.COUNT),
        Column("rate", _("Rate")),
        Column("low", _("Lower bound")),
        Column("high", _("Upper bound")),
    ],
    audit_rows,
)
