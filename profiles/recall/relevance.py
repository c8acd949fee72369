"""How far each memory bears on a query, from 0 to 1."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from profiles.encoder.graph import Floats
from profiles.recall.keywords import Postings, saturated
from profiles.recall.queries import Query
from profiles.recall.ranker import ranker


class Index:
    """An exact scan: a subject has too few memories for an approximate index to pay."""

    def __init__(self, heads: NDArray[Any], keywords: NDArray[Any], fields: NDArray[Any]) -> None:
        """For each memory: its offer, as `offers.unpacked` gives it, and its field's number."""
        self.offers, self.scales = heads["values"], heads["scale"].copy()
        self.keywords = Postings(keywords.tolist())
        self.field_rows = ranker().field_rows(fields)

    def relevance(self, query: Query) -> Floats:
        model, dials = ranker(), ranker().dials
        # Unlike `@`, this does not first copy the int8 offers as floats.
        evidence = np.einsum("ij,j", self.offers, query.vector) * self.scales
        evidence += (model.field_offers @ query.vector).take(self.field_rows)
        emphasis = max((query.terms[term] for term in query.latest_terms), default=0)
        shared, covered = self.keywords.matches(query.terms, query.latest_terms, model.common_terms)
        evidence += dials.keywords * saturated(shared) + dials.every_keyword * emphasis * covered**3
        relevance: Floats = 1 / (1 + np.exp(-dials.slope * evidence - query.openness))
        return relevance
