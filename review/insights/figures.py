"""Word a figure for a page."""

from datetime import date
from typing import Any

from django.utils.formats import date_format
from django.utils.html import format_html
from django.utils.translation import gettext as _

from review.insights.cells import HIDDEN
from review.insights.tables import Unit

NO_DATA = "–"


def worded(figure: Any, unit: str) -> str:
    if figure is None:
        return NO_DATA
    if figure is HIDDEN:
        why = _("Hidden: fewer than 10 users")
        return format_html('<span class="muted small" title="{}">{}</span>', why, _("hidden"))
    match unit:
        case Unit.SHARE:
            return f"{figure:.1%}"
        case Unit.POINTS:
            return f"{figure * 100:+z.1f}".replace("-", "−")
        case Unit.COUNT:
            return f"{figure:,.0f}"
        case Unit.NUMBER:
            return f"{figure:,.{2 if 0 < figure < 1 else 1 if figure < 100 else 0}f}"
        case Unit.SECONDS:
            return duration(figure)
        case Unit.DATE:
            return day_of(figure)
        case Unit.FLAG:
            return _("Yes") if figure else ""
    return str(getattr(figure, "label", figure))


def duration(seconds: float) -> str:
    for size, wording in ((86400, _("%s d")), (3600, _("%s h")), (60, _("%s min"))):
        if seconds >= size * 2:
            return wording % f"{seconds / size:,.1f}".removesuffix(".0")
    return _("%s s") % round(seconds)


def day_of(day: date) -> str:
    return date_format(day, "MONTH_DAY_FORMAT")
