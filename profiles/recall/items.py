"""A memory made ready for ranking and for a prompt."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from math import ceil

from profiles import decay
from profiles.models import Memory
from profiles.policy.schema import Policy
from profiles.prepared import Row
from profiles.recall import offers
from profiles.recall.holdout import is_hard_limit
from profiles.recall.weighing import weight_of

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
    offer: bytes
    is_hard_limit: bool
    has_faded: bool
    # Before feedback.
    weight: float
    # Bare rows, as most are never shown. None until they have been fetched.
    evidence: list[Row] | None = None

    @property
    def words(self) -> str:
        """Its text as a prompt may hold it."""
        return inert(self.memory.text)


def items_of(opened: Iterable[Memory], policy: Policy, now: datetime) -> list[Item]:
    outdated_below = policy.limits.outdated_below
    return [
        Item(
            memory,
            offers.packed(memory.text, memory.offer),
            is_hard_limit(memory.field, policy),
            decay.has_faded(memory, left := decay.strength(memory, policy, now), outdated_below),
            weight_of(memory, left, policy, now),
        )
        for memory in opened
    ]


def as_sentence(words: str) -> str:
    if words.endswith((".", "!", "?", "。", "！", "？")):
        return words
    return words + ("。" if words[-1:] >= "\u3400" else ".")


def join_sentences(sentences: Iterable[str]) -> str:
    return " ".join(sentences).replace("。 ", "。")
