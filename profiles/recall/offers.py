"""What a memory is ranked by: worked out once, when its text is written, and sealed along with it.

Packed, it is a HEAD and then the numbers of the memory's keywords.
"""

import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from profiles.encoder.graph import quantise_rows
from profiles.recall.keywords import numbered, terms_of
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


def unpacked(offers: Sequence[bytes]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Their HEADs, and the bytes of their keywords."""
    size = HEAD.itemsize
    heads = np.frombuffer(b"".join([offer[:size] for offer in offers]), HEAD)
    return heads, np.array([offer[size:] for offer in offers], object)
