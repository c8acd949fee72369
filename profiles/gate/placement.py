"""Decide the status of a claim among the memories that it touches.

New candidates, repeats, approvals and revivals all come through here, so that lifting one hold
never skips another.
"""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from profiles.gate.claims import adjusted, rank
from profiles.gate.terms import Match, Placement, Standing
from profiles.models import Memory
from profiles.policy.schema import Policy
from profiles.reasons import Reason
from profiles.vocabulary import GUESSES, LIVE, Hold, Relation, Source, Status

Held = tuple[Hold, Reason]


def place(
    claim: Memory,
    matches: Sequence[Match],
    standing: Standing,
    *,
    sightings: int = 1,
    lifted: Collection[str] = (),
) -> Placement:
    """`lifted` holds are waived for this once, on top of those that the claim has cleared."""
    policy = standing.policy
    waived = {*claim.cleared, *lifted}
    if claim.valid_until and claim.valid_until <= standing.now:
        return Placement(Status.EXPIRED, (Reason.TIME_UP,))
    if bar := barred(claim, standing, waived):
        return Placement(Status.PENDING, (bar[1],), bar[0])

    rivals = [match for match in matches if is_rival(claim, match)]
    active = [match for match in rivals if match.memory.status == Status.ACTIVE]
    waiting = [match for match in rivals if match.memory.status != Status.ACTIVE]
    outvoted = tuple(m.memory for m in waiting if m.sure and prevails(claim, m.memory, policy))
    if claim.status == Status.ACTIVE:
        return Placement(Status.ACTIVE, (), supersedes=outvoted)

    held = own_hold(claim, standing, waived, sightings, opposed=len(waiting) > len(outvoted))
    if Hold.CONFLICT not in waived:
        for match in active:
            newer = match.memory.said_at > claim.said_at
            if newer and match.sure and prevails(match.memory, claim, policy):
                return Placement(
                    Status.SUPERSEDED, (Reason.LATE_ARRIVAL,), superseded_by=match.memory
                )
        objections = [(match.memory, objection(claim, held, match, standing)) for match in active]
        if conflicts := tuple((memory, reason) for memory, reason in objections if reason):
            reasons = tuple(dict.fromkeys(reason for _, reason in conflicts))
            return Placement(Status.PENDING, reasons, Hold.CONFLICT, outvoted, conflicts)

    replaced = tuple(match.memory for match in active)
    if not held and Hold.COOLDOWN not in waived and is_cooling(claim, replaced, policy):
        held = Hold.COOLDOWN, Reason.COOLDOWN
    evicted = overflow(claim, matches, policy)
    if (
        not held
        and Hold.DOUBT not in waived
        and not all(prevails(claim, m, policy) for m in evicted)
    ):
        held = Hold.DOUBT, Reason.FIELD_FULL
    if held:
        return Placement(Status.PENDING, (held[1],), held[0], outvoted)

    why = (
        [] if waived else [Reason.PROMOTED if is_pooled(claim, policy) else Reason.ABOVE_THRESHOLD]
    )
    why += [Reason.NEWER] * bool(replaced) + [Reason.FIELD_FULL] * bool(evicted)
    return Placement(Status.ACTIVE, tuple(why), supersedes=replaced + outvoted + evicted)


def is_rival(claim: Memory, match: Match) -> bool:
    other = match.memory
    same_slot = (claim.exclusive or other.exclusive) and other.field == claim.field
    return other.status in LIVE and (match.relation == Relation.CHANGE or same_slot)


def prevails(one: Memory, other: Memory, policy: Policy) -> bool:
    """A stronger source wins; between equals, the later message does."""
    return (rank(one, policy), one.said_at) >= (rank(other, policy), other.said_at)


def is_pooled(claim: Memory, policy: Policy) -> bool:
    rule = policy.rule(claim.rule_id)
    by_rule = rule is not None and rule.action.write_mode == "candidate_pool"
    return claim.source in GUESSES or (by_rule and claim.source != Source.CONFIRMED)


def sightings_needed(claim: Memory, policy: Policy) -> int:
    rule = policy.rule(claim.rule_id)
    return (rule and rule.action.promote_after_mentions) or policy.limits.promote_after_mentions


def is_usable_in_session(memory: Memory) -> bool:
    """The user has just said it, so it may be used for now although it cannot be kept yet."""
    return memory.hold == Hold.CONSENT and memory.source not in GUESSES


def barred(claim: Memory, standing: Standing, waived: set[str]) -> Held | None:
    """Holds under which a claim may not touch any other memory."""
    if claim.hold == Hold.PRIVILEGE and Hold.PRIVILEGE not in waived:
        return Hold.PRIVILEGE, Reason.PRIVILEGE
    if claim.sensitivity and claim.sensitivity not in standing.consents:
        return Hold.CONSENT, Reason.NEEDS_CONSENT
    return None


