"""How far a memory can still be trusted, given how long it has gone unconfirmed."""

from datetime import datetime, timedelta

from profiles.models import Memory
from profiles.policy.schema import Policy
from profiles.vocabulary import GUESSES, Lifetime, Source


def half_life(memory: Memory, policy: Policy) -> timedelta | None:
    own = policy.spec(memory.field).half_life
    if own == "never" or memory.source == Source.CONFIRMED or memory.lifetime != Lifetime.LASTING:
        return None
    limits = policy.limits
    return own or (limits.guess_half_life if memory.source in GUESSES else limits.stated_half_life)


def strength(memory: Memory, policy: Policy, now: datetime) -> float:
    period = half_life(memory, policy)
    age = max(now - memory.said_at, timedelta(0))
    return memory.confidence * float(0.5 ** (age / period)) if period else memory.confidence


def has_faded(memory: Memory, left: float, below: float) -> bool:
    """Only time fades a memory: one admitted with less confidence has to halve first."""
    floor = below if memory.confidence > below else memory.confidence / 2
    return left < floor


def is_outdated(memory: Memory, policy: Policy, now: datetime) -> bool:
    return has_faded(memory, strength(memory, policy, now), policy.limits.outdated_below)


def is_dormant(memory: Memory, policy: Policy, now: datetime) -> bool:
    return has_faded(memory, strength(memory, policy, now), policy.limits.dormant_below)
