"""How far each memory bears on a query, from 0 to 1."""

from collections import defaultdict
from collections.abc import Sequence
from math import log

import numpy as np

from profiles.encoder.graph import Floats
from profiles.recall.items import Item
from profiles.recall.keywords import rarity
from profiles.recall.projection import projection
from profiles.recall.queries import Query

# What each kind of evidence adds, next to the cosine's 1.
FACETS = 1.0
FIELD = 0.3
KEYWORDS = 0.3
EVERY_KEYWORD = 0.5
# A memory that is like all the others is close to every query, and says least about this one.
SAMENESS = 0.3
# The evidence that scores one half, and how much more multiplies the odds by e.
MIDPOINT = 0.52
SPREAD = 0.27


class Index:
    """An exact scan: a subject has too few memories for an approximate index to pay."""

    def __init__(self, items: Sequence[Item]) -> None:
        self.matrix = np.array([item.vector for item in items], np.float32)
        self.head_start = np.zeros(len(items), np.float32)
        if items:
            sameness = self.matrix @ (self.matrix.mean(axis=0) - projection().memory_centre)
            self.head_start = SAMENESS * (sameness.mean() - sameness)
        self.terms = [item.terms for item in items]
        self.field_rows = np.array(projection().field_rows(item.memory.field for item in items))

    def relevance(self, query: Query) -> Floats:
        model = projection()
        direction = query.vector + FACETS * model.direction(query.wanted_facets)
        evidence = self.matrix @ direction - model.memory_centre @ direction + self.head_start
        evidence += FIELD * model.field_affinities(query.wanted_facets)[self.field_rows]
        for row, amount in self.keyword_evidence(query).items():
            evidence[row] += amount
        relevance: Floats = 1 / (1 + np.exp((MIDPOINT - evidence) / SPREAD))
        return relevance

    def keyword_evidence(self, query: Query) -> dict[int, float]:
        """Terms count by how few memories hold them. Holding all the latest turn's counts extra."""
        asked = frozenset(query.terms)
        holders: dict[str, list[int]] = defaultdict(list)
        for row, terms in enumerate(self.terms):
            if not asked.isdisjoint(terms):
                for term in asked & terms:
                    holders[term].append(row)
        if not holders:
            return {}
        # Even in a tiny profile, a term that two memories share is still a telling one.
        count = max(len(self.terms), 10)
        whole = sum(map(rarity, query.latest_terms))
        shared: dict[int, float] = defaultdict(float)
        covered: dict[int, float] = defaultdict(float)
        for term, rows in holders.items():
            weight = query.terms[term] * rarity(term) * log(1 + count / len(rows), 1 + count)
            coverage = rarity(term) / whole if term in query.latest_terms else 0
            for row in rows:
                shared[row] += weight
                covered[row] += coverage
        emphasis = EVERY_KEYWORD * max((query.terms[t] for t in query.latest_terms), default=0)
        return {
            row: KEYWORDS * 2 * weight / (2 + weight) + emphasis * covered[row] ** 3
            for row, weight in shared.items()
        }
