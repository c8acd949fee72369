"""The trained part of ranking, which training/recall fits.

"Where shall we eat" is not like "Avoids peanuts", but it calls for it. So a turn becomes a want and
a memory becomes an offer, and their product says how far the one bears on the other.
"""

from collections.abc import Sequence
from math import exp
from pathlib import Path
from typing import NamedTuple

import numpy as np

from profiles.encoder.download import MODEL
from profiles.encoder.graph import Floats, Weights
from profiles.encoder.runtime import encoder, once_per_process
from profiles.encoder.tuned import Tuned

WEIGHTS = Path(__file__).with_name("ranker.npz")
MOST_TOKENS = 96


class Want(NamedTuple):
    direction: Floats
    # How ready the turn is to call for any memory at all; low for "thanks" and for arithmetic.
    openness: float
    # Its weight among the turns of a conversation. One with less than 1 has no topic of its own.
    say: float
    # The share of their weight that it leaves to the turns before it; low if it changes the topic.
    keep: float


class Dials(NamedTuple):
    # The power by which a turn's say grows with its number of keywords.
    wordiness: float
    # What shared keywords add to the evidence, and what holding all of the latest turn's adds.
    keywords: float
    every_keyword: float
    # From evidence to log odds.
    slope: float


class Bend:
    """A linear map beside one hidden layer."""

    def __init__(self, saved: Weights, name: str) -> None:
        self._hidden, self._hidden_bias, out, self._bias = (
            np.ascontiguousarray(saved[f"{name}.{part}"], np.float32)
            for part in ("hidden", "hidden_bias", "out", "bias")
        )
        self._linear, self._out = np.split(out, [len(self._hidden)])

    def __call__(self, vectors: Floats) -> Floats:
        bent = np.maximum(vectors @ self._hidden + self._hidden_bias, 0)
        outputs: Floats = vectors @ self._linear + bent @ self._out + self._bias
        return outputs


class Ranker:
    def __init__(self, path: Path) -> None:
        with np.load(path) as saved:
            # The reader finds a text's topic in half the time that the encoder and the lens take.
            self._reader = Tuned(saved)
            self._lens, self._wanting, self._offering = (
                Bend(saved, name) for name in ("lens", "wanting", "offering")
            )
            self.dials = Dials(*saved["dials"].tolist())
            terms, worths = saved["common_terms"].tolist(), saved["common_worths"].tolist()
            self.common_terms: dict[str, float] = dict(zip(terms, worths, strict=True))
            # The last row is for any other field: its memories' words must do.
            self._field_offers = np.pad(saved["field_offers"].astype(np.float32), ((0, 1), (0, 0)))
            self._field_rows = {field: row for row, field in enumerate(saved["fields"].tolist())}

    def want(self, text: str, keyword_count: int) -> Want:
        outputs = self._wanting(self._topic(text))
        openness, log_say, odds_to_keep = outputs[-3:].tolist()
        say = exp(log_say) * wordiness(keyword_count) ** self.dials.wordiness
        return Want(outputs[:-3], openness, say, 1 / (1 + exp(-odds_to_keep)))

    def offers(self, vectors: Floats, fields: Sequence[str]) -> Floats:
        """From stored embeddings. The last column is what a memory offers whatever is wanted."""
        offers = self._offering(unit(self._lens(vectors)))
        offers += self._field_offers[[self._field_rows.get(field, -1) for field in fields]]
        return offers

    def _topic(self, text: str) -> Floats:
        if encoder().name != MODEL:
            # The reader knows only the published encoder's side of the lens.
            return unit(self._lens(encoder().embed([text])[0]))
        return unit(self._reader.head(self._reader.states(row_of(text)).mean(axis=0)))


def row_of(text: str) -> list[int]:
    return encoder().row(text, MOST_TOKENS)


def wordiness(keyword_count: int) -> float:
    return min(keyword_count + 0.5, 8)


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True))
    return scaled


@once_per_process
def ranker() -> Ranker:
    return Ranker(WEIGHTS)
