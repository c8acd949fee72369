"""Charts as SVG. Places are percentages, so a chart fits any width and its text keeps its size."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from math import ceil, floor, log10
from typing import NamedTuple, Self

from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from review.insights.figures import day_of, duration, worded
from review.insights.tables import Column, Row, Unit, is_number

# Over this many points, a line's dots show only under the pointer.
MANY_POINTS = 12


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    step: float

    @classmethod
    def around(cls, values: Sequence[float], *, ticks: int = 4, unit: float = 1) -> Self:
        """Ends on round numbers of `unit`."""
        low, high = min(values) / unit, max(values) / unit
        rough = (high - low or abs(high) or 1) / ticks
        power = 10.0 ** floor(log10(rough))
        step = next(n * power for n in (1, 2, 2.5, 5, 10) if n * power >= rough * 0.999)
        first = floor(low / step + 1e-9)
        last = max(ceil(high / step - 1e-9), first + 1)
        return cls(first * step * unit, last * step * unit, step * unit)

    @property
    def ticks(self) -> list[float]:
        count = floor((self.high - self.low) / self.step + 1e-9)
        return [self.low + n * self.step for n in range(count + 1)]

    def across(self, value: float) -> str:
        return f"{(value - self.low) / (self.high - self.low):.2%}"

    def down(self, value: float) -> str:
        return f"{(self.high - value) / (self.high - self.low):.2%}"


class Point(NamedTuple):
    x: float
    # None leaves a gap.
    y: float | None
    title: str
    bounds: tuple[float, float] | None = None


def element(name: str, style: str, content: str = "", **attributes: object) -> SafeString:
    pairs = ((key.replace("_", "-"), value) for key, value in attributes.items())
    listed = format_html_join(" ", '{}="{}"', pairs)
    return format_html('<{0} class="{1}" {2}>{3}</{0}>', name, style, listed, content)


def line(style: str, x1: object, y1: object, x2: object, y2: object) -> SafeString:
    return element("line", style, x1=x1, y1=y1, x2=x2, y2=y2)


def joined(marks: Sequence[str]) -> SafeString:
    return format_html_join("", "{}", ((mark,) for mark in marks))


def tick_label(value: float, unit: Unit) -> str:
    if unit == Unit.SECONDS and value:
        return duration(value)
    if unit == Unit.SHARE:
        return f"{round(value * 100, 2):g}%"
    if unit == Unit.POINTS and round(value, 6):
        return f"{round(value * 100, 2):+g}".replace("-", "−")
    return f"{round(value, 4):z,g}"


def plot(
    title: str,
    series: Sequence[Sequence[Point]],
    x: Axis,
    name_x: Callable[[float], str],
    unit: Unit,
    *,
    connected: bool = True,
    diagonal: bool = False,
    marker: float | None = None,
    height: int = 120,
) -> str:
    """Empty if there is nothing to draw. The axis always starts at 0, so noise looks like noise."""
    drawn = [point for points in series for point in points if point.y is not None]
    if not drawn:
        return ""
    top = max(max(point.y or 0, *(point.bounds or (0, 0))) for point in drawn)
    grain = next((n for n in (86400, 3600, 60) if top > 4 * n), 1) if unit == Unit.SECONDS else 1
    y = Axis.around([0, 1 if diagonal else top or (0.04 if unit == Unit.SHARE else 4)], unit=grain)
    marks = list(frame(x, y, name_x, unit))
    if diagonal:
        marks.append(line("reference", "0%", y.down(x.low), "100%", y.down(x.high)))
    if marker is not None and x.low <= marker <= x.high:
        at = x.across(marker)
        marks.append(line("reference", at, "0%", at, "100%"))
        marks.append(element("text", "", _("In force"), x=at, y=-7, text_anchor="middle"))
    for number, points in enumerate(series):
        style = f"series-{2 if number else 1}"
        marks.append(element("g", style, joined(list(trace(points, x, y, connected)))))
    return element("svg", "chart plot", joined(marks), height=height, role="img", aria_label=title)


def frame(x: Axis, y: Axis, name_x: Callable[[float], str], unit: Unit) -> Iterator[str]:
    for tick in y.ticks:
        at = y.down(tick)
        yield line("gridline" if tick else "axis", "0%", at, "100%", at)
        yield element("text", "", tick_label(tick, unit), x=-8, y=at, dy=4, text_anchor="end")
    for tick in x.ticks:
        at = x.across(tick)
        yield element("text", "", name_x(tick), x=at, y="100%", dy=18, text_anchor="middle")


def trace(points: Sequence[Point], x: Axis, y: Axis, connected: bool) -> Iterator[str]:
    linked: set[Point] = set()
    for a, b in pairwise(points if connected else ()):
        if a.y is not None and b.y is not None:
            linked |= {a, b}
            yield line("line", x.across(a.x), y.down(a.y), x.across(b.x), y.down(b.y))
    for point in points:
        if point.y is None:
            continue
        at = x.across(point.x)
        if point.bounds:
            yield line("line whisker", at, y.down(point.bounds[0]), at, y.down(point.bounds[1]))
        style = "dot latent" if point in linked and len(points) > MANY_POINTS else "dot"
        tip = format_html("<title>{}</title>", point.title)
        yield element("circle", style, tip, cx=at, cy=y.down(point.y), r=3.5)


def point_of(row: Row, x: float, name: str, column: Column, bounded: bool = False) -> Point:
    if not is_number(figure := row[column.name]):
        return Point(x, None, "")
    bounds = (row["low"], row["high"]) if bounded else None
    return Point(x, figure, f"{name}: {worded(figure, column.unit)}", bounds)


def over_time(rows: Sequence[Row], *columns: Column, height: int = 120) -> str:
    """One line for each column, which must share a unit."""
    days = [row["date"].toordinal() for row in rows]
    x = Axis(days[0], max(days[-1], days[0] + 1), max(ceil((days[-1] - days[0]) / 3.5), 1))
    series = [
        [point_of(row, row["date"].toordinal(), day_of(row["date"]), column) for row in rows]
        for column in columns
    ]
    title = ", ".join(str(column.label) for column in columns)

    def name_x(ordinal: float) -> str:
        return day_of(date.fromordinal(int(ordinal)))

    return plot(title, series, x, name_x, columns[0].unit, height=height)


def by_band(rows: Sequence[Row], column: Column, marker: float, *, diagonal: bool = False) -> str:
    if not rows:
        return ""
    x = Axis.around([max(min(rows[0]["from"], marker - 0.05), 0), 1], ticks=8)
    points = [
        point_of(r, (r["from"] + r["to"]) / 2, f"{r['from']:g}–{r['to']:g}", column, True)
        for r in rows
    ]
    return plot(
        *(str(column.label), [points], x, "{:.2g}".format, column.unit),
        connected=False,
        diagonal=diagonal,
        marker=marker,
        height=180,
    )


def by_threshold(rows: Sequence[Row], column: Column, marker: float, *, bounded: bool) -> str:
    x = Axis.around([rows[0]["threshold"], 1], ticks=5)
    points = [point_of(r, r["threshold"], f"{r['threshold']:g}", column, bounded) for r in rows]
    return plot(str(column.label), [points], x, "{:.2g}".format, column.unit, marker=marker)


def strip(marks: Sequence[str], height: int = 18) -> SafeString:
    """A chart of one table row, whose figures stand beside it."""
    return element("svg", "chart strip", joined(marks), height=height, aria_hidden="true")


def bar(share: object) -> str:
    if not isinstance(share, int | float):
        return ""
    track = element("rect", "track", y=6, width="100%", height=6, rx=3)
    return strip([track, element("rect", "bar", y=6, width=f"{share:.2%}", height=6, rx=3)])


def ruler(axis: Axis, unit: Unit) -> str:
    return strip(
        [
            element("text", "", tick_label(t, unit), x=axis.across(t), y=13, text_anchor="middle")
            for t in axis.ticks
        ]
    )


def estimate(
    axis: Axis,
    row: Row,
    name: str,
    *,
    reference: float | None = None,
    margin: float = 0,
    beside: str = "",
    height: int = 18,
) -> str:
    """A dot with its interval. `beside` names another figure, which is drawn as a ring."""
    marks: list[str] = [
        line("gridline", axis.across(tick), "0%", axis.across(tick), "100%") for tick in axis.ticks
    ]
    if margin:
        width = axis.across(axis.low + 2 * margin)
        marks.append(
            element("rect", "band series-2", x=axis.across(-margin), width=width, height="100%")
        )
    if reference is not None:
        marks.append(line("axis", axis.across(reference), "0%", axis.across(reference), "100%"))
    if beside and is_number(row[beside]):
        marks.append(element("circle", "ring", cx=axis.across(row[beside]), cy="50%", r=5))
    if is_number(row[name]):
        marks.append(line("line", axis.across(row["low"]), "50%", axis.across(row["high"]), "50%"))
        marks.append(element("circle", "dot", cx=axis.across(row[name]), cy="50%", r=4))
    return strip(marks, height)


def axis_for(rows: Sequence[Row], *names: str, at_least: float = 0.05) -> Axis:
    """For differences, so it always holds 0."""
    figures = [row[name] for row in rows for name in names if is_number(row[name])]
    return Axis.around([-at_least, at_least, *figures], ticks=5)
