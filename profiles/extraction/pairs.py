"""Tell whether a later claim repeats, refines, changes or coexists with an earlier one."""

from collections.abc import Sequence
from typing import Protocol

from profiles.extraction.tagger import outputs
from profiles.extraction.tagger.network import tagger
from profiles.extraction.tagger.outputs import RELATIONS
from profiles.extraction.tagger.tokens import pair_row
from profiles.vocabulary import Relation


class Claim(Protocol):
    @property
    def field(self) -> str: ...
    @property
    def value(self) -> str: ...
    @property
    def text(self) -> str: ...
    @property
    def polarity(self) -> str: ...


def relate(pairs: Sequence[tuple[Claim, Claim]]) -> list[tuple[Relation, float]]:
    """For each (earlier, later), the likeliest relation and its probability."""
    rows = [pair_row(earlier.text, later.text) for earlier, later in pairs]
    chances = {index: scores[0, outputs.RELATION] for index, scores in tagger().scores(rows)}
    return [
        (RELATIONS[chances[index].argmax()], float(chances[index].max()))
        for index in range(len(rows))
    ]
