"""Make any source's candidate safe and regular before the gate sees it."""

import re
from collections.abc import Iterator
from dataclasses import replace

from profiles.candidates import ALLERGY_FIELD, AVOID_FIELD, Candidate, Flag
from profiles.gate.terms import Origin, Standing
from profiles.policy.routing import route
from profiles.policy.schema import Rule
from profiles.policy.values import typed_value
from profiles.text.dates import pin_dates, resolve_date
from profiles.text.secrets import MASK, mask_secrets
from profiles.text.topics import BLOCKED_MASK
from profiles.vocabulary import MAX_MEMORY_LENGTH, Polarity

MEDICAL = re.compile(r"allerg|intoleran|anaphyla|c[oe]+liac|过敏|過敏|不耐|乳糜泻", re.IGNORECASE)


def screen(
    candidate: Candidate, origin: Origin, standing: Standing
) -> Iterator[tuple[Candidate, Rule | None]]:
    """Yield the candidate with its rule, after the bare constraint that an allergy implies."""
    policy = standing.policy
    field, rule = route(policy, candidate, origin.event_type)
    spec = policy.spec(field)
    as_written = Flag.AS_WRITTEN in candidate.flags
    words = "\n".join({candidate.text, candidate.quote, candidate.value})
    has_secret = MASK in words or BLOCKED_MASK in words or bool(mask_secrets(words).kinds)
    text = candidate.text if as_written else pin_dates(candidate.text, origin.said_at)
    candidate = replace(
        candidate,
        field=field,
        text=text[:MAX_MEMORY_LENGTH],
        value=(typed_value(spec, candidate.value) or candidate.value)[:MAX_MEMORY_LENGTH],
        sensitivity=spec.sensitivity or candidate.sensitivity,
        dated=candidate.dated or resolve_date(candidate.quote, origin.said_at),
        flags=candidate.flags | {Flag.SECRET} if has_secret else candidate.flags,
    )
    # A text kept as written stays one memory, unless it would otherwise protect nobody.
    usable = as_written and candidate.sensitivity in standing.consents
    if not usable and (constraint := bare_constraint(candidate, standing)):
        yield constraint, route(policy, constraint, origin.event_type)[1]
    yield candidate, rule


def bare_constraint(candidate: Candidate, standing: Standing) -> Candidate | None:
    """What to avoid, without why: it keeps the user safe while the reason waits for consent."""
    spec = standing.policy.fields.get(AVOID_FIELD)
    allergen = candidate.value
    is_allergy = candidate.field == ALLERGY_FIELD and candidate.polarity == Polarity.NEGATIVE
    if not spec or not is_allergy or MEDICAL.search(allergen) or allergen == candidate.text:
        return None
    return replace(
        candidate,
        field=AVOID_FIELD,
        text=spec.sentence(allergen, candidate.polarity, candidate.language),
        # Any other word of the quote could give the reason away.
        quote=f"… {allergen} …",
        sensitivity=None,
        flags=candidate.flags - {Flag.AS_WRITTEN},
    )
