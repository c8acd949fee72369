"""How far each memory bears on a query, from 0 to 1."""

from collections.abc import Sequence

import numpy as np

from profiles.encoder.graph import Floats
from profiles.recall.items import Item
from profiles.recall.keywords import saturated
from profiles.recall.offers import Offers
from profiles.recall.queries import Query
from profiles.recall.ranker import ranker


class Index:
    """An exact scan: a subject has too few memories for an approximate index to pay."""

    def __init__(self, items: Sequence[Item]) -> None:
        self.offers = Offers([item.offer for item in items], [item.field for item in items])

    def relevance(self, query: Query) -> Floats:
        dials, common = ranker().dials, ranker().common_terms
        emphasis = max((query.terms[term] for term in query.latest_terms), default=0)
        shared, covered = self.offers.keywords.matches(query.terms, query.latest_terms, common)
        evidence = self.offers.times(query.vector)
        evidence += dials.keywords * saturated(shared) + dials.every_keyword * emphasis * covered**3
        relevance: Floats = 1 / (1 + np.exp(-dials.slope * evidence - query.openness))
        return relevance
