"""Where memories come from and how they fare, and whether profiles keep growing."""

from django.db.models import TextChoices
from django.utils.translation import gettext_lazy as _

from profiles.vocabulary import Source
from review.insights.cells import HIDDEN, Cell, Scope
from review.insights.facts import JOINT, ORIGIN_METRICS, Metric
from review.insights.statistics import wilson
from review.insights.tables import Column, Row, Table, Unit, spread

# An origin is flagged if it adds at least this share, and is surely right less often than this.
ADDS_MUCH = 0.1
SELDOM_RIGHT = 0.6


class Origin(TextChoices):
    """In the order of a tally's key."""

    SOURCE = "source", _("Source")
    RULE = "rule", _("Rule")
    EXTRACTOR = "extractor", _("Extractor version")


def origin_rows(scope: Scope) -> list[Row]:
    cells = scope.cells(*ORIGIN_METRICS)
    everything, rows = cells.all(Metric.ADDED), []
    for place, origin in enumerate(Origin):

        def part(key: str, place: int = place) -> str:
            return key.split(JOINT, 2)[place]

        added, settled = cells.by(Metric.ADDED, part), cells.by(Metric.SETTLED, part)
        # Among hidden rows, an order by size would still tell which is larger.
        for name in sorted(added, key=lambda n: (-added[n].count * added[n].is_shown, n)):
            label = Source(name).label if origin == Origin.SOURCE else name or _("None")
            row = {"origin": origin, "name": name, "label": str(label)}
            rows.append(row | fate(added[name], settled[name], everything.count))
    return rows


def fate(added: Cell, settled: Cell, everything: int) -> Row:
    right = wilson(settled.amount, settled.count) if settled.is_shown else None
    share = added.count / everything
    return {
        "added": added.total,
        "share": added.guard(share),
        "used": added.mean,
        "confirmed": settled.guard(settled.amount / added.count) if added.is_shown else HIDDEN,
        "rejected": settled.guard((settled.count - settled.amount) / added.count)
        if added.is_shown
        else HIDDEN,
        **spread("right", right or (HIDDEN if settled.count else None)),
        "flagged": bool(right and right.high < SELDOM_RIGHT and share >= ADDS_MUCH),
    }


def growth_rows(scope: Scope) -> list[Row]:
    rows = []
    for day, cells in scope.trend(Metric.PROFILE, Metric.SWELLING).items():
        profiles = cells.all(Metric.PROFILE)
        swelling = profiles.share(cells.all(Metric.SWELLING).count)
        rows.append({"date": day, "memories": profiles.mean, "swelling": swelling})
    return rows


def swelling_share(scope: Scope) -> float | None:
    """Of the users served, if enough profiles are swelling to speak of."""
    cells = scope.cells(Metric.PROFILE, Metric.SWELLING)
    swelling, served = cells.all(Metric.SWELLING), cells.all(Metric.PROFILE)
    return swelling.count / served.count if swelling.is_shown and served.count else None


ORIGINS = Table(
    "origins",
    "The memories added in these days by source, rule and extractor version, and what has become "
    "of them since. `right` is the share confirmed of those confirmed or rejected.",
    [
        Column("origin", _("Origin"), Unit.TEXT),
        Column("name", _("Name"), Unit.TEXT),
        Column("added", _("Added"), Unit.COUNT),
        Column("share", _("Share")),
        Column("used", _("Used")),
        Column("confirmed", _("Confirmed")),
        Column("rejected", _("Rejected")),
        Column("right", _("Right when checked")),
        Column("low", _("Lower bound")),
        Column("high", _("Upper bound")),
        Column("flagged", _("Adds much, seldom right"), Unit.FLAG),
    ],
    origin_rows,
)
GROWTH = Table(
    "growth",
    "The size of the profiles of the users served, and the share that keep swelling.",
    [
        Column("date", _("Date"), Unit.DATE),
        Column("memories", _("Memories a user"), Unit.NUMBER),
        Column("swelling", _("Swelling profiles")),
    ],
    growth_rows,
)
