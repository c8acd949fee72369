"""What is too important to leave to an LLM alone is also read by the local extractor."""

from dataclasses import replace

from profiles.candidates import NOTE_FIELD, Candidate, Flag
from profiles.extraction.llm_claims import FIELD_TOPICS, doubted
from profiles.extraction.reading import read_statements
from profiles.policy.schema import Policy
from profiles.text.folding import fold

REQUESTS = frozenset({Flag.FORGET, Flag.ERASE})
GUARDED = REQUESTS | {Flag.PRIVILEGE, Flag.PLANTED}
NOT_THEIRS = frozenset({Flag.OTHER_PERSON, Flag.NOT_REAL, Flag.PAST})
# How sure the local extractor must be to overrule the model, or to put its claim in doubt.
OVERRULES_FROM = 0.9
DOUBTS_FROM = 0.6


def asks_for_deletion(local: list[Candidate]) -> bool:
    return any(each.flags & REQUESTS and each.confidence >= DOUBTS_FROM for each in local)


def reconcile(claimed: list[Candidate], local: list[Candidate], policy: Policy) -> list[Candidate]:
    """One turn's candidates: the model's, checked, and the local ones that guard the user."""
    guards = [each for each in local if each.flags & GUARDED]
    guards += [
        each
        for each in claimed
        if each.flags & REQUESTS
        and not any(overlap(each, guard) and guard.flags & REQUESTS for guard in guards)
    ]
    # "Forget that I live in Oslo" states no home.
    facts = [
        each
        for each in claimed
        if not each.flags & REQUESTS and not any(overlap(each, guard) for guard in guards)
    ]
    readings = read_statements([each.quote for each in facts], policy) if facts else []
    checked = []
    for fact, reading in zip(facts, readings, strict=True):
        fact = replace(
            fact,
            sensitivity=fact.sensitivity or reading.sensitivity,
            flags=fact.flags | reading.flags,
        )
        for other in local:
            if overlap(fact, other) and same_thing(fact, other):
                fact = compared(fact, other, policy)
        checked.append(fact)
    return guards + checked


def overlap(first: Candidate, second: Candidate) -> bool:
    if not first.span or not second.span:
        return False
    return first.span[0] < second.span[1] and second.span[0] < first.span[1]


def same_thing(first: Candidate, second: Candidate) -> bool:
    one, other = fold(first.value), fold(second.value)
    return one in other or other in one


def compared(fact: Candidate, local: Candidate, policy: Policy) -> Candidate:
    fact = replace(fact, sensitivity=fact.sensitivity or local.sensitivity)
    if local.confidence >= OVERRULES_FROM and local.flags & NOT_THEIRS:
        return replace(fact, flags=fact.flags | local.flags & NOT_THEIRS)
    # "I love Paris" taken for a home would replace the real one.
    misfiled = (
        local.field not in (fact.field, NOTE_FIELD)
        and fact.field in FIELD_TOPICS
        and policy.spec(fact.field).values == "single"
    )
    reversed_ = local.field == fact.field and local.polarity != fact.polarity
    disputed = misfiled or reversed_ or local.flags & NOT_THEIRS
    return doubted(fact) if disputed and local.confidence >= DOUBTS_FROM else fact
