"""Confidence against reviewers' verdicts, and what another threshold or cut-off would do."""

from collections import defaultdict
from collections.abc import Mapping

from django.utils.translation import gettext_lazy as _

from review.insights.cells import HIDDEN, Cell, Cells, Scope, together
from review.insights.facts import BANDS, JOINT, Metric
from review.insights.statistics import Curve, Interval, wilson
from review.insights.tables import Column, Row, Table, Unit, spread

Bands = Mapping[int, Cell]
MIN_VERDICTS = 30
MIN_BANDS = 3
# In a band's error rate, the fitted curve counts as this many verdicts.
CURVE_WEIGHT = 10


def bands_of(cells: Cells, metric: Metric, field: str = "") -> Bands:
    bands = defaultdict[int, Cell](Cell)
    for key, cell in cells[metric].items():
        name, _joint, band = key.rpartition(JOINT)
        if field in ("", name):
            bands[int(band)] += cell
    return bands


def middle(band: int) -> float:
    return (band + 0.5) / BANDS


def curve_of(judged: Bands) -> Curve | None:
    verdicts = together(judged.values())
    if not verdicts.is_shown or verdicts.count < MIN_VERDICTS or len(judged) < MIN_BANDS:
        return None
    return Curve.fit([(middle(band), cell.amount, cell.count) for band, cell in judged.items()])


def band_rows(bands: Bands, count: str, rate: str) -> list[Row]:
    """Each band's rate with its interval, from the lowest band that holds anything."""
    rows = []
    for band in range(min(bands, default=BANDS), BANDS):
        cell = bands.get(band, Cell())
        interval = wilson(cell.amount, cell.count) if cell.is_shown else None
        row = {"from": band / BANDS, "to": (band + 1) / BANDS, count: cell.total}
        rows.append(row | spread(rate, interval or (HIDDEN if cell.count else None)))
    return rows


def calibration_rows(scope: Scope) -> list[Row]:
    judged = bands_of(scope.cells(Metric.JUDGED), Metric.JUDGED, scope.field)
    return band_rows(judged, "verdicts", "right") if together(judged.values()).is_shown else []


def score_rows(scope: Scope) -> list[Row]:
    scored = bands_of(scope.cells(Metric.SCORED), Metric.SCORED)
    return band_rows(scored, "ratings", "helpful") if together(scored.values()).is_shown else []


def threshold_rows(scope: Scope) -> list[Row]:
    cells = scope.cells(Metric.GATED, Metric.JUDGED)
    gated = bands_of(cells, Metric.GATED, scope.field)
    judged = bands_of(cells, Metric.JUDGED, scope.field)
    curve = curve_of(judged)
    policy, weeks = scope.project.policy, scope.days / 7
    lowest = min(int(policy.limits.drop_below * BANDS + 1e-9), BANDS - 1)
    current = policy.threshold(scope.field)
    rows = []
    for edge in range(lowest, BANDS):
        queued = together(cell for band, cell in gated.items() if band < edge)
        above = {band: cell for band, cell in gated.items() if band >= edge}
        accepted = together(above.values())
        errors = expected_errors(curve, judged, above, weeks) if curve else None
        row = {
            "threshold": edge / BANDS,
            "current": min(round(current * BANDS), BANDS - 1) == edge,
            "queued": queued.guard(queued.count / weeks),
            "accepted": accepted.guard(accepted.count / weeks),
        }
        rows.append(row | spread("errors", HIDDEN if accepted.total is HIDDEN else errors))
    return rows


def expected_errors(curve: Curve, judged: Bands, accepted: Bands, weeks: float) -> Interval:
    """Each band goes by its own verdicts, leaning on the curve where they are few.

    Adding up the bands' bounds treats them as moving together, which errs on the wide side.
    """
    chances = []
    for band, cell in accepted.items():
        own, lent = judged.get(band, Cell()), CURVE_WEIGHT * curve.at(middle(band)).estimate
        chances.append((cell.count / weeks, wilson(own.amount + lent, own.count + CURVE_WEIGHT)))
    return Interval(
        sum(volume * (1 - right.estimate) for volume, right in chances),
        sum(volume * (1 - right.high) for volume, right in chances),
        sum(volume * (1 - right.low) for volume, right in chances),
    )


RIGHT, HELPFUL = Column("right", _("Found right")), Column("helpful", _("Helpful"))
QUEUED = Column("queued", _("Queued a week"), Unit.NUMBER)
ERRORS = Column("errors", _("Errors a week"), Unit.NUMBER)
EDGES = [Column("from", _("From"), Unit.NUMBER), Column("to", _("To"), Unit.NUMBER)]
BOUNDS = [Column("low", _("Lower bound")), Column("high", _("Upper bound"))]
CALIBRATION = Table(
    "calibration",
    "How often reviewers found candidates right, by band of confidence.",
    [*EDGES, Column("verdicts", _("Verdicts"), Unit.COUNT), RIGHT, *BOUNDS],
    calibration_rows,
)
SCORES = Table(
    "scores",
    "How often a recalled memory was rated helpful, by band of its score.",
    [*EDGES, Column("ratings", _("Ratings"), Unit.COUNT), HELPFUL, *BOUNDS],
    score_rows,
)
THRESHOLDS = Table(
    "thresholds",
    "For each confidence threshold, the candidates a week that it would queue or accept, and "
    "the errors to expect among those accepted.",
    [
        Column("threshold", _("Threshold"), Unit.NUMBER),
        Column("current", _("In force"), Unit.FLAG),
        QUEUED,
        Column("accepted", _("Accepted a week"), Unit.NUMBER),
        ERRORS,
        Column("low", _("Lower bound"), Unit.NUMBER),
        Column("high", _("Upper bound"), Unit.NUMBER),
    ],
    threshold_rows,
)
