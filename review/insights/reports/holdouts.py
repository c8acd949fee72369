"""Each holdout, with its progress or its result."""

from django.db.models import TextChoices
from django.utils.translation import gettext_lazy as _

from profiles.models import Holdout, Project
from profiles.models.holdouts import HoldoutQuerySet
from review.insights.cells import HIDDEN, MIN_USERS, Scope
from review.insights.experiments import Verdict, arm, effect_of, is_lopsided, verdict_of
from review.insights.statistics import ERROR_RATE
from review.insights.tables import Column, Row, Table, Unit, label_of, spread
from review.models import Finding


class State(TextChoices):
    RUNNING = "running", _("Running")
    FINISHED = "finished", _("Finished")
    STOPPED = "stopped", _("Stopped early")


def newest_first(project: Project) -> HoldoutQuerySet:
    return Holdout.objects.filter(project=project).select_related("finding").order_by("-started_at")


def holdout_rows(scope: Scope) -> list[Row]:
    """Never by scene or language: among enough subgroups, one always shows an effect."""
    return list(map(holdout_row, newest_first(scope.project).during(*scope.span)))


def holdout_row(holdout: Holdout) -> Row:
    finding: Finding | None = getattr(holdout, "finding", None)
    state = State.FINISHED if finding and finding.is_final else State.RUNNING
    row = dict.fromkeys(column.name for column in HOLDOUTS.columns) | {
        "holdout": holdout,
        "id": str(holdout.id),
        "field": holdout.field,
        "label": label_of(holdout.field, holdout.project.policy),
        "event_type": holdout.event_type or None,
        "fewer_is_better": holdout.fewer_is_better,
        "share": holdout.share,
        "margin": holdout.margin,
        "started_on": holdout.started_at.date(),
        "ends_on": holdout.until.date(),
        "state": State.STOPPED if holdout.stopped_at else state,
        "verdict": Verdict.NOT_ENOUGH_DATA,
    }
    if finding is None:
        return row
    effect = effect_of(finding)
    for name, counts in finding.arms.items():
        for column, users in (("users", counts["entered"]), ("measured", counts["size"])):
            row[f"{column}_{name}"] = HIDDEN if 0 < users < MIN_USERS else users
        row[f"rate_{name}"] = arm(finding, name).mean if effect else None
    return row | {
        **spread("effect", effect),
        "verdict": verdict_of(finding),
        "family": finding.family,
        "confidence": 1 - ERROR_RATE / finding.family,
        "days_needed": finding.days_needed,
        "lopsided": is_lopsided(finding),
    }


HOLDOUTS = Table(
    "holdouts",
    "The holdouts that ran in these days. None shows an effect before its last day.",
    [
        Column("id", _("Id"), Unit.TEXT),
        Column("field", _("Field"), Unit.TEXT),
        Column("event_type", _("Outcome"), Unit.TEXT),
        Column("fewer_is_better", _("Fewer of these events is better"), Unit.FLAG),
        Column("share", _("Share of users who go without")),
        Column("margin", _("Smallest effect that matters"), Unit.POINTS),
        Column("started_on", _("From"), Unit.DATE),
        Column("ends_on", _("To"), Unit.DATE),
        Column("state", _("State"), Unit.TEXT),
        Column("verdict", _("Verdict"), Unit.TEXT),
        Column("users_given", _("Users with it"), Unit.COUNT),
        Column("users_withheld", _("Users without it"), Unit.COUNT),
        Column("measured_given", _("Measured users with it"), Unit.COUNT),
        Column("measured_withheld", _("Measured users without it"), Unit.COUNT),
        Column("rate_given", _("With it")),
        Column("rate_withheld", _("Without it")),
        Column("effect", _("Effect"), Unit.POINTS),
        Column("low", _("Lower bound"), Unit.POINTS),
        Column("high", _("Upper bound"), Unit.POINTS),
        Column("confidence", _("Level of the interval")),
        Column("family", _("Holdouts that share the error rate"), Unit.COUNT),
        Column("days_needed", _("Days needed"), Unit.COUNT),
        Column("lopsided", _("The arms are lopsided"), Unit.FLAG),
    ],
    holdout_rows,
)
