"""Read statements that are kept as written, such as direct writes and an event's facts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from profiles.candidates import NOTE_FIELD, Candidate, Flag
from profiles.extraction.claims import candidates_of, sensitivity_of
from profiles.extraction.operator_fields import fit_policy
from profiles.extraction.tagger.mentions import Mention, tag
from profiles.extraction.tagger.network import tagger
from profiles.extraction.tagger.tokens import STATEMENT_CONTEXT
from profiles.policy.schema import Policy
from profiles.vocabulary import Lifetime, Polarity, Source, Trigger, language_of

GUARDED = frozenset({Flag.PRIVILEGE, Flag.PLANTED})
SURE_FROM = 0.5
# A bare statement is always read as some claim, and an odd one drifts towards a sensitive reading.
SENSITIVE_FROM = 0.8


@dataclass(frozen=True, slots=True)
class Reading:
    field: str
    value: str  # the whole text, where it has no single clean value
    polarity: Polarity
    sensitivity: str | None
    flags: frozenset[Flag]


def read_statements(texts: Sequence[str], policy: Policy) -> list[Reading]:
    read = [as_one_claim(text, policy) for text in texts]
    return [
        Reading(each.field, each.value, each.polarity, each.sensitivity, each.flags)
        for each in fit_policy(read, policy)
    ]


def as_one_claim(text: str, policy: Policy) -> Candidate:
    tagged = tag(tagger(), text, STATEMENT_CONTEXT)
    found = [each for mention in tagged.mentions for each in candidates_of(mention, text, policy)]
    parts: list[Mention] = tagged.mentions or ([tagged.whole] if tagged.whole else [])
    sensitive = [part for part in parts if part.sensitive_chance >= SENSITIVE_FROM]
    claim = Candidate(
        field=NOTE_FIELD,
        value=text,
        text=text,
        quote=text,
        language=language_of(text),
        confidence=1,
        sensitivity=next(filter(None, (sensitivity_of(part, policy) for part in sensitive)), None),
        flags=GUARDED & {flag for each in found if each.confidence >= 0.3 for flag in each.flags},
    )
    facts = [
        each
        for each in found
        if is_own_fact(each) and (claim.sensitivity or not policy.spec(each.field).sensitivity)
    ]
    if len(facts) == len(found) == 1:
        return replace(
            claim, field=facts[0].field, value=facts[0].value, polarity=facts[0].polarity
        )
    if len({(each.field, each.polarity) for each in facts}) == 1:
        # A list keeps its field, unless the field takes one value or one of a few.
        spec = policy.spec(facts[0].field)
        if spec.values == "many" and spec.type == "string":
            return replace(claim, field=facts[0].field, polarity=facts[0].polarity)
    return claim


def is_own_fact(candidate: Candidate) -> bool:
    return (
        not candidate.flags
        and candidate.confidence >= SURE_FROM
        and candidate.source == Source.STATED
        and candidate.trigger == Trigger.SLOT_FILLING
        and candidate.lifetime != Lifetime.SESSION
    )
