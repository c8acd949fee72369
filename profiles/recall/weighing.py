"""How much a memory counts whatever the query: its confidence, age, use and feedback."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from profiles.models import Memory
from profiles.models.recalls import SIGNAL_WEIGHTS
from profiles.policy.schema import Policy

# The share of its score that a memory can lose for each cause.
FOR_DOUBT = 0.3
FOR_AGE = 0.05
FOR_DISUSE = 0.08
FOR_NO_PRAISE = 0.04
LONG_DISUSE = timedelta(days=180)
# What one negative leaves of a score.
AFTER_NEGATIVE = 0.7


class Signal(NamedTuple):
    name: str
    at: datetime


def net_feedback(memory: Memory, signals: Sequence[Signal]) -> float:
    """Saying a thing again answers the complaints made before."""
    weights = ((SIGNAL_WEIGHTS[signal.name], signal.at) for signal in signals)
    return sum(weight for weight, at in weights if weight > 0 or at >= memory.said_at)


def weight_of(memory: Memory, strength: float, policy: Policy, now: datetime) -> float:
    idle = now - max(memory.said_at, memory.last_used_at or memory.said_at)
    # A memory that has often been of use is forgiven a longer pause.
    disuse = min(idle / LONG_DISUSE / (1 + min(memory.use_count, 10) / 10), 1)
    weight = 1 - FOR_DOUBT * (1 - strength)
    weight *= 1 - FOR_AGE * (now - memory.said_at > policy.recall.recent)
    return weight * (1 - FOR_DISUSE * max(disuse, 0)) * (1 - FOR_NO_PRAISE)


def feedback_factor(net: float) -> float:
    """Praise wins back what its lack costs, so a weight never passes 1."""
    if net < 0:
        return float(AFTER_NEGATIVE**-net)
    return (1 - FOR_NO_PRAISE / (1 + net)) / (1 - FOR_NO_PRAISE)
