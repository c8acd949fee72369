"""Tell what a claim is to the memories near it: by rule, or else by the pair model."""

from collections.abc import Collection, Sequence
from uuid import UUID

from profiles.candidates import ALLERGY_FIELD, AVOID_FIELD, EPISODE_FIELD, Candidate, Flag
from profiles.extraction.pairs import relate
from profiles.gate.terms import Match
from profiles.models import Memory
from profiles.policy.schema import Policy
from profiles.recall.keywords import terms_of
from profiles.vocabulary import Lifetime, Polarity, Relation, normalised

# The pair model reads only the nearest few: each one more is a chance to retire a true memory.
MODEL_PAIRS = 6
# A change that is likely but not sure opens a conflict, which loses nothing.
LIKELY = 0.4
# A wrong merge loses a fact, while a missed one only shows it twice.
MERGE_FROM = 0.55
APART_FROM = 0.6
SURE = 0.8


def find_matches(
    claim: Memory,
    nearest_first: Sequence[Memory],
    policy: Policy,
    candidate: Candidate | None = None,
    siblings: Collection[UUID] = (),
) -> list[Match]:
    """`siblings` came from the same message, and so hold together with the claim."""
    others = [other for other in nearest_first if other.scene == claim.scene]
    ruled = {other.id: by_rule(claim, other, candidate, siblings) for other in others}
    if candidate and Flag.CORRECTION in candidate.flags:
        ruled |= corrected(claim, [other for other in others if ruled[other.id] is None])
    undecided = [other for other in others if ruled[other.id] is None]
    asked = [m for i, m in enumerate(undecided) if i < MODEL_PAIRS or shares_slot(claim, m)]
    readings = relate([(other, claim) for other in asked]) if asked else []
    modelled = {
        other.id: by_model(claim, other, *reading, policy)
        for other, reading in zip(asked, readings, strict=True)
    }
    matches = [
        modelled.get(other.id) or Match(other, ruled[other.id] or Relation.COEXIST)
        for other in others
    ]
    if any(match.relation == Relation.CHANGE and match.sure for match in matches):
        # It is known what the claim replaces, so a hunch about another field must not hold it up.
        matches = [m for m in matches if m.sure or m.memory.field == claim.field]
    # An exact repeat is a better home for the claim than one that the model takes for one.
    return sorted(matches, key=lambda match: match.memory.id in modelled)


def shares_slot(claim: Memory, other: Memory) -> bool:
    return claim.exclusive and claim.field == other.field


def by_rule(
    claim: Memory, other: Memory, candidate: Candidate | None, siblings: Collection[UUID]
) -> Relation | None:
    same_text = normalised(claim.text) == normalised(other.text)
    if same_text and claim.sensitivity == other.sensitivity:
        return Relation.SAME
    # Having once ordered fish neither repeats nor contradicts a taste, or another order.
    if EPISODE_FIELD in (claim.field, other.field):
        return Relation.COEXIST
    if candidate and Flag.AS_WRITTEN in candidate.flags:
        return Relation.COEXIST
    if claim.field == other.field:
        same_value = normalised(claim.value) == normalised(other.value)
        if same_value and claim.polarity != other.polarity:
            return Relation.COEXIST if is_passing(claim, other) else Relation.CHANGE
        if same_value and claim.sensitivity == other.sensitivity:
            return Relation.SAME
        if candidate and normalised(candidate.opposes) == normalised(other.value):
            return Relation.CHANGE
    if other.id in siblings:
        return Relation.COEXIST
    # A field and a value from a program mean exactly what they say.
    if (candidate.span is None) if candidate else not claim.extractor:
        return by_cardinality(claim, other)
    return None


def by_cardinality(claim: Memory, other: Memory) -> Relation:
    if not shares_slot(claim, other):
        return Relation.COEXIST
    is_denial = claim.polarity == Polarity.NEGATIVE and other.polarity == Polarity.POSITIVE
    return Relation.COEXIST if is_denial or is_passing(claim, other) else Relation.CHANGE


def is_passing(claim: Memory, other: Memory) -> bool:
    """A temporary claim must not retire a lasting memory, or nothing would be left after it."""
    return claim.lifetime == Lifetime.TEMPORARY and other.lifetime == Lifetime.LASTING


def corrected(claim: Memory, others: Sequence[Memory]) -> dict[UUID, Relation]:
    """A "sorry, L" replaces what was last said of its field in the session."""
    earlier = [m for m in others if (m.field, m.session_id) == (claim.field, claim.session_id)]
    return {max(earlier, key=lambda m: m.said_at).id: Relation.CHANGE} if earlier else {}


def may_change(claim: Memory, other: Memory, probability: float, policy: Policy) -> bool:
    """A hunch from another field casts no doubt on a dislike or limit that it does not name."""
    rules_out = other.polarity == Polarity.NEGATIVE or policy.spec(other.field).hard_limit
    is_apart = claim.field != other.field and terms_of(other.value).isdisjoint(terms_of(claim.text))
    least = SURE if rules_out and is_apart else LIKELY
    return probability >= least and not is_passing(claim, other)


def by_model(
    claim: Memory, other: Memory, relation: Relation, probability: float, policy: Policy
) -> Match:
    if relation in (Relation.SAME, Relation.REFINES) and probability >= MERGE_FROM:
        # Merging would put a sensitive quote behind a memory that needs no consent.
        mergeable = claim.sensitivity == other.sensitivity
        # To the model one allergen looks much like another, and a merge would lose the second.
        if claim.field in (ALLERGY_FIELD, AVOID_FIELD):
            mergeable = mergeable and normalised(claim.value) in normalised(other.text)
        if mergeable and not policy.spec(claim.field).high_impact:
            return Match(other, relation)
    elif relation == Relation.CHANGE and may_change(claim, other, probability, policy):
        guarded = policy.spec(other.field).hard_limit and claim.field != other.field
        sure = shares_slot(claim, other) or (probability >= SURE and not guarded)
        return Match(other, relation, sure)
    elif relation == Relation.COEXIST and probability >= APART_FROM:
        return Match(other, relation)
    return Match(other, by_cardinality(claim, other))
