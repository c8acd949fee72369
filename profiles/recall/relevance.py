"""How far each memory bears on a query, from 0 to 1."""

from collections.abc import Sequence

import numpy as np

from profiles.encoder.graph import Floats
from profiles.recall.items import Item
from profiles.recall.keywords import matches, saturated
from profiles.recall.offers import unpacked
from profiles.recall.queries import Query
from profiles.recall.ranker import ranker


class Index:
    """An exact scan: a subject has too few memories for an approximate index to pay."""

    def __init__(self, items: Sequence[Item]) -> None:
        self.offers = unpacked([i.offer for i in items], [i.memory.field for i in items])
        self.terms = [item.terms for item in items]

    def relevance(self, query: Query) -> Floats:
        dials, common = ranker().dials, ranker().common_terms
        evidence = self.offers @ query.vector
        emphasis = max((query.terms[term] for term in query.latest_terms), default=0)
        found = matches(self.terms, query.terms, query.latest_terms, common)
        for row, (shared, covered) in found.items():
            evidence[row] += dials.keywords * saturated(shared)
            evidence[row] += dials.every_keyword * emphasis * covered**3
        relevance: Floats = 1 / (1 + np.exp(-dials.slope * evidence - query.openness))
        return relevance
