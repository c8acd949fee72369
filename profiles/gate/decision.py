"""Decide what becomes of one screened candidate."""

from collections.abc import Sequence
from copy import copy

from profiles.candidates import NOTE_FIELD, Candidate, Flag
from profiles.gate.claims import rank, refinement, reinforcement
from profiles.gate.placement import place
from profiles.gate.terms import Decision, Match, Origin, Standing, Verdict
from profiles.models import Memory
from profiles.policy.values import typed_value
from profiles.reasons import Reason
from profiles.vocabulary import (
    ADMITTED,
    GUESSES,
    LIVE,
    Hold,
    Lifetime,
    Polarity,
    Relation,
    Source,
    Status,
    normalised,
)

REFUSED_FLAGS = {
    Flag.SECRET: Reason.SECRET,
    Flag.OTHER_PERSON: Reason.OTHER_PERSON,
    Flag.NOT_REAL: Reason.NOT_REAL,
    Flag.PAST: Reason.PAST,
}
REPEATS = (Relation.SAME, Relation.REFINES)


def refusal(
    candidate: Candidate, claim: Memory, origin: Origin, standing: Standing
) -> Reason | None:
    """Why the candidate cannot be kept, whatever memories there are."""
    policy = standing.policy
    spec, rule = policy.spec(claim.field), policy.rule(claim.rule_id)
    for flag, reason in REFUSED_FLAGS.items():
        if flag in candidate.flags:
            return reason
    if is_blocked(claim, standing):
        return Reason.BLOCKED
    if claim.field not in policy.fields:
        return Reason.UNKNOWN_FIELD
    if standing.learning_paused and claim.source != Source.CONFIRMED:
        return Reason.PAUSED
    if claim.source in GUESSES and origin.session and origin.session.for_others:
        return Reason.OTHER_PERSON
    if claim.source not in spec.allowed_sources:
        return Reason.SOURCE_NOT_ALLOWED
    if typed_value(spec, claim.value) is None:
        return Reason.INVALID_VALUE
    # On an overwrite rule, min_confidence is the bar for becoming active; on others, for entry.
    entry = rule.action.min_confidence if rule and rule.action.write_mode != "overwrite" else None
    if claim.confidence < max(policy.limits.drop_below, entry or 0):
        return Reason.TOO_UNSURE
    if standing.erased_since:
        return Reason.ERASED
    if claim.lifetime == Lifetime.SESSION and claim.hold == Hold.PRIVILEGE:
        return Reason.PRIVILEGE
    return None


def is_blocked(claim: Memory, standing: Standing) -> bool:
    return standing.blocks(claim.text, claim.field, claim.sensitivity)


def decide(
    candidate: Candidate, claim: Memory, matches: Sequence[Match], standing: Standing
) -> Decision:
    """For a candidate that `refusal` let through."""
    policy = standing.policy
    rule = policy.rule(claim.rule_id)
    live = [match for match in matches if match.memory.status in LIVE]
    same_field = [match for match in live if match.memory.field == claim.field]
    repeats = [match for match in matches if match.relation in REPEATS]

    if rule and rule.action.write_mode == "delete":
        return deletion(claim, same_field, standing)
    if claim.lifetime == Lifetime.SESSION:
        overlaid = tuple(match.memory for match in live if match.relation == Relation.CHANGE)
        return Decision(Verdict.SESSION, (Reason.SESSION_ONLY,), claim, affected=overlaid)
    for match in repeats:
        if match in live and (claim.hold != Hold.PRIVILEGE or match.memory.hold == Hold.PRIVILEGE):
            return repeat(claim, match, live, standing)
    if any(was_rejected(candidate, claim, match, standing) for match in repeats):
        return Decision(Verdict.DROPPED, (Reason.REJECTED_BEFORE,), claim)
    if standing.memory_count >= policy.limits.max_memories:
        return Decision(Verdict.DROPPED, (Reason.PROFILE_FULL,), claim)

    neighbours = [match.memory for match in same_field if match.relation == Relation.COEXIST]
    if claim.exclusive and neighbours and claim.polarity == Polarity.NEGATIVE:
        return Decision(Verdict.DROPPED, (Reason.IMPLIED,), claim)
    if does_not_fit(candidate, claim, neighbours, standing):
        claim.field, claim.exclusive = NOTE_FIELD, False

    placement = place(claim, live, standing)
    verdict = {
        Status.ACTIVE: Verdict.ACTIVATED,
        Status.PENDING: Verdict.CONFLICT if placement.conflicts else Verdict.HELD,
    }.get(placement.status, Verdict.ARCHIVED)
    return Decision(verdict, placement.reasons, claim, placement)


def does_not_fit(
    candidate: Candidate, claim: Memory, neighbours: Sequence[Memory], standing: Standing
) -> bool:
    """The claim is true beside its field's values, but taking the field would push one out."""
    spec = standing.policy.spec(claim.field)
    if spec.high_impact:
        return False
    if claim.exclusive:
        return bool(neighbours) or claim.lifetime != spec.lifetime
    is_full = spec.max_items is not None and len(neighbours) >= spec.max_items
    return is_full and Flag.AS_WRITTEN in candidate.flags


def repeat(claim: Memory, match: Match, live: Sequence[Match], standing: Standing) -> Decision:
    policy, target = standing.policy, match.memory
    changes = reinforcement(match, claim, policy)
    refines = (
        match.relation == Relation.REFINES
        and claim.field == target.field
        and "said_at" in changes
        # The memory that it refines bears it out, as a repeat would.
        and claim.confidence + policy.limits.repeat_bonus
        >= min(policy.threshold(claim.field), target.confidence)
    )
    if refines:
        changes |= refinement(claim)
    if target.status == Status.DORMANT and rank(claim, policy) < rank(target, policy):
        return Decision(Verdict.MERGED, (Reason.REPEATED,), claim, target=target)
    placement = place(
        copy(target).assign(changes),
        [other for other in live if other.memory is not target],
        standing,
        sightings=len(match.sessions | {claim.session_id}),
        lifted=ADMITTED if target.status == Status.DORMANT else (),
    )
    verdict, reason = (
        (Verdict.REFINED, Reason.MORE_SPECIFIC) if refines else (Verdict.MERGED, Reason.REPEATED)
    )
    return Decision(verdict, (reason, *placement.reasons), claim, placement, target, changes)


def was_rejected(candidate: Candidate, claim: Memory, match: Match, standing: Standing) -> bool:
    """Only new words, or a surer source than the one turned down, bring a claim back."""
    old, policy = match.memory, standing.policy
    if old.status != Status.REJECTED or claim.source == Source.CONFIRMED:
        return False
    if claim.source in GUESSES:
        return True
    surer = rank(claim, policy) > rank(old, policy) or (
        old.confidence < policy.threshold(claim.field) <= claim.confidence
    )
    return normalised(candidate.quote) in match.quotes and not surer


def deletion(claim: Memory, same_field: Sequence[Match], standing: Standing) -> Decision:
    doomed = tuple(
        match.memory
        for match in same_field
        if (claim.exclusive or match.relation != Relation.COEXIST)
        and rank(claim, standing.policy) >= rank(match.memory, standing.policy)
    )
    if not doomed:
        return Decision(Verdict.DROPPED, (Reason.DELETED_BY_RULE, Reason.NOTHING_MATCHED), claim)
    return Decision(Verdict.DELETED, (Reason.DELETED_BY_RULE,), claim, affected=doomed)
