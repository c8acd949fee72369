"""Read tallies under a page's filters. This is the one place that decides what is hidden."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from enum import Enum
from typing import Any, Self
from uuid import UUID

from django.db import connection
from django.utils import timezone
from django.utils.translation import gettext as _

from profiles.errors import Refusal
from profiles.models import Project
from review.insights.facts import Metric

MIN_USERS = 10
DEFAULT_DAYS = 30
MAX_DAYS = 366
DAILY_UP_TO = 45


class Hidden(Enum):
    """Stands for a figure that rests on too few users. None stands for no data at all."""

    HIDDEN = "hidden"


HIDDEN = Hidden.HIDDEN
Figure = float | Hidden | None


@dataclass(frozen=True)
class Cell:
    count: int = 0
    amount: float = 0
    has_crowd: bool = False
    # Without a crowd: its users, or enough of them.
    users: frozenset[UUID] = frozenset()

    def __add__(self, other: "Cell") -> "Cell":
        count, amount = self.count + other.count, self.amount + other.amount
        if self.is_shown or other.is_shown:
            return Cell(count, amount, has_crowd=True)
        return Cell(count, amount, users=self.users | other.users)

    @property
    def is_shown(self) -> bool:
        return self.has_crowd or len(self.users) >= MIN_USERS

    def guard(self, figure: float) -> float | Hidden:
        """For a figure that is made from this cell's users."""
        return figure if self.is_shown or not self.count else HIDDEN

    @property
    def total(self) -> float | Hidden:
        return self.guard(self.count)

    def share(self, part: float) -> Figure:
        return self.guard(part / self.count) if self.count else None

    @property
    def mean(self) -> Figure:
        return self.share(self.amount)


class Cells(defaultdict[Metric, defaultdict[str, Cell]]):
    """`cells[metric][key]`, which is empty where nothing was counted."""

    def __init__(self) -> None:
        super().__init__(lambda: defaultdict(Cell))

    def all(self, metric: Metric) -> Cell:
        return together(self[metric].values())

    def by(self, metric: Metric, group: Callable[[str], str]) -> defaultdict[str, Cell]:
        grouped = defaultdict[str, Cell](Cell)
        for key, cell in self[metric].items():
            grouped[group(key)] += cell
        return grouped


def together(cells: Iterable[Cell]) -> Cell:
    return sum(cells, Cell())


READ = f"""
SELECT period, metric, key, count, amount, has_crowd,
  CASE WHEN NOT has_crowd THEN ARRAY(SELECT DISTINCT unnest(users) LIMIT {MIN_USERS}) END
FROM (
  SELECT (day - %(first)s::date) / %(step)s::int AS period, metric, key,
    sum(count)::bigint AS count, sum(amount) AS amount, max(users) >= {MIN_USERS} AS has_crowd,
    array_agg(subject_id) FILTER (WHERE subject_id IS NOT NULL) AS users
  FROM review_tally
  WHERE project_id = %(project)s AND scene = %(scene)s AND language = %(language)s
    AND metric = ANY(%(metrics)s) AND day BETWEEN %(first)s AND %(last)s
    AND (%(key)s::text IS NULL OR key = %(key)s)
  GROUP BY 1, 2, 3
) summed
"""


@dataclass(frozen=True)
class Scope:
    """A project under the filters in force. Days are UTC, and both ends count."""

    project: Project
    first: date
    last: date
    scene: str = ""
    language: str = ""
    field: str = ""

    @classmethod
    def of(
        cls, project: Project, start: date | None = None, end: date | None = None, **narrowed: str
    ) -> Self:
        for name, day in (("start", start), ("end", end)):
            if day and not 2000 <= day.year <= 2200:
                raise Refusal(_("The year must be from 2000 to 2200."), field=name)
        last = end or timezone.now().date()
        first = start or last - timedelta(days=DEFAULT_DAYS - 1)
        if first > last:
            raise Refusal(_("The first day is after the last."), field="start")
        if (last - first).days >= MAX_DAYS:
            raise Refusal(_("Choose a year or less."), field="start")
        return cls(project, first, last, **narrowed)

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1

    @property
    def span(self) -> tuple[datetime, datetime]:
        return midnight(self.first), midnight(self.last) + timedelta(days=1, microseconds=-1)

    @property
    def is_narrowed(self) -> bool:
        return bool(self.scene or self.language)

    def cells(self, *metrics: Metric) -> Cells:
        return self._read(metrics, self.days, None)[self.first]

    def trend(self, *metrics: Metric, key: str | None = None) -> dict[date, Cells]:
        """By day or, over a long span, by week."""
        return self._read(metrics, 1 if self.days <= DAILY_UP_TO else 7, key)

    def _read(self, metrics: Collection[Metric], step: int, key: str | None) -> dict[date, Cells]:
        periods = [Cells() for _offset in range(0, self.days, step)]
        narrowed: dict[str, Any] = {
            "project": self.project.id,
            "metrics": list(map(str, metrics)),
            "key": key,
        }
        with connection.cursor() as cursor:
            cursor.execute(READ, vars(self) | narrowed | {"step": step})
            for period, metric, name, count, amount, has_crowd, users in cursor:
                cell = Cell(count, amount, has_crowd, frozenset(users or ()))
                periods[period][Metric(metric)][name] = cell
        return {self.first + timedelta(days=n * step): cells for n, cells in enumerate(periods)}


def midnight(day: date) -> datetime:
    return datetime(day.year, day.month, day.day, tzinfo=UTC)


def scenes_of(project: Project) -> list[str]:
    """A scene's name is the host's own text, so only those that many users share are listed."""
    crowded = project.tallies.filter(language="", metric=Metric.SERVED, users__gte=MIN_USERS)
    return sorted(crowded.exclude(scene="").values_list("scene", flat=True).distinct())
