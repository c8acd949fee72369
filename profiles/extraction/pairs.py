"""Tell whether a later claim repeats, refines, changes or coexists with an earlier one."""

from collections.abc import Sequence

from profiles.extraction.tagger import outputs
from profiles.extraction.tagger.network import tagger
from profiles.extraction.tagger.outputs import RELATIONS
from profiles.extraction.tagger.tokens import Claim, pair_row
from profiles.vocabulary import Relation


def relate(pairs: Sequence[tuple[Claim, Claim]]) -> list[tuple[Relation, float]]:
    """For each (earlier, later), the likeliest relation and its probability."""
    chances = [tagger().scores(pair_row(*pair))[0, outputs.RELATION] for pair in pairs]
    return [(RELATIONS[each.argmax()], float(each.max())) for each in chances]
