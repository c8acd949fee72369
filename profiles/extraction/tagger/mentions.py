"""Read the network's token scores as claims."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from profiles.encoder.graph import Floats
from profiles.extraction.tagger import outputs
from profiles.extraction.tagger.network import Tagger
from profiles.extraction.tagger.outputs import CATEGORIES, TOPICS, Kind
from profiles.extraction.tagger.tokens import windows
from profiles.text.folding import Span

CLAIM_FROM = 0.25
# Holding a harmless memory for consent costs less than showing a sensitive one.
SENSITIVE_FROM = 0.25
EDGE_MARKS = " \t\r\n,.;:!?~-，。；：！？、～…"
LATIN = re.compile(r"[A-Za-z0-9À-ɏ]")


@dataclass(frozen=True, slots=True)
class Mention:
    """A claim as the tagger marked it. `scores` is the mean of its tokens' probabilities."""

    span: Span
    values: tuple[Span, ...]
    scores: Floats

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
    def category(self) -> str | None:
        chances = self.scores[outputs.CATEGORY][1:]
        return CATEGORIES[chances.argmax()] if chances.sum() >= SENSITIVE_FROM else None

    def chance(self, kind: Kind) -> float:
        return float(self.scores[outputs.KIND][kind])

    def topic_chance(self, topic: str) -> float:
        return float(self.scores[outputs.TOPIC][TOPICS.index(topic)])

    def signals(self) -> Floats:
        """The log-odds that calibration weighs, and a constant."""
        chances = np.array(
            [
                self.chance(self.kind),
                1 - self.chance(Kind.NONE),
                self.scores[outputs.TOPIC].max(),
                self.scores[outputs.NEGATIVE].max(),
            ]
        ).clip(0.002, 0.998)
        return np.append(np.log(chances / (1 - chances)), 1).astype(np.float32)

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


def tag(tagger: Tagger, turns: Sequence[tuple[str, str]]) -> list[Tagged]:
    """Tag each (text, what was said before it)."""
    cut = [(owner, window) for owner, turn in enumerate(turns) for window in windows(*turn)]
    found: list[list[Mention]] = [[] for _ in turns]
    wholes: dict[int, Mention] = {}
    for index, scores in tagger.scores([window.row for _, window in cut]):
        owner, window = cut[index]
        text, scores = turns[owner][0], scores[window.first : -1]
        found[owner] += read_window(text, window.spans, scores)
        wholes.setdefault(owner, Mention((0, len(text)), (), scores.mean(axis=0)))
    return [
        Tagged(sorted(mentions, key=lambda mention: mention.span), wholes.get(owner))
        for owner, mentions in enumerate(found)
    ]


def read_window(text: str, spans: list[Span], scores: Floats) -> Iterator[Mention]:
    claimed = 1 - scores[:, outputs.KIND][:, Kind.NONE]
    # No claim or value begins in the middle of a word.
    joined = [
        index > 0 and spans[index - 1][1] == start and is_inside_word(text, start)
        for index, (start, _) in enumerate(spans)
    ]
    opens = (scores[:, outputs.OPENS][:, 1] > 0.5) & ~np.array(joined)
    marks = scores[:, outputs.VALUE]
    in_value = marks[:, outputs.OUTSIDE] < 0.5
    value_opens = (marks[:, outputs.VALUE_START] > marks[:, outputs.VALUE_REST]) & ~np.array(joined)

    def place(tokens: range) -> Span:
        return tidy_span(text, spans[tokens[0]][0], spans[tokens[-1]][1])

    for claim in runs(range(len(spans)), (claimed > CLAIM_FROM).tolist(), opens.tolist()):
        start, end = span = place(claim)
        values = sorted(
            {place(run) for run in runs(claim, in_value.tolist(), value_opens.tolist())}
        )
        # The value's tokens say most about a claim; its edges are often unsure.
        weights = 0.1 + 1 - marks[claim, outputs.OUTSIDE]
        mean = np.average(scores[claim], axis=0, weights=weights)
        if any(char.isalnum() for char in text[start:end]):
            yield Mention(span, tuple(value for value in values if value[0] < value[1]), mean)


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


def is_inside_word(text: str, position: int) -> bool:
    return position > 0 and bool(LATIN.match(text, position - 1) and LATIN.match(text, position))


def tidy_span(text: str, start: int, end: int) -> Span:
    """Drop punctuation at the edges, and finish words that a token boundary cut."""
    end = min(end, len(text))
    while start < end and text[start] in EDGE_MARKS:
        start += 1
    while start < end and text[end - 1] in EDGE_MARKS:
        end -= 1
    for _ in range(20 * (start < end)):
        start -= is_inside_word(text, start)
        end += is_inside_word(text, end)
    return start, end
