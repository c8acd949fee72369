"""Make one query of the latest turn and those before it, each by how much it has to say."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from profiles.encoder.graph import Floats
from profiles.recall.items import count_tokens
from profiles.recall.keywords import Terms, terms_of
from profiles.recall.ranker import EARLIER_TURNS, Want, ranker
from profiles.text.pasted import strip_recalled

# Of a long turn, the request is at the start or the end, around whatever was pasted.
HEAD, TAIL = 250, 350
# A longer turn is read sentence by sentence, so that its bulk does not drown its request.
TOKENS_READ_WHOLE = 64
MOST_SENTENCES = 6
# A sentence that asks, or that introduces a paste, counts as this many others.
REQUEST_ENDS, REQUEST_STRESS = ("?", "？", ":", "："), 4
ONE = np.ones(1, np.float32)
SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？\n])")
CONTINUATION = re.compile(
    r"\W*(?:and|or|also|then|(?:what|how) about)\b|\W*(?:那|还有)|.*呢\W*$", re.I
)


@dataclass(frozen=True, slots=True)
class Heard:
    """One turn, encoded."""

    want: Want
    terms: Terms
    is_follow_up: bool


@dataclass(frozen=True, slots=True)
class Query:
    # To multiply offers by.
    vector: Floats
    openness: float
    # Each term of any turn, with the share that its turns have in the query.
    terms: dict[str, float]
    latest_terms: Terms


def query_of(text: str, history: Sequence[str] = ()) -> Query:
    return combined([hear(turn) for turn in turns_of(text, history)])


def turns_of(text: str, history: Sequence[str]) -> list[str]:
    """A host may leave our own context in a turn, or end its history with the query itself."""
    earlier = history[:-1] if history and history[-1].strip() == text.strip() else history
    *before, latest = (shortened(strip_recalled(t)) for t in (*earlier[-EARLIER_TURNS:], text))
    return [*filter(None, before), latest]


def shortened(turn: str) -> str:
    return (f"{turn[:HEAD]}\n{turn[-TAIL:]}" if len(turn) > HEAD + TAIL else turn).strip()


def sentences_of(turn: str) -> list[str]:
    """Those with any keyword; "OK, thanks!" is not worth the encoder's time."""
    telling = [part.strip() for part in SENTENCE_END.split(turn) if terms_of(part)]
    if len(telling) > MOST_SENTENCES:
        telling[: 1 - MOST_SENTENCES] = [" ".join(telling[: 1 - MOST_SENTENCES])]
    return telling or [turn]


def hear(turn: str) -> Heard:
    if count_tokens(turn) <= TOKENS_READ_WHOLE:
        terms = terms_of(turn)
        want = ranker().want(turn, len(terms))
    else:
        parts = {sentence: terms_of(sentence) for sentence in sentences_of(turn)}
        wants = [ranker().want(sentence, len(own)) for sentence, own in parts.items()]
        terms = frozenset().union(*parts.values())
        stresses = [REQUEST_STRESS if part.endswith(REQUEST_ENDS) else 1 for part in parts]
        want = mixed(wants, shares_of([w.say * s for w, s in zip(wants, stresses, strict=True)]))
    return Heard(want, terms, want.say < 1 or bool(CONTINUATION.match(turn)))


def shares_of(weights: Sequence[float]) -> list[float]:
    return [weight / sum(weights) for weight in weights]


def mixed(wants: Sequence[Want], shares: Sequence[float]) -> Want:
    if len(wants) == 1:
        return wants[0]
    weights = np.array(shares, np.float32)
    openness, keep = (weights @ [(want.openness, want.keep) for want in wants]).tolist()
    direction = weights @ np.array([want.direction for want in wants])
    return Want(direction, openness, max(want.say for want in wants), keep)


def combined(heard: Sequence[Heard]) -> Query:
    """A follow-up has little say, so the turns before it supply the topic."""
    weights: list[float] = []
    for turn in heard:
        weights = [*(weight * turn.want.keep for weight in weights), turn.want.say]
    shares = shares_of(weights)
    direction, openness, *_ = mixed([turn.want for turn in heard], shares)
    # Mixing topics shortens the vector, which alone must not put a good match under the cut-off.
    stretch = float(direction @ direction) ** -0.5
    terms: dict[str, float] = {}
    for share, turn in zip(shares, heard, strict=True):
        terms.update({term: terms.get(term, 0) + share for term in turn.terms})
    return Query(np.concatenate((direction * stretch, ONE)), openness, terms, heard[-1].terms)
