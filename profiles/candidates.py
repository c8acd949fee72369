"""What every source yields, and the screen and the gate take."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from profiles.vocabulary import Language, Lifetime, Polarity, Source, Trigger

NOTE_FIELD = "basic.note"
ALLERGY_FIELD = "basic.allergy"
HEALTH_FIELD = "basic.health"
AVOID_FIELD = "preference.avoid"
EPISODE_FIELD = "state.episode"
HABIT_FIELD = "preference.habit"


class Flag(StrEnum):
    OTHER_PERSON = "other_person"
    NOT_REAL = "not_real"  # hypothetical, role-play, sarcasm or pasted
    PAST = "past"
    CORRECTION = "correction"  # replaces what the user last said of this field
    PRIVILEGE = "privilege"
    PLANTED = "planted"
    SECRET = "secret"
    AS_WRITTEN = "as_written"  # kept as one memory: only an exact repeat merges
    FORGET = "forget"  # a request; `value` names what to forget
    ERASE = "erase"  # a request to delete everything


@dataclass(frozen=True, slots=True, kw_only=True)
class Candidate:
    field: str
    value: str
    text: str
    quote: str
    language: Language
    confidence: float
    polarity: Polarity = Polarity.POSITIVE
    source: Source = Source.STATED
    lifetime: Lifetime = Lifetime.LASTING
    trigger: Trigger = Trigger.SLOT_FILLING
    sensitivity: str | None = None
    flags: frozenset[Flag] = frozenset()
    # Where the quote lies in its turn.
    span: tuple[int, int] | None = None
    # The day that the claim itself names, such as "yesterday" or "next Friday".
    dated: date | None = None
    # A value of the same field that this is evidence against.
    opposes: str = ""
