"""The pages that only read."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any
from urllib.parse import urlencode

from django.http import Http404, HttpResponse, HttpResponseBadRequest, HttpResponseBase
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from profiles.holdouts import may_withhold
from review.access.permissions import ConsoleRequest, Permission, console_view
from review.insights import charts, suggestions
from review.insights.cells import HIDDEN, Scope
from review.insights.forms import FilterForm
from review.insights.reports import drift, fields, health, holdouts, learning
from review.insights.reports.listing import TABLES
from review.insights.tables import Column, Row, Unit, is_number, label_of
from review.models import Freshness
from review.spreadsheets import csv_response

Context = dict[str, Any]
TABS = {
    "insights": _("Fields"),
    "insights_holdouts": _("Holdouts"),
    "insights_health": pgettext_lazy("insights", "Health"),
    "insights_drift": _("Drift"),
    "insights_learning": _("Learning from review"),
}
SHARED_FILTERS = ("start", "end", "scene", "language")
LATE_AFTER = timedelta(minutes=2)
SHARES = charts.Axis(0, 1, 0.25)


def show(
    request: ConsoleRequest,
    template: str,
    tab: str,
    build: Callable[[Scope], Context],
    **given: str,
) -> HttpResponse:
    form = FilterForm(request.project, request.GET)
    scope = form.scope()
    query = urlencode({name: request.GET[name] for name in SHARED_FILTERS if request.GET.get(name)})
    links = [
        {
            "url": reverse(f"console:{name}", args=[request.project.pk]) + (query and f"?{query}"),
            "label": label,
            "current": name == tab,
        }
        for name, label in TABS.items()
    ]
    state = Freshness.objects.filter(project=request.project).first()
    checked_at = state.checked_at if state else None
    context: Context = {
        **given,
        "filters": form,
        "scope": scope,
        "query": query,
        "tabs": links,
        "is_counting": state is None or len(state.stale_days) > 2,
        "late_since": checked_at and timezone.now() - checked_at > LATE_AFTER and checked_at,
    }
    context |= build(scope) if scope else {}
    return render(request, f"insights/{template}.html", context, status=200 if scope else 400)


@console_view(Permission.VIEW_INSIGHTS)
def fields_page(request: ConsoleRequest) -> HttpResponse:
    def build(scope: Scope) -> Context:
        every = fields.field_rows(scope)
        rows = [row for row in every if has_figures(row)]
        axis = charts.axis_for(rows, "association", "low", "high")
        for row in rows:
            row["chart"] = charts.estimate(
                axis, row, "effect", reference=0, beside="association", height=44
            )
            row["bar"] = charts.bar(row["coverage"])
        return {
            "rows": rows,
            "unused": [row["label"] for row in every if not has_figures(row)],
            "funnel": fields.FUNNEL.values(),
            "ruler": charts.ruler(axis, Unit.POINTS),
        }

    return show(request, "fields", "insights", build)


def has_figures(row: Row) -> bool:
    counts = [row["coverage"], *(row[column.name] for column in fields.FUNNEL.values())]
    return bool(row["holdout_id"]) or any(is_number(count) and count for count in counts)


@console_view(Permission.VIEW_INSIGHTS)
def field_page(request: ConsoleRequest, field: str) -> HttpResponse:
    policy = request.project.policy
    if field not in policy.fields:
        raise Http404

    def build(scope: Scope) -> Context:
        scope = replace(scope, field=field)
        (row,), trend = fields.field_rows(scope), fields.comparison_rows(scope)
        own = holdouts.newest_first(scope.project).filter(field=field)
        memories = [c for c in fields.FUNNEL.values() if c not in fields.OF_RECALLS]
        return {
            "row": row,
            "funnels": [stages(row, memories), stages(row, fields.OF_RECALLS)],
            "trend": trend,
            "chart": charts.over_time(trend, *fields.COMPARISON[:2], height=160),
            "holdouts": with_charts(list(map(holdouts.holdout_row, own))),
            "may_withhold": may_withhold(field, policy),
        }

    return show(request, "field", "insights", build, label=label_of(field, policy))


def stages(row: Row, columns: Sequence[Column]) -> list[Row]:
    counts = {column.label: row[column.name] for column in columns}
    most = max(filter(is_number, counts.values()), default=0) or 1
    return [
        {"label": label, "count": count, "bar": "" if count is HIDDEN else charts.bar(count / most)}
        for label, count in counts.items()
    ]


@console_view(Permission.VIEW_INSIGHTS)
def holdouts_page(request: ConsoleRequest) -> HttpResponse:
    def build(scope: Scope) -> Context:
        return {"holdouts": with_charts(holdouts.holdout_rows(scope))}

    return show(request, "holdouts", "insights_holdouts", build)


def with_charts(rows: list[Row]) -> list[Row]:
    widest = max((row["margin"] for row in rows), default=0)
    axis = charts.axis_for(rows, "low", "high", at_least=widest * 1.2 or 0.05)
    for row in rows:
        holdout = row["holdout"]
        row["days"] = (holdout.ends_at - holdout.started_at).days
        row["day"] = min((timezone.now() - holdout.started_at).days + 1, row["days"])
        row["progress"] = charts.bar(row["day"] / row["days"])
        row["ruler"] = charts.ruler(axis, Unit.POINTS)
        row["chart"] = charts.estimate(
            axis, row, "effect", reference=0, margin=row["margin"], height=48
        )
    return rows


@console_view(Permission.VIEW_INSIGHTS)
def health_page(request: ConsoleRequest) -> HttpResponse:
    def build(scope: Scope) -> Context:
        (totals,), trend = health.health_rows(scope), health.trend_rows(scope)
        audits = health.audit_rows(scope)
        for row in audits:
            row["chart"] = charts.estimate(SHARES, row, "rate", height=44)
            row["meaning"] = health.MEANINGS[row["measure"]]
        rates = [
            {
                "column": column,
                "total": totals[column.name],
                "meaning": health.MEANINGS[column.name],
                "chart": charts.over_time(trend, column, height=80),
            }
            for column in health.RATES
            if column.name in health.MEANINGS
        ]
        ruler = charts.ruler(SHARES, Unit.SHARE)
        return {"totals": totals, "trend": trend, "audits": audits, "rates": rates, "ruler": ruler}

    return show(request, "health", "insights_health", build)


@console_view(Permission.VIEW_INSIGHTS)
def drift_page(request: ConsoleRequest) -> HttpResponse:
    def build(scope: Scope) -> Context:
        origins, growth = drift.origin_rows(scope), drift.growth_rows(scope)
        for row in origins:
            row["bar"] = charts.bar(row["share"])
            row["chart"] = charts.estimate(SHARES, row, "right", height=36)
        _date, size, swelling = drift.GROWTH.columns
        return {
            "origins": origins,
            "flagged": [row for row in origins if row["flagged"]],
            "ruler": charts.ruler(charts.Axis(0, 1, 0.5), Unit.SHARE),
            "growth": growth,
            "size_chart": charts.over_time(growth, size),
            "swelling_chart": charts.over_time(growth, swelling),
            "swelling": drift.swelling_share(scope),
            "room": scope.project.policy.limits.max_profile_entries,
        }

    return show(request, "drift", "insights_drift", build)


@console_view(Permission.VIEW_INSIGHTS)
def learning_page(request: ConsoleRequest) -> HttpResponse:
    def build(scope: Scope) -> Context:
        policy = scope.project.policy
        threshold, cut_off = policy.threshold(scope.field), policy.recall.min_relevance
        calibration, scores = learning.calibration_rows(scope), learning.score_rows(scope)
        preview = learning.threshold_rows(scope)
        has_volume = any(is_number(row["accepted"]) and row["accepted"] for row in preview)
        suggestion = scope.project.suggestions.order_by("week").last()
        return {
            "calibration": calibration,
            "calibration_chart": charts.by_band(
                calibration, learning.RIGHT, threshold, diagonal=True
            ),
            "scores": scores,
            "scores_chart": charts.by_band(scores, learning.HELPFUL, cut_off),
            "preview": preview if has_volume else [],
            "queue_chart": charts.by_threshold(preview, learning.QUEUED, threshold, bounded=False),
            "errors_chart": charts.by_threshold(preview, learning.ERRORS, threshold, bounded=True),
            "suggestion": suggestion,
            "advice": [
                advice | {"label": advice["field"] and label_of(advice["field"], policy)}
                for advice in (suggestion.changes if suggestion else ())
            ],
            "is_overtaken": suggestion and suggestions.is_overtaken(suggestion, policy),
        }

    return show(request, "learning", "insights_learning", build)


@console_view(Permission.VIEW_INSIGHTS)
def download(request: ConsoleRequest, table: str) -> HttpResponseBase:
    if table not in TABLES:
        raise Http404
    form = FilterForm(request.project, request.GET)
    if (scope := form.scope()) is None:
        return HttpResponseBadRequest(form.errors.as_text(), content_type="text/plain")
    rows = [TABLES[table].plain(row) for row in TABLES[table].rows(scope)]
    heads = [*(column.name for column in TABLES[table].columns), "hidden"]
    cells = [list((row | {"hidden": " ".join(row["hidden"])}).values()) for row in rows]
    return csv_response(f"{table}-{scope.first}-{scope.last}.csv", [heads, *cells])
