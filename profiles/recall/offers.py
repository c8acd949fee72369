"""What a memory is ranked by: worked out once, when its text is written, and sealed along with it.

Packed, it is a HEAD and then the numbers of the memory's keywords.
"""

import zlib
from collections.abc import Sequence

import numpy as np

from profiles.encoder.graph import Floats, quantise_rows
from profiles.recall.keywords import Postings, numbered, terms_of
from profiles.recall.network import OFFER_WIDTH
from profiles.recall.ranker import edition, ranker

HEAD = np.dtype([("mark", "V4"), ("scale", "<f4"), ("values", "i1", OFFER_WIDTH)])


def mark_of(text: str) -> bytes:
    """Ties an offer to one text and one ranker."""
    return zlib.crc32(text.encode(errors="replace"), edition()).to_bytes(4)


def is_current(offer: bytes, text: str) -> bool:
    return offer.startswith(mark_of(text))


def packed(text: str, kept: bytes = b"") -> bytes:
    """The `kept` one, if it still holds."""
    if is_current(kept, text):
        return kept
    (values,), (scale,) = quantise_rows(ranker().offer(text)[None])
    head = np.array((mark_of(text), scale, values), HEAD)
    return head.tobytes() + numbered(sorted(terms_of(text))).tobytes()


class Offers:
    """Those of many memories. They stay in int8, which is quicker to gather and to keep."""

    def __init__(self, offers: Sequence[bytes], fields: Sequence[str]) -> None:
        size = HEAD.itemsize
        heads = np.frombuffer(b"".join([offer[:size] for offer in offers]), HEAD)
        self._values, self._scales = heads["values"], heads["scale"].copy()
        self._field_rows = ranker().field_rows(fields)
        self.keywords = Postings([offer[size:] for offer in offers])

    def times(self, want: Floats) -> Floats:
        """With what their fields add."""
        # Unlike `@`, this makes no copy in floats first.
        products: Floats = np.einsum("ij,j", self._values, want) * self._scales
        products += (ranker().field_offers @ want).take(self._field_rows)
        return products
