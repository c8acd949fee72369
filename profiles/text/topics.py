"""Find the words of a blocked topic, and mask the sentences that hold them."""

import re
from collections.abc import Sequence

from profiles.vocabulary import normalised

BLOCKED_MASK = "[blocked]"
SENTENCE = re.compile(r"[^\s.!?。！？](?:[^.!?。！？\n]|\.(?=\w))*")


def mentions_topic(text: str, topics: Sequence[str]) -> bool:
    """English words match whole, with a plural; Chinese ones match anywhere."""
    words = "|".join(re.escape(word) for topic in topics if (word := normalised(topic)))
    pattern = rf"(?<![a-z])(?:{words})(?:e?s)?(?![a-z])"
    return bool(words and re.search(pattern, normalised(text)))


def mask_topics(text: str, topics: Sequence[str]) -> str:
    if not mentions_topic(text, topics):
        return text
    return SENTENCE.sub(
        lambda hit: BLOCKED_MASK if mentions_topic(hit[0], topics) else hit[0], text
    )
