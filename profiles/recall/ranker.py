"""The trained part of ranking, which training/recall fits.

"Where shall we eat" is not like "Avoids peanuts", but it calls for it. So a turn becomes a want and
a memory becomes an offer, and their product says how far the one bears on the other.
"""

import zlib
from functools import cache
from math import exp
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from profiles import cores
from profiles.encoder.graph import Floats
from profiles.encoder.runtime import Network, encoder, once_per_process
from profiles.recall import keywords
from profiles.recall.network import WANT_WIDTH, build_network

# The reader as it was distilled; and what the labels then changed in it, with the heads.
READER, WEIGHTS = (Path(__file__).with_name(name) for name in ("reader.npz", "ranker.npz"))
MOST_TOKENS = 96
EARLIER_TURNS = 7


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


class Ranker:
    def __init__(self) -> None:
        with np.load(READER) as reader, np.load(WEIGHTS) as saved:
            self._network = Network(build_network(reader, saved))
            self.dials = Dials(*saved["dials"].tolist())
            terms, worths = saved["common_terms"].tolist(), saved["common_worths"].tolist()
            self.common_terms: dict[str, float] = dict(zip(terms, worths, strict=True))
            numbers = keywords.numbered(saved["fields"].tolist())
            self._fields, offers = np.sort(numbers), saved["field_offers"][numbers.argsort()]
            # The last row is for any other field: its memories' words must do.
            self.field_offers = np.pad(offers.astype(np.float32), ((0, 1), (0, 0)))

    def want(self, text: str, keyword_count: int) -> Want:
        outputs = self._read(text)[:WANT_WIDTH]
        openness, log_say, odds_to_keep = outputs[-3:].tolist()
        say = exp(log_say) * wordiness(keyword_count) ** self.dials.wordiness
        return Want(outputs[:-3], openness, say, 1 / (1 + exp(-odds_to_keep)))

    def offer(self, text: str) -> Floats:
        return self._read(text)[WANT_WIDTH:]

    def field_rows(self, fields: NDArray[np.integer]) -> NDArray[np.intp]:
        """The places in `field_offers` of these `numbered` fields."""
        rows = self._fields.searchsorted(fields)
        return np.where(self._fields.take(rows, mode="clip") == fields, rows, -1)

    def _read(self, text: str) -> Floats:
        row = encoder().row(text, MOST_TOKENS)
        outputs: Floats = cores.aside(self._network, *encoder().word_vectors([row]))[0]
        return outputs


def wordiness(keyword_count: int) -> float:
    return min(keyword_count + 0.5, 8)


@cache
def edition() -> int:
    """Differs whenever the keywords or the weights do. A new reader always has new WEIGHTS."""
    return zlib.crc32(WEIGHTS.read_bytes() + keywords.EDITION.encode())


@once_per_process
def ranker() -> Ranker:
    return Ranker()
