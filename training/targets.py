"""Turn examples into rows of tokens, each with the answer for every output."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from profiles.extraction.tagger import outputs
from profiles.extraction.tagger.outputs import CATEGORIES, OUTPUTS, RELATIONS, TOPICS, Kind
from profiles.extraction.tagger.tokens import pair_row, windows
from profiles.text.folding import Span
from profiles.vocabulary import Relation
from training.markup import Claim, Example
from training.pairing import Fact

UNLABELLED = -100


@dataclass(frozen=True)
class Row:
    ids: list[int]
    answers: NDArray[np.int64]  # a column for each of OUTPUTS


def blank_row(ids: list[int]) -> Row:
    return Row(ids, np.full((len(ids), len(OUTPUTS)), UNLABELLED))


def kind_of(claim: Claim) -> Kind:
    return max((kind for kind in Kind if kind.name.lower() in claim.flags), default=Kind.REAL)


def category_of(claim: Claim) -> int:
    named = {"health"} if claim.topic in ("health", "allergy") else claim.flags
    return next((1 + index for index, name in enumerate(CATEGORIES) if name in named), 0)


def turn_rows(example: Example) -> Iterator[Row]:
    for window in windows(example.text, example.previous):
        row = blank_row(window.row)
        answers = row.answers[window.first : -1]
        kind, opens, value, topic, negative, hedged, category, _ = answers.T
        kind[:] = Kind.NONE
        for claim in example.claims:
            if tokens := covered(window.spans, claim.span):
                kind[tokens], topic[tokens] = kind_of(claim), TOPICS.index(claim.topic)
                negative[tokens], hedged[tokens] = claim.negative, "unsure" in claim.flags
                category[tokens] = category_of(claim)
                opens[tokens], value[tokens] = 0, outputs.OUTSIDE
                opens[tokens[0]] = 1
            for span in claim.values:
                if tokens := covered(window.spans, span):
                    value[tokens] = outputs.VALUE_REST
                    value[tokens[0]] = outputs.VALUE_START
        yield row


def relation_row(relation: str, earlier: Fact, later: Fact) -> Row:
    row = blank_row(pair_row(earlier, later))
    row.answers[0, OUTPUTS.index(outputs.RELATION)] = RELATIONS.index(Relation(relation))
    return row


def covered(tokens: list[Span], span: Span) -> list[int]:
    """A token that is only a space counts with the word after it."""
    return [
        index
        for index, (start, end) in enumerate(tokens)
        if start < span[1] and max(end, start + 1) > span[0]
    ]
