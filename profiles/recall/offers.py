"""A memory's offer is worked out once, when its text is written, and sealed along with it."""

import zlib
from collections.abc import Sequence

import numpy as np

from profiles.encoder.graph import Floats, quantise_rows
from profiles.recall.network import OFFER_WIDTH
from profiles.recall.ranker import edition, ranker

PACKED = np.dtype([("mark", "V4"), ("scale", "<f4"), ("values", "i1", OFFER_WIDTH)])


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
    return np.array((mark_of(text), scale, values), PACKED).tobytes()


def unpacked(offers: Sequence[bytes], fields: Sequence[str]) -> Floats:
    """With what their fields add."""
    rows, matrix = np.frombuffer(b"".join(offers), PACKED), ranker().field_offers(fields)
    matrix += rows["values"] * rows["scale"][:, None]
    return matrix
