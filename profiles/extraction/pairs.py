"""Tell whether a later claim repeats, refines, changes or coexists with an earlier one."""

import re
from collections.abc import Sequence

import numpy as np

from profiles.encoder.graph import Floats
from profiles.encoder.runtime import encoder
from profiles.extraction.tagger import outputs
from profiles.extraction.tagger.network import Tagger, tagger
from profiles.extraction.tagger.outputs import RELATIONS, TOPIC_FIELDS
from profiles.extraction.tagger.tokens import Claim, pair_row
from profiles.vocabulary import Relation, language_of, normalised

# Most pairs are plainly unrelated, and need no second opinion.
SURELY_APART = 0.995
SYNONYMS_FROM = 0.55
# "Favourite colour is …" names a place that holds one value; "Likes …" does not.
SLOT = re.compile(r"favou?rite|\w (?:is|are) …|最|\w是…")
LISTS = {
    TOPIC_FIELDS[topic]
    for topic in ("food", "media", "hobby", "likes", "brand", "allergy", "languages", "education")
}
MOVED_ON = re.compile(
    r"(?i)\b(?:now|these days|any ?more|longer|instead|switched|changed|moved|only)\b"
    r"|现在|改|换|了$"
)
ADDED = re.compile(r"(?i)\b(?:also|too|another|as well)\b|[也还又]")


def relate(pairs: Sequence[tuple[Claim, Claim]]) -> list[tuple[Relation, float]]:
    """For each (earlier, later), the likeliest relation and its probability."""
    return [likeliest(relation_chances(tagger(), *pair)) for pair in pairs]


def likeliest(chances: Floats) -> tuple[Relation, float]:
    """A repeat with more detail and one without are both repeats, so their chances add up."""
    chance = dict(zip(RELATIONS, chances.tolist(), strict=True))
    lesser, greater = sorted((Relation.SAME, Relation.REFINES), key=lambda name: chance[name])
    chance[greater] += chance.pop(lesser)
    return max(chance.items(), key=lambda pair: pair[1])


def relation_chances(model: Tagger, earlier: Claim, later: Claim) -> Floats:
    """The network reads wording well; the published encoder knows better which things are alike."""
    chances = network_chances(model, earlier, later)
    if chances[RELATIONS.index(Relation.COEXIST)] >= SURELY_APART:
        return chances
    odds = np.exp(np.append(np.log(chances), likeness_signals(earlier, later)) @ model.pair_weights)
    if are_different_items(earlier, later):
        odds *= [relation not in (Relation.SAME, Relation.REFINES) for relation in RELATIONS]
    blended: Floats = odds / odds.sum()
    return blended


def are_different_items(earlier: Claim, later: Claim) -> bool:
    """Two values in one list, which a merge would make one, however alike the rest of the words."""
    if earlier.field != later.field or later.field not in LISTS:
        return False
    if language_of(earlier.text) != language_of(later.text):
        return False
    if holds_value(earlier, later) or holds_value(later, earlier):
        return False
    old, new = encoder().embed([earlier.value, later.value])
    return bool(old @ new < SYNONYMS_FROM or ADDED.search(later.text))


def holds_value(claim: Claim, of: Claim) -> bool:
    return normalised(of.value) in normalised(claim.text)


def network_chances(model: Tagger, earlier: Claim, later: Claim) -> Floats:
    chances: Floats = model.scores(pair_row(earlier, later))[0, outputs.RELATION]
    return chances.clip(min=1e-4)


def likeness_signals(earlier: Claim, later: Claim) -> Floats:
    both = (earlier, later)
    frames = [each.text.replace(each.value, "…") for each in both]
    vectors = encoder().embed([*(c.text for c in both), *(c.value for c in both), *frames])
    texts, values, settings = (vectors[::2] * vectors[1::2]).sum(axis=1)
    old_in_new, new_in_old = holds_value(later, earlier), holds_value(earlier, later)
    overlap = max(values, old_in_new, new_in_old)
    opposed = earlier.polarity != later.polarity
    same_field = earlier.field == later.field
    slots = sum(SLOT.search(frame) is not None for frame in frames) / 2
    # Short Chinese texts all lie closer together than English ones do.
    chinese = language_of(earlier.text) == language_of(later.text) == "zh"
    unshared = not (old_in_new or new_in_old)
    listed = unshared and same_field and later.field in LISTS
    return np.array(
        [
            *(
                chinese,
                chinese * unshared,
                listed,
                listed * chinese,
                listed * values,
                listed * slots,
            ),
            language_of(earlier.text) != language_of(later.text),
            *(texts, values, settings, texts**2, overlap**2, old_in_new, new_in_old),
            *(opposed, opposed * overlap, opposed * texts, same_field),
            *(slots, slots * settings**3, slots * settings**3 * overlap),
            *(bool(MOVED_ON.search(later.text)), bool(ADDED.search(later.text))),
            np.log(len(later.text.encode()) / len(earlier.text.encode())),
            1,
        ],
        np.float32,
    )
