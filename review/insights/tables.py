"""A table of figures, defined once for its page, its CSV file and its API call."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Any, NamedTuple

from django.utils.translation import gettext as _
from django_stubs_ext import StrOrPromise

from profiles.policy.schema import Policy
from profiles.recall.holdout import EVERYTHING
from profiles.vocabulary import page_language
from review.insights.cells import HIDDEN, Hidden, Scope
from review.insights.statistics import Interval

Row = dict[str, Any]


class Unit(StrEnum):
    TEXT = auto()
    FLAG = auto()
    DATE = auto()
    COUNT = auto()
    NUMBER = auto()
    # From 0 to 1, and a difference between two such.
    SHARE = auto()
    POINTS = auto()
    SECONDS = auto()


class Column(NamedTuple):
    name: str
    label: StrOrPromise
    unit: Unit = Unit.SHARE


@dataclass(frozen=True)
class Table:
    # As in its URLs.
    name: str
    description: str
    columns: Sequence[Column]
    rows: Callable[[Scope], list[Row]]

    def plain(self, row: Row) -> Row:
        """For programs: a hidden figure is null, and `hidden` names its column."""
        given = {column.name: row[column.name] for column in self.columns}
        hidden = [name for name, value in given.items() if value is HIDDEN]
        rounded = {name: round(v, 6) for name, v in given.items() if isinstance(v, float)}
        return given | rounded | dict.fromkeys(hidden) | {"hidden": hidden}


def spread(name: str, interval: Interval | Hidden | None) -> Row:
    """An interval as three columns: `name`, `low` and `high`."""
    parts = interval if isinstance(interval, Interval) else [interval] * 3
    return dict(zip((name, "low", "high"), parts, strict=True))


def is_number(figure: object) -> bool:
    return isinstance(figure, int | float)


def label_of(field: str, policy: Policy) -> str:
    if field == EVERYTHING:
        return _("All memory")
    if field not in policy.fields:
        return field
    return policy.fields[field].label.in_language(page_language())
