"""What a request calls for, as a direction among memories' embeddings.

"Where shall we eat" is not like "Avoids peanuts", but it wants that facet of a person. Linear maps
take a request to the facets that it wants, and those to memories; training/recall fits them.
"""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np

from profiles.encoder.graph import Floats

WEIGHTS = Path(__file__).with_name("projection.npz")
# The need of a sentence that has no topic of its own, such as "Which one is best?".
FOLLOW_UP = 0


def softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    chances: Floats = odds / odds.sum(axis=-1, keepdims=True)
    return chances


class Projection:
    def __init__(self) -> None:
        with np.load(WEIGHTS) as stored:
            fields = stored["fields"].tolist()
            arrays = {name: stored[name].astype(np.float32) for name in stored if name != "fields"}
        self.query_centre, self.memory_centre = arrays["query_centre"], arrays["memory_centre"]
        self._wants, self._wants_bias = arrays["wants"], arrays["wants_bias"]
        self._needs, self._needs_bias = arrays["needs"], arrays["needs_bias"]
        self._facets = arrays["facets"]
        # The last row is for the fields that have no facet: their memories' words must do.
        self._field_facets = np.vstack([arrays["field_facets"], np.zeros_like(self._wants_bias)])
        self._field_rows = {field: row for row, field in enumerate(fields)}

    def topicality(self, sentences: Floats) -> Floats:
        """For each embedding, the chance that it has a topic of its own."""
        return 1 - softmax(sentences @ self._needs + self._needs_bias)[:, FOLLOW_UP]

    def wanted_facets(self, sentences: Floats) -> Floats:
        wanted: Floats = sentences @ self._wants + self._wants_bias
        return wanted

    def direction(self, wanted: Floats) -> Floats:
        towards: Floats = self._facets @ wanted
        return towards

    def field_rows(self, fields: Iterable[str]) -> list[int]:
        return [self._field_rows.get(field, -1) for field in fields]

    def field_affinities(self, wanted: Floats) -> Floats:
        """By the rows of `field_rows`."""
        affinities: Floats = self._field_facets @ wanted
        return affinities


@cache
def projection() -> Projection:
    return Projection()
