from collections.abc import Sequence
from typing import Any

from django import template
from django.template import RequestContext
from django.urls import reverse

from review.insights.experiments import Verdict
from review.insights.figures import worded
from review.insights.reports.listing import TABLES
from review.insights.tables import Row, Unit, is_number

register = template.Library()
register.filter("figure", worded)
register.filter(is_number)

TONES = {Verdict.HELPS: "ok", Verdict.HARMS: "danger", Verdict.NEGLIGIBLE: "warn"}


@register.filter
def tone(verdict: Verdict) -> str:
    return TONES.get(verdict, "")


@register.filter
def bounds(row: Row, unit: str) -> str:
    if not is_number(row["low"]):
        return ""
    return f"[{worded(row['low'], unit)}, {worded(row['high'], unit)}]"


@register.filter
def cell(row: Row, column: Any) -> str:
    return worded(row[column.name], column.unit)


@register.inclusion_tag("insights/table.html")
def figures(name: str, rows: Sequence[Row], without: str = "") -> dict[str, Any]:
    columns = [column for column in TABLES[name].columns if column.name not in without.split()]
    worded_only = (Unit.TEXT, Unit.DATE, Unit.FLAG)
    return {"columns": columns, "rows": rows, "worded_only": worded_only}


@register.inclusion_tag("insights/download.html", takes_context=True)
def download(context: RequestContext, name: str, field: str = "") -> dict[str, str]:
    request = context["request"]
    query = request.GET.copy()
    if field:
        query["field"] = field
    url = reverse("console:insights_csv", args=[request.project.pk, name])
    return {"url": f"{url}?{query.urlencode()}" if query else url}
