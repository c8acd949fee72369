"""Read the network's token scores as claims."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
from numpy.typing import NDArray

from profiles.encoder.graph import Floats
from profiles.extraction.tagger import outputs
from profiles.extraction.tagger.network import Tagger
from profiles.extraction.tagger.outputs import CATEGORIES, TOPICS, Kind
from profiles.extraction.tagger.spans import finished, is_inside_word, tidy_span
from profiles.extraction.tagger.tokens import windows
from profiles.text.folding import Span, merge_spans

CLAIM_FROM = 0.25
# Holding a harmless memory for consent costs less than showing a sensitive one.
SENSITIVE_FROM = 0.25
EDGE_WEIGHT = 0.3
# A claim is clear if its chance of being none is under this.
CLEAR_CLAIM = 0.2
LONGEST_GAP = 3
SPEAKER = re.compile(r"(?i)i\b|我(?![们的家])")
CLAUSE_BREAK = re.compile(r"[\n,.;:!?，。；：！？]")


@dataclass(frozen=True, slots=True)
class Mention:
    """A claim as the tagger marked it. `scores` is the mean of its tokens' probabilities."""

    span: Span
    values: tuple[Span, ...]
    scores: Floats
    value_chance: float = 0  # that its likeliest token is part of a value
    names_speaker: bool = False

    @property
    def topic(self) -> str:
        return TOPICS[self.scores[outputs.TOPIC].argmax()]

    @property
    def kind(self) -> Kind:
        return Kind(1 + int(self.scores[outputs.KIND][1:].argmax()))

    @property
    def negative(self) -> bool:
        return bool(self.scores[outputs.NEGATIVE][1] > 0.5)

    @property
    def sensitive_chance(self) -> float:
        return float(self.scores[outputs.CATEGORY][1:].sum())

    @property
    def category(self) -> str | None:
        likeliest = CATEGORIES[self.scores[outputs.CATEGORY][1:].argmax()]
        return likeliest if self.sensitive_chance >= SENSITIVE_FROM else None

    def chance(self, kind: Kind) -> float:
        return float(self.scores[outputs.KIND][kind])

    def topic_chance(self, topic: str) -> float:
        return float(self.scores[outputs.TOPIC][TOPICS.index(topic)])

    def signals(self) -> Floats:
        """What calibration weighs, and a constant."""
        chances = np.array(
            [
                self.chance(self.kind),
                self.scores[outputs.NEGATIVE].max(),
                # A fragment of a claim has no clear value.
                self.value_chance,
            ]
        ).clip(1e-4, 1 - 1e-4)
        log_odds = np.log(chances / (1 - chances))
        return np.array([*log_odds, self.names_speaker, 1], np.float32)

    def confidence(self, tagger: Tagger) -> float:
        """The probability that this is a claim of its kind, with the right value and polarity."""
        right = 1 / (1 + np.exp(-self.signals() @ tagger.calibration))
        # A hedged claim may be read rightly and still be untrue.
        return float(right * (1 - 0.25 * self.scores[outputs.HEDGED][1]))


@dataclass(frozen=True, slots=True)
class Tagged:
    """A text's mentions in order, and the whole text read as if it were one claim."""

    mentions: list[Mention]
    whole: Mention | None


def tag(tagger: Tagger, text: str, said_before: str = "") -> Tagged:
    mentions: list[Mention] = []
    whole = None
    for window in windows(text, said_before):
        scores = tagger.scores(window.row)[window.first : -1]
        mentions += read_window(text, window.spans, scores)
        whole = whole or Mention((0, len(text)), (), scores.mean(axis=0))
    return Tagged(mentions, whole)


def read_window(text: str, spans: list[Span], scores: Floats) -> Iterator[Mention]:
    # No claim or value begins in the middle of a word.
    may_open = np.array([not is_inside_word(text, start) for start, _ in spans])
    marks = scores[:, outputs.VALUE]
    in_value = (marks[:, outputs.OUTSIDE] < 0.5).tolist()
    value_opens = (marks[:, outputs.VALUE_START] > marks[:, outputs.VALUE_REST]) & may_open

    def place(tokens: range) -> Span:
        return tidy_span(text, spans[tokens[0]][0], spans[tokens[-1]][1])

    claims = claim_tokens(text, spans, scores, (scores[:, outputs.OPENS][:, 1] > 0.5) & may_open)
    for claim, following in zip_longest(claims, claims[1:]):
        limit = spans[following[0]][0] if following else len(text)
        start, end = finished(text, place(claim), limit)
        values = {
            finished(text, place(run), end) for run in runs(claim, in_value, value_opens.tolist())
        }
        inside = [(max(first, start), min(last, end)) for first, last in values]
        # The value's tokens say most about a claim; its edges are often unsure.
        weights = EDGE_WEIGHT + 1 - marks[claim, outputs.OUTSIDE]
        mean = np.average(scores[claim], axis=0, weights=weights)
        if values and mean[outputs.KIND][Kind.NONE] < CLEAR_CLAIM:
            # Doubt over whether a "last month" at its edge belongs to it is no doubt of the claim.
            kinds = scores[claim, outputs.KIND]
            belonging = (1 - kinds[:, Kind.NONE]) ** 4
            mean[outputs.KIND] = np.average(kinds, axis=0, weights=weights * belonging)
        if any(char.isalnum() for char in text[start:end]):
            kept = merge_spans([(first, last) for first, last in inside if first < last])
            yield Mention(
                (start, end),
                tuple(kept),
                mean,
                value_chance=1 - marks[claim, outputs.OUTSIDE].min(),
                names_speaker=SPEAKER.match(text, start) is not None,
            )


def claim_tokens(
    text: str, spans: list[Span], scores: Floats, opens: NDArray[np.bool_]
) -> list[range]:
    claimed = 1 - scores[:, outputs.KIND][:, Kind.NONE]
    claims: list[range] = []
    for run in runs(range(len(spans)), (claimed > CLAIM_FROM).tolist(), opens.tolist()):
        # A few doubtful tokens inside a clause do not end a claim.
        if claims and run.start - claims[-1].stop <= LONGEST_GAP and not opens[run.start]:
            gap = text[spans[claims[-1][-1]][1] : spans[run.start][0]]
            if not CLAUSE_BREAK.search(gap):
                run = range(claims.pop().start, run.stop)
        claims.append(run)
    return claims


def runs(tokens: range, inside: list[bool], opens: list[bool]) -> Iterator[range]:
    start = None
    for index in tokens:
        if start is not None and (not inside[index] or opens[index]):
            yield range(start, index)
            start = None
        if start is None and inside[index]:
            start = index
    if start is not None:
        yield range(start, tokens.stop)
