"""A memory made ready for ranking and for a prompt."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from math import ceil

import numpy as np

from profiles import decay
from profiles.models import Memory
from profiles.policy.schema import Policy
from profiles.prepared import Row
from profiles.recall.holdout import is_hard_limit
from profiles.recall.keywords import Terms, terms_of
from profiles.recall.ranker import ranker
from profiles.recall.weighing import weight_of
from profiles.vectors import Vector

# Whatever could close the quotation or the tag around a memory, or hide text from a reader.
BREAKERS = re.compile(
    r"[<>＜＞﹤﹥\"＂“”\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f]"
)
STAND_INS = dict.fromkeys("<＜﹤", "‹") | dict.fromkeys(">＞﹥", "›") | dict.fromkeys('"＂“”', "'")


def inert(text: str) -> str:
    """One line that cannot end the quotation marks or the tag around it."""
    return " ".join(BREAKERS.sub(lambda hit: STAND_INS.get(hit[0], " "), text).split())


def count_tokens(text: str) -> int:
    """An estimate on the high side, as the host's model and its tokenizer are unknown."""
    wide = 0 if text.isascii() else (len(text.encode()) - len(text)) / 2
    return ceil((len(text) - wide) / 3.3 + wide * 1.3)


@dataclass(slots=True, eq=False)
class Item:
    memory: Memory
    offer: Vector
    terms: Terms
    # Its text as a prompt may hold it.
    words: str
    is_hard_limit: bool
    has_faded: bool
    # Before feedback.
    weight: float
    # Bare rows, as most are never shown. None until they have been fetched.
    evidence: list[Row] | None = None


def items_of(
    opened: Sequence[Memory], vectors: Sequence[Vector | None], policy: Policy, now: datetime
) -> list[Item]:
    """A memory with no vector has just been erased, and is left out."""
    kept = [pair for pair in zip(opened, vectors, strict=True) if pair[1] is not None]
    if not kept:
        return []
    memories, embeddings = zip(*kept, strict=True)
    offers = ranker().offers(np.array(embeddings), [memory.field for memory in memories])
    outdated_below = policy.limits.outdated_below
    return [
        Item(
            memory,
            # A copy, or the others would keep an erased memory's row alive.
            offer.copy(),
            terms_of(text := memory.text),
            inert(text),
            is_hard_limit(memory.field, policy),
            decay.has_faded(memory, left := decay.strength(memory, policy, now), outdated_below),
            weight_of(memory, left, policy, now),
        )
        for memory, offer in zip(memories, offers, strict=True)
    ]


def as_sentence(words: str) -> str:
    if words.endswith((".", "!", "?", "。", "！", "？")):
        return words
    return words + ("。" if words[-1:] >= "\u3400" else ".")


def join_sentences(sentences: Iterable[str]) -> str:
    return " ".join(sentences).replace("。 ", "。")
