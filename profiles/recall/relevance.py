"""How far each memory bears on a query, from 0 to 1."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from profiles import vectors
from profiles.policy.schema import Policy
from profiles.recall.items import Item
from profiles.recall.keywords import Terms, terms_of
from profiles.vectors import Vector


@dataclass(frozen=True)
class Query:
    vector: Vector
    terms: Terms

    @classmethod
    def of(cls, text: str, history: Sequence[str] = ()) -> Self:
        vector = vectors.embed(text)
        if history:
            vector = vector + 0.5 * vectors.embed(" ".join(history[-3:]))
        return cls(vector / np.linalg.norm(vector), terms_of(text))


class Index:
    def __init__(self, items: Sequence[Item], policy: Policy) -> None:
        self.items = items
        self.matrix = np.array([item.vector for item in items])

    def relevance(self, query: Query) -> Vector:
        cosines = (self.matrix @ query.vector).clip(0, 1)
        shared = np.array([len(query.terms & item.terms) for item in self.items])
        return 1 - (1 - cosines) * (1 - 0.6 * shared / max(len(query.terms), 1))
