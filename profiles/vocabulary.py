"""The words that code, API, pages and docs share."""

import re
import unicodedata
from typing import Literal

from django.db.models import TextChoices
from django.utils.translation import get_language
from django.utils.translation import gettext_lazy as _

Language = Literal["en", "zh"]
LOCALES = {"en": "en", "zh": "zh-hans"}

HAN = re.compile(r"[\u3400-\u9fff]")
LATIN_WORD = re.compile(r"[A-Za-z]{2,}")
MAX_MEMORY_LENGTH = 2000


def language_of(text: str) -> Language:
    return "zh" if len(HAN.findall(text)) > len(LATIN_WORD.findall(text)) / 2 else "en"


def page_language() -> Language:
    return "zh" if get_language() == LOCALES["zh"] else "en"


def normalised(text: str) -> str:
    """The form in which two spellings of one value are equal."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).strip(" .!。")


class Source(TextChoices):
    CONFIRMED = "confirmed", _("Confirmed by the user")
    STATED = "stated", _("Stated by the user")
    EVENT = "event", _("Business event")
    AGENT = "agent", _("Written by an assistant")
    OBSERVED = "observed", _("Observed")
    INFERRED = "inferred", _("Inferred")


OWN_WORD = (Source.CONFIRMED, Source.STATED)
GUESSES = (Source.OBSERVED, Source.INFERRED)


class Polarity(TextChoices):
    POSITIVE = "positive", _("Positive")
    NEGATIVE = "negative", _("Negative")


class Lifetime(TextChoices):
    LASTING = "lasting", _("Lasting")
    TEMPORARY = "temporary", _("Temporary")
    SESSION = "session", _("This session only")


class Status(TextChoices):
    PENDING = "pending", _("Pending")
    ACTIVE = "active", _("Active")
    SUPERSEDED = "superseded", _("Superseded")
    DORMANT = "dormant", _("Dormant")
    EXPIRED = "expired", _("Expired")
    REJECTED = "rejected", _("Rejected")


LIVE = (Status.PENDING, Status.ACTIVE, Status.DORMANT)


class Hold(TextChoices):
    """Why a memory is pending; each has its own way out."""

    DOUBT = "doubt", _("Low confidence")
    POOL = "pool", _("A guess awaiting repeats")
    CONSENT = "consent", _("Awaiting the user's consent")
    CONFIRMATION = "confirmation", _("Awaiting the user's confirmation")
    PRIVILEGE = "privilege", _("Claims a privilege or gives an order")
    CONFLICT = "conflict", _("Contradicts another memory")
    COOLDOWN = "cooldown", _("The value changed too recently")


# The holds that a memory has left behind once it has been active.
ADMITTED = (Hold.DOUBT, Hold.POOL, Hold.COOLDOWN)


class Trigger(TextChoices):
    """How a candidate arose; policy rules match on it."""

    SLOT_FILLING = "slot_filling", _("Stated fact")
    NER_ENTITY = "ner_entity", _("Mentioned interest")
    EMOTION_ANALYSIS = "emotion_analysis", _("Mood")
    EXTERNAL_EVENT = "external_event", _("Business event")
    USER_REQUEST = "user_request", _("User's request")


class Relation(TextChoices):
    """What a new claim is to one already held."""

    SAME = "same", _("Repeats")
    REFINES = "refines", _("Refines")
    CHANGE = "change", _("Contradicts")
    COEXIST = "coexist", _("Coexists with")
