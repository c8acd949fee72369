"""Make a project's candidates out of what the tagger marked."""

import re
from collections.abc import Iterator
from dataclasses import replace

from django.utils import timezone

from profiles.candidates import NOTE_FIELD, Candidate, Flag
from profiles.extraction.ages import ADULT, age_in, band_of
from profiles.extraction.tagger.mentions import Mention
from profiles.extraction.tagger.network import tagger
from profiles.extraction.tagger.outputs import TOPIC_FIELDS, Kind
from profiles.extraction.wording import Item, items, sentence
from profiles.policy.parsing import default_policy
from profiles.policy.schema import Policy
from profiles.text import dates
from profiles.text.folding import Span, fold
from profiles.text.secrets import MASK
from profiles.vocabulary import HAN, Language, Lifetime, Polarity, Source, Trigger, language_of

KIND_FLAGS = {Kind.OTHER: Flag.OTHER_PERSON, Kind.UNREAL: Flag.NOT_REAL, Kind.PAST: Flag.PAST}
TOPIC_FLAGS = {
    "forget": Flag.FORGET,
    "erase": Flag.ERASE,
    "privilege": Flag.PRIVILEGE,
    "planted": Flag.PLANTED,
}
TOPIC_TRIGGERS = {
    "forget": Trigger.USER_REQUEST,
    "erase": Trigger.USER_REQUEST,
    "mood": Trigger.EMOTION_ANALYSIS,
}
KIND_LIFETIMES = {Kind.ONCE: Lifetime.SESSION, Kind.TEMP: Lifetime.TEMPORARY}
EMPTY_VALUE = re.compile(
    r"(?:\W|\b(?:i|i'm|me|my|we|you|it|its|is|am|have|that|this|these|those|them|they|one|ones"
    r"|the|and|so|some|something|anything|everything|things?|stuff|lot|much|especially)\b"
    r"|[我你他她它们的了这那个些是在有也很都来叫]|什么|东西|一切)*",
    re.IGNORECASE,
)
DATE_REACH = 24
DATE_GAP = re.compile(r" ?(?:on |in )?")
ORDER_FROM = 0.3  # a claim this likely to be a privilege or a planted order is treated as one


def candidates_of(mention: Mention, text: str, policy: Policy) -> Iterator[Candidate]:
    """One candidate for each of the mention's values."""
    topic, kind, span = topic_of(mention, policy), mention.kind, with_its_date(text, mention.span)
    quote = text[slice(*span)]
    if topic in TOPIC_TRIGGERS and kind in KIND_FLAGS:
        return  # a request or mood that is not the user's own is nothing at all
    field = TOPIC_FIELDS[topic] if TOPIC_FIELDS[topic] in policy.fields else NOTE_FIELD
    # Worded as its own field would word it, even where it is filed as a note.
    spec = policy.fields.get(TOPIC_FIELDS[topic]) or default_policy().spec(TOPIC_FIELDS[topic])
    flags = {KIND_FLAGS.get(kind), TOPIC_FLAGS.get(topic), Flag.SECRET if MASK in quote else None}
    polarity = Polarity.NEGATIVE if mention.negative else Polarity.POSITIVE
    language = language_near(text, mention)
    lifetime = spec.lifetime
    if lifetime != Lifetime.SESSION and topic not in TOPIC_FLAGS:
        lifetime = KIND_LIFETIMES.get(kind, lifetime)
    guessed = kind == Kind.GUESS
    for item in items(text, span if topic == "plan" else mention.span, mention.values, topic):
        if (
            EMPTY_VALUE.fullmatch(item.value)
            and not item.value.isupper()
            and topic not in TOPIC_FLAGS
        ):
            continue
        wording = Item("", item.value, "") if guessed else item
        candidate = Candidate(
            field=field,
            value=item.value,
            text=sentence(wording, topic, spec, polarity, language),
            quote=quote,
            span=span,
            language=language,
            confidence=round(mention.confidence(tagger()), 3),
            polarity=polarity,
            source=Source.INFERRED if guessed else Source.STATED,
            lifetime=lifetime,
            trigger=TOPIC_TRIGGERS.get(
                topic, Trigger.NER_ENTITY if guessed else Trigger.SLOT_FILLING
            ),
            sensitivity=sensitivity_of(mention, policy),
            flags=frozenset(flag for flag in flags if flag),
        )
        yield in_age_band(candidate, policy) if topic == "age" else candidate


def with_its_date(text: str, span: Span) -> Span:
    """Take in a "yesterday" that stands right beside the claim, as it dates the memory."""
    start, end = span
    offset = max(0, start - DATE_REACH)
    nearby = fold(text[offset : end + DATE_REACH])
    for date in dates.mentions(nearby, timezone.now()):
        first, last = (offset + position for position in date.span)
        if last <= start and DATE_GAP.fullmatch(text, last, start):
            start = first
        elif first >= end and DATE_GAP.fullmatch(text, end, first):
            end = last
    return start, end


def topic_of(mention: Mention, policy: Policy) -> str:
    for topic in ("planted", "privilege"):
        if mention.topic_chance(topic) >= ORDER_FROM:
            return topic
    # A fortnight in Rome must not replace the user's home.
    if mention.kind == Kind.TEMP and policy.spec(TOPIC_FIELDS[mention.topic]).values == "single":
        return mention.topic if mention.topic in ("mood", "task") else "note"
    return mention.topic


def sensitivity_of(mention: Mention, policy: Policy) -> str | None:
    named = "health" if mention.topic in ("health", "allergy") else mention.category
    own = policy.spec(TOPIC_FIELDS[mention.topic]).sensitivity
    return own or named


def language_near(text: str, mention: Mention) -> Language:
    """A bare "Python" in a Chinese sentence is still said in Chinese."""
    start, end = mention.span
    if HAN.search(text, start, end) or len(text[start:end].split()) > 2:
        return language_of(text[start:end])
    return language_of(text[max(0, start - 30) : end + 30])


def in_age_band(candidate: Candidate, policy: Policy) -> Candidate:
    age, spec = age_in(candidate.value), policy.spec(candidate.field)
    if age is not None and 0 <= age < ADULT and TOPIC_FIELDS["minor"] in policy.fields:
        return replace(candidate, field=TOPIC_FIELDS["minor"])
    if spec.type != "enum":
        return candidate
    if age is not None and (band := band_of(age, spec.enum)):
        return replace(candidate, value=band)
    return replace(candidate, field=NOTE_FIELD)
