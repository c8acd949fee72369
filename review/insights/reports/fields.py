"""What each field costs, how far it gets, and whether it helps."""

from typing import Any

from django.utils.translation import gettext_lazy as _

from profiles.holdouts import may_withhold
from profiles.models import Project
from review.insights.cells import HIDDEN, Cells, Figure, Scope
from review.insights.experiments import Verdict
from review.insights.facts import Metric
from review.insights.reports.holdouts import State, holdout_row, newest_first
from review.insights.tables import Column, Row, Table, Unit, is_number, label_of

FUNNEL = {
    Metric.PROPOSED: Column("proposed", _("Proposed"), Unit.COUNT),
    Metric.ACCEPTED: Column("accepted", _("Accepted"), Unit.COUNT),
    Metric.RECALLED: Column("recalls", _("Recalled"), Unit.COUNT),
    Metric.INJECTED: Column("injected", _("Injected"), Unit.COUNT),
    Metric.RATED: Column("ratings", _("Rated"), Unit.COUNT),
    Metric.CORRECTED: Column("corrected", _("Corrected"), Unit.COUNT),
    Metric.DELETED: Column("deleted", _("Deleted"), Unit.COUNT),
}
# These count recalls; the other stages count memories.
OF_RECALLS = [FUNNEL[Metric.RECALLED], FUNNEL[Metric.INJECTED], FUNNEL[Metric.RATED]]
COMPARED = (Metric.RATED_WITH, Metric.RATED_WITHOUT)
ADVICE = {
    Verdict.HELPS: _("Keep it, and consider asking more users for it."),
    Verdict.HARMS: _("Look for wrong or outdated values. If there are none, block the field."),
    Verdict.NEGLIGIBLE: _("Block the field to save its tokens and review time."),
    Verdict.ASSOCIATION_ONLY: _("Start a holdout to learn whether the field is the cause."),
    Verdict.NOT_ENOUGH_DATA: _("Send more feedback, or start a holdout on a business event."),
}
HARD_LIMIT = _("Keep it. It is a hard limit, and is never withheld.")
WAIT = _("Wait for its holdout to end.")
INCONCLUSIVE = _("Its holdout could not tell. Run a longer one, or hold out more users.")
ORDER = [Verdict.HARMS, Verdict.HELPS, Verdict.NEGLIGIBLE]


def field_rows(scope: Scope) -> list[Row]:
    """Every field of the policy, so that the presence of a row gives nothing away."""
    policy = scope.project.policy
    cells = scope.cells(*FUNNEL, *COMPARED, Metric.HOLDING, Metric.ACTIVE, Metric.REVIEWED)
    results, running = holdouts_by_field(scope.project)
    rows = []
    for field in [name for name in policy.fields if scope.field in ("", name)]:
        row = {"field": field, "label": label_of(field, policy)} | figures(cells, field)
        result = results.get(field)
        known = Verdict.ASSOCIATION_ONLY if is_number(row["association"]) else None
        verdict = result["verdict"] if result else known or Verdict.NOT_ENOUGH_DATA
        advice: Any = ADVICE[verdict]
        if not may_withhold(field, policy):
            advice = HARD_LIMIT
        elif verdict not in ORDER and (result or field in running):
            advice = WAIT if field in running else INCONCLUSIVE
        row |= {"verdict": verdict, "advice": str(advice), "holdout_running": field in running}
        row |= {name: result and result[name] for name in ("effect", "low", "high", "event_type")}
        rows.append(row | {"holdout_id": result and result["id"]})
    return sorted(rows, key=prominence)


def figures(cells: Cells, field: str) -> Row:
    injected, reviewed = cells[Metric.INJECTED][field], cells[Metric.REVIEWED][field]
    holding = cells[Metric.HOLDING][field]
    coverage = cells.all(Metric.ACTIVE).share(holding.count)
    return {
        "coverage": HIDDEN if holding.total is HIDDEN else coverage,
        **{column.name: cells[metric][field].total for metric, column in FUNNEL.items()},
        "tokens": injected.guard(round(injected.amount)),
        "tokens_each": injected.mean,
        "review_seconds": reviewed.guard(reviewed.amount),
        **comparison(cells, field),
    }


def comparison(cells: Cells, field: str) -> Row:
    with_it, without = (cells[metric][field].mean for metric in COMPARED)
    association: Figure = HIDDEN if HIDDEN in (with_it, without) else None
    if isinstance(with_it, float) and isinstance(without, float):
        association = with_it - without
    return {"helpful_with": with_it, "helpful_without": without, "association": association}


def holdouts_by_field(project: Project) -> tuple[dict[str, Row], set[str]]:
    """Each field's latest result, preferring one that could tell; and the fields now held out."""
    rows = list(map(holdout_row, newest_first(project)))
    finished = [row for row in reversed(rows) if row["state"] == State.FINISHED]
    finished.sort(key=lambda row: row["verdict"] in ORDER)
    running = {row["field"] for row in rows if row["state"] == State.RUNNING}
    return {row["field"]: row for row in finished}, running


def prominence(row: Row) -> tuple[int, float]:
    rank = ORDER.index(row["verdict"]) if row["verdict"] in ORDER else len(ORDER)
    return rank, -row["recalls"] if is_number(row["recalls"]) else 0


def comparison_rows(scope: Scope) -> list[Row]:
    periods = scope.trend(*COMPARED, key=scope.field or None)
    fields = [name for name in scope.project.policy.fields if scope.field in ("", name)]
    return [
        {"date": day, "field": field} | comparison(cells, field)
        for field in fields
        for day, cells in periods.items()
    ]


COMPARISON = [
    Column("helpful_with", _("Helpful with it")),
    Column("helpful_without", _("Helpful without it")),
    Column("association", _("Association"), Unit.POINTS),
]
FIELDS = Table(
    "fields",
    "Each field's coverage, funnel, cost and verdict. Only a finished holdout gives an `effect`; "
    "`association` is helpful with minus helpful without, and says nothing of cause.",
    [
        Column("field", _("Field"), Unit.TEXT),
        Column("label", _("Label"), Unit.TEXT),
        Column("verdict", _("Verdict"), Unit.TEXT),
        Column("advice", _("What to do"), Unit.TEXT),
        Column("coverage", _("Coverage")),
        *FUNNEL.values(),
        Column("tokens", _("Tokens"), Unit.COUNT),
        Column("tokens_each", _("Tokens a prompt"), Unit.NUMBER),
        Column("review_seconds", _("Review time"), Unit.SECONDS),
        *COMPARISON,
        Column("effect", _("Effect"), Unit.POINTS),
        Column("low", _("Lower bound"), Unit.POINTS),
        Column("high", _("Upper bound"), Unit.POINTS),
        Column("event_type", _("Outcome"), Unit.TEXT),
        Column("holdout_id", _("Holdout"), Unit.TEXT),
        Column("holdout_running", _("Holdout running"), Unit.FLAG),
    ],
    field_rows,
)
FIELD_TREND = Table(
    "field-trend",
    "The helpful rate of replies with and without each field, over time.",
    [Column("field", _("Field"), Unit.TEXT), Column("date", _("Date"), Unit.DATE), *COMPARISON],
    comparison_rows,
)
