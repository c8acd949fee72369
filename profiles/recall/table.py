"""Items as columns, so that a change or a new viewpoint need not visit thousands of objects."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from profiles.recall import offers
from profiles.recall.items import Item
from profiles.recall.keywords import number_of, numbered
from profiles.recall.relevance import Index
from profiles.sealing import KEY_ID_SIZE
from profiles.vocabulary import Lifetime

Mask = NDArray[np.bool_]
Rows = NDArray[np.intp]

# Every change seals a memory anew, so the start of its nonce names one version of one row.
NONCE_START = 8
COLUMNS = np.dtype(
    [
        ("id", "i8"),
        ("nonce", "i8"),
        ("field", "i8"),
        ("profile_version", "i8"),
        ("said_at", "f8"),
        ("confidence", "f8"),
        ("weight", "f8"),
        # To a scene, or to some agents.
        ("is_confined", "?"),
        # A hard limit, or session state.
        ("is_always_on", "?"),
        ("has_faded", "?"),
        ("expires", "?"),
    ],
    align=True,
)


def row_of(item: Item) -> tuple[object, ...]:
    memory = item.memory
    return (
        hash(memory.id),
        int.from_bytes(
            memory.sealed[KEY_ID_SIZE : KEY_ID_SIZE + NONCE_START], sys.byteorder, signed=True
        ),
        number_of(memory.field),
        memory.profile_version,
        memory.said_at.timestamp(),
        memory.confidence,
        item.weight,
        bool(memory.scene or memory.visible_to),
        item.is_hard_limit or memory.lifetime == Lifetime.SESSION,
        item.has_faded,
        memory.expires_at is not None,
    )


@dataclass(frozen=True, eq=False)
class Table:
    """Never changed: a selection or a sum is another table."""

    items: NDArray[Any]
    columns: NDArray[Any]
    offers: NDArray[Any]
    keywords: NDArray[Any]

    @classmethod
    def of(cls, items: Sequence[Item]) -> Self:
        columns = np.array([row_of(item) for item in items], COLUMNS)
        packed = [item.offer for item in items]
        return cls(np.fromiter(items, object, len(items)), columns, *offers.unpacked(packed))

    def __len__(self) -> int:
        return len(self.items)

    def __add__(self, other: "Table") -> "Table":
        if not self or not other:
            return self or other
        return Table(*map(np.concatenate, zip(self._arrays, other._arrays, strict=True)))

    @property
    def _arrays(self) -> tuple[NDArray[Any], ...]:
        return self.items, self.columns, self.offers, self.keywords

    def take(self, rows: Rows) -> "Table":
        return Table(*(array.take(rows) for array in self._arrays))

    def where(self, mask: Mask) -> "Table":
        (rows,) = mask.nonzero()
        return self if len(rows) == len(self) else self.take(rows)

    def listed(self, which: Mask | Rows) -> list[Item]:
        items: list[Item] = self.items[which].tolist()
        return items

    def newest_first(self) -> "Table":
        return self.take((-self.columns["said_at"]).argsort(kind="stable"))

    def includes(self, other: "Table") -> bool:
        return bool(among(other.columns["nonce"], self.columns["nonce"]).all())

    def with_ids(self, ids: Iterable[UUID]) -> Mask:
        return among(self.columns["id"], np.fromiter(map(hash, ids), np.int64))

    def in_fields(self, fields: Iterable[str]) -> Mask:
        return among(self.columns["field"], numbered(fields))

    def leaders(self, by: NDArray[Any], count: int) -> Rows:
        """Of each field, the `count` rows that are highest `by`; of equals, the earlier."""
        order = np.lexsort((-by, self.columns["field"]))
        fields = self.columns["field"][order]
        return np.concatenate((order[:count], order[count:][fields[count:] != fields[:-count]]))

    @cached_property
    def field_versions(self) -> dict[str, int]:
        """Each field that has a memory, with the subject's version at its last change."""
        latest = self.listed(self.leaders(self.columns["profile_version"], 1))
        return {item.memory.field: item.memory.profile_version for item in latest}

    @cached_property
    def index(self) -> Index:
        return Index(self.offers, self.keywords, self.columns["field"])


NOTHING = Table.of([])


def among(numbers: NDArray[np.int64], wanted: NDArray[np.integer]) -> Mask:
    """Like `np.isin`, which takes longer to choose its method than this takes to answer."""
    known = np.sort(wanted) if len(wanted) else np.array([np.nan])
    found: Mask = known.take(known.searchsorted(numbers), mode="clip") == numbers
    return found