def own_hold(
    claim: Memory, standing: Standing, waived: set[str], sightings: int, *, opposed: bool
) -> Held | None:
    """What would hold the claim even if no memory stood against it."""
    policy, limits = standing.policy, standing.policy.limits
    rule, pooled = policy.rule(claim.rule_id), is_pooled(claim, policy)
    if pooled and Hold.POOL not in waived:
        if opposed:
            return Hold.POOL, Reason.COUNTER_EVIDENCE
        if sightings < sightings_needed(claim, policy):
            return Hold.POOL, Reason.GUESS
    if needs_confirmation(claim, policy):
        return Hold.CONFIRMATION, Reason.HIGH_IMPACT
    if not pooled and Hold.DOUBT not in waived:
        if claim.confidence < policy.threshold(claim.field, rule):
            return Hold.DOUBT, Reason.BELOW_THRESHOLD
        if len(standing.filled_fields | {claim.field}) > limits.max_active_fields_per_message:
            return Hold.DOUBT, Reason.TOO_MANY_FIELDS
    return None


def needs_confirmation(claim: Memory, policy: Policy) -> bool:
    spec = policy.spec(claim.field)
    ruling_event = spec.ruled_by_events and claim.source == Source.EVENT
    return spec.high_impact and claim.source != Source.CONFIRMED and not ruling_event


def objection(claim: Memory, held: Held | None, match: Match, standing: Standing) -> Reason | None:
    """Why the claim may not simply replace this active memory."""
    policy, old = standing.policy, match.memory
    if rank(claim, policy) < rank(old, policy):
        return Reason.WEAKER_SOURCE
    hold = held and held[0]
    if hold == Hold.POOL:
        return None
    if hold == Hold.DOUBT or not match.sure:
        return Reason.UNSURE_MATCH
    if hold == Hold.CONFIRMATION:
        return Reason.HIGH_IMPACT
    if claim.source == Source.CONFIRMED or rank(claim, policy) > rank(old, policy):
        return None
    if old.confirmed_at and claim.said_at - old.confirmed_at < policy.limits.confirmed_protection:
        return Reason.RECENTLY_CONFIRMED
    return None


def is_cooling(claim: Memory, replaced: Sequence[Memory], policy: Policy) -> bool:
    applies = claim.source in (*GUESSES, Source.EVENT) or (
        policy.spec(claim.field).cooldown_statements and claim.source != Source.CONFIRMED
    )
    return (claim.exclusive and applies) and any(
        old.replaced_at
        and (
            claim.said_at - old.replaced_at < policy.limits.cooldown
            or (claim.session_id is not None and claim.session_id == old.session_id)
        )
        for old in replaced
    )


def overflow(claim: Memory, matches: Sequence[Match], policy: Policy) -> tuple[Memory, ...]:
    """The weakest, oldest value, where the claim would take its field past `max_items`."""
    most = policy.spec(claim.field).max_items
    kept = [
        match.memory
        for match in matches
        if (match.memory.field, match.memory.status) == (claim.field, Status.ACTIVE)
        and not is_rival(claim, match)
    ]
    if not most or len(kept) < most:
        return ()
    return (min(kept, key=lambda memory: (rank(memory, policy), memory.said_at)),)


def placed_state(memory: Memory, placement: Placement, standing: Standing) -> dict[str, Any]:
    """The columns that follow from a placement."""
    policy = standing.policy
    state: dict[str, Any] = {"status": placement.status, "hold": placement.hold or ""}
    deadlines = [memory.valid_until]
    if placement.hold:
        deadlines.append(hold_ends(memory, placement.hold, standing))
    state["expires_at"] = min(filter(None, deadlines), default=None)
    if Reason.PROMOTED in placement.reasons and memory.status == Status.PENDING:
        state |= adjusted(memory, "promoted", policy.limits.promoted_confidence)
    if Reason.NEWER in placement.reasons:
        state["replaced_at"] = standing.now if memory.hold == Hold.COOLDOWN else memory.said_at
    return state


def hold_ends(memory: Memory, hold: Hold, standing: Standing) -> datetime:
    """Counted from now and not from the message, so that imported history is not born expired."""
    limits, rule = standing.policy.limits, standing.policy.rule(memory.rule_id)
    if hold == Hold.POOL:
        return standing.now + ((rule and rule.action.pool_ttl) or limits.pool_ttl)
    if hold == memory.hold and memory.expires_at:
        return memory.expires_at
    return standing.now + (limits.consent_ttl if hold == Hold.CONSENT else limits.doubt_ttl)
