"""Precision and agreement, from blind verdicts alone."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Q

from review.insights.statistics import wilson
from review.models.queue import RulingQuerySet


@dataclass(frozen=True)
class Share:
    """`hits` of `total`, with its 95% Wilson interval."""

    hits: int
    total: int

    @property
    def value(self) -> float | None:
        return self.hits / self.total if self.total else None

    @property
    def low(self) -> float:
        return wilson(self.hits, self.total).low if self.total else 0

    @property
    def high(self) -> float:
        return wilson(self.hits, self.total).high if self.total else 1

    @property
    def width(self) -> float:
        return self.high - self.low


def upheld_by(audits: RulingQuerySet, column: str) -> dict[Any, Share]:
    """The share of verdicts that matched what they audited, for each value, worst first."""
    counted = audits.values_list(column).annotate(
        hits=Count("id", Q(agrees=True)), total=Count("id")
    )
    rows = sorted(counted, key=lambda row: (row[1] / row[2], -row[2]))
    return {value: Share(hits, total) for value, hits, total in rows}


def kappa(pairs: Iterable[tuple[bool, bool]]) -> float | None:
    """Cohen's: agreement beyond what chance would give. None if every verdict is the same."""
    listed = list(pairs)
    if len({verdict for pair in listed for verdict in pair}) < 2:
        return None
    first, second = (sum(side) / len(listed) for side in zip(*listed, strict=True))
    by_chance = first * second + (1 - first) * (1 - second)
    observed = sum(one == other for one, other in listed) / len(listed)
    return (observed - by_chance) / (1 - by_chance)
