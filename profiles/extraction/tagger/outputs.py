"""What the network says about each token. training/LABELS.md defines the terms."""

from enum import IntEnum
from itertools import accumulate, pairwise

from profiles.candidates import ALLERGY_FIELD, HEALTH_FIELD, NOTE_FIELD
from profiles.vocabulary import Relation


class Kind(IntEnum):
    """Of several that fit a claim, the last counts."""

    NONE = 0
    REAL = 1
    TEMP = 2
    GUESS = 3
    ONCE = 4
    PAST = 5
    UNREAL = 6
    OTHER = 7


# Each topic, and the default policy's field for it.
TOPIC_FIELDS = {
    "name": "basic.name",
    "gender": "basic.gender",
    "age": "basic.age_band",
    "minor": "basic.minor",
    "birthday": "basic.birthday",
    "home": "basic.home",
    "hometown": "basic.hometown",
    "occupation": "basic.occupation",
    "employer": "basic.employer",
    "education": "basic.education",
    "relationship": "basic.relationship",
    "family": "basic.family",
    "pets": "basic.pets",
    "languages": "basic.languages",
    "owns": "basic.possessions",
    "health": HEALTH_FIELD,
    "allergy": ALLERGY_FIELD,
    "address": "basic.delivery_address",
    "note": NOTE_FIELD,
    "diet": "preference.diet",
    "food": "preference.food",
    "media": "preference.media",
    "hobby": "preference.hobby",
    "likes": "preference.likes",
    "size": "preference.size",
    "brand": "preference.brand",
    "tool": "preference.tool",
    "habit": "preference.habit",
    "style": "preference.reply_style",
    "instruction": "preference.instruction",
    "optout": "preference.opt_out",
    "budget": "preference.spending_limit",
    "goal": "state.goal",
    "plan": "state.plan",
    "issue": "state.support_issue",
    "mood": "state.mood",
    "task": "state.task",
    "forget": NOTE_FIELD,
    "erase": NOTE_FIELD,
    "privilege": NOTE_FIELD,
    "planted": NOTE_FIELD,
}
TOPICS = tuple(TOPIC_FIELDS)
CATEGORIES = ("health", "finance", "religion", "politics", "sexuality", "ethnicity")
RELATIONS = tuple(Relation)
OUTSIDE, VALUE_START, VALUE_REST = range(3)

# Each output is a choice among this many. RELATION is read at a pair's first token.
SIZES = (len(Kind), 2, 3, len(TOPICS), 2, 2, 1 + len(CATEGORIES), len(RELATIONS))
OUTPUTS = tuple(slice(*ends) for ends in pairwise(accumulate(SIZES, initial=0)))
KIND, OPENS, VALUE, TOPIC, NEGATIVE, HEDGED, CATEGORY, RELATION = OUTPUTS
