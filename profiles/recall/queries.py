"""Make one query of the latest turn and those before it, each by how much it has to say."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from profiles.encoder.graph import Floats
from profiles.encoder.runtime import encoder
from profiles.recall.keywords import Terms, terms_of
from profiles.recall.projection import projection
from profiles.text.pasted import strip_recalled

EARLIER_TURNS = 7
# What a turn counts for, next to the one after it.
FADE = 0.68
# Of a long turn, the request is at the start or the end, around whatever was pasted.
HEAD, TAIL = 250, 350
MOST_SENTENCES = 6
# A sentence has its full say with this many terms, and a follow-up keeps this share of it.
FULL_TERMS = 5
FOLLOW_UP_SHARE = 0.15
FULL_SAY = (1 + FOLLOW_UP_SHARE) * FULL_TERMS**0.5
SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？\n])")
CONTINUATION = re.compile(
    r"\W*(?:and|or|also|then|(?:what|how) about)\b|\W*(?:那|还有)|.*呢\W*$", re.I
)


@dataclass(frozen=True, slots=True)
class Heard:
    """One turn, encoded."""

    vector: Floats
    wanted_facets: Floats
    terms: Terms
    # How much it has to say, up to FULL_SAY.
    say: float
    is_follow_up: bool


@dataclass(frozen=True, slots=True)
class Query:
    vector: Floats
    wanted_facets: Floats
    # Each term of any turn, with the share that its turns have in the query.
    terms: dict[str, float]
    latest_terms: Terms


def query_of(text: str, history: Sequence[str] = ()) -> Query:
    return combined(hear(turns_of(text, history)))


def turns_of(text: str, history: Sequence[str]) -> list[str]:
    """A host may leave our own context in a turn, or end its history with the query itself."""
    earlier = history[:-1] if history and history[-1].strip() == text.strip() else history
    *before, latest = (shortened(strip_recalled(t)) for t in (*earlier[-EARLIER_TURNS:], text))
    return [*filter(None, before), latest]


def shortened(turn: str) -> str:
    return (f"{turn[:HEAD]}\n{turn[-TAIL:]}" if len(turn) > HEAD + TAIL else turn).strip()


def telling_sentences(turn: str) -> list[tuple[str, Terms]]:
    """Those with any keyword; "OK, thanks!" is not worth the encoder's time."""
    parts = ((part.strip(), terms_of(part)) for part in SENTENCE_END.split(turn))
    telling = [(sentence, terms) for sentence, terms in parts if terms]
    if len(telling) > MOST_SENTENCES:
        rest = " ".join(sentence for sentence, _ in telling[: 1 - MOST_SENTENCES])
        telling[: 1 - MOST_SENTENCES] = [(rest, terms_of(rest))]
    return telling or [(turn, frozenset())]


def hear(turns: Sequence[str]) -> list[Heard]:
    if not turns:
        return []
    split = [telling_sentences(turn) for turn in turns]
    embeddings = encoder().embed([sentence for sentences in split for sentence, _ in sentences])
    model = projection()
    topicality, wanted = model.topicality(embeddings).tolist(), model.wanted_facets(embeddings)
    centred = embeddings - model.query_centre
    centred /= np.sqrt((centred * centred).sum(axis=1, keepdims=True))
    heard, start = [], 0
    for turn, sentences in zip(turns, split, strict=True):
        rows = slice(start, start := start + len(sentences))
        says = [
            (topical + FOLLOW_UP_SHARE) * min(len(terms) + 0.5, FULL_TERMS) ** 0.5
            for topical, (_, terms) in zip(topicality[rows], sentences, strict=True)
        ]
        say = sum(says)
        shares = np.array([each / say for each in says], np.float32)
        terms = frozenset().union(*(terms for _, terms in sentences))
        follows = say < FULL_SAY / 2 or bool(CONTINUATION.match(turn))
        heard.append(
            Heard(shares @ centred[rows], shares @ wanted[rows], terms, min(say, FULL_SAY), follows)
        )
    return heard


def combined(heard: Sequence[Heard]) -> Query:
    """A follow-up has little say, so the turns before it supply the topic."""
    vector, wanted, latest = heard[-1].vector, heard[-1].wanted_facets, heard[-1].terms
    terms = dict.fromkeys(latest, 1.0)
    if len(heard) > 1:
        says = np.array([turn.say * FADE**age for age, turn in enumerate(heard[::-1])][::-1])
        shares = (says / says.sum()).astype(np.float32)
        vector = shares @ np.array([turn.vector for turn in heard])
        wanted = shares @ np.array([turn.wanted_facets for turn in heard])
        terms = {}
        for share, turn in zip(shares.tolist(), heard, strict=True):
            terms.update({term: terms.get(term, 0) + share for term in turn.terms})
    # Mixing topics shortens the vector, which alone must not put a good match under the cut-off.
    stretch = max(float(vector @ vector), 0.25) ** -0.5
    stretched = {term: share * stretch for term, share in terms.items()}
    # An "ok" is somewhat like any text, and yet about none.
    stretch *= min(sum(turn.say for turn in heard) + 0.3, 1)
    return Query(vector * stretch, wanted * stretch, stretched, latest)
