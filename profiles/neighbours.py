"""Load the stored memories that a claim could repeat, contradict or push out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from profiles import vectors
from profiles.gate.terms import Match
from profiles.models import Evidence, Memory
from profiles.policy.schema import Policy
from profiles.sealing import Keyring
from profiles.vocabulary import LIVE, Relation, Status, normalised

NEAREST_IN_FIELD = 12
NEAREST_ELSEWHERE = 4
RELATED_FROM = 0.3


@dataclass(frozen=True)
class Neighbourhood:
    nearest_first: list[Memory]
    live_count: int


def neighbours(
    ring: Keyring, claim: Memory, vector: vectors.Vector, policy: Policy
) -> Neighbourhood:
    """Opens a bounded number of memories, however many the subject has."""
    known = Memory.objects.filter(
        subject_id=claim.subject_id, status__in=[*LIVE, Status.REJECTED], hidden_at=None
    )
    rows = list(known.exclude(id=claim.id).values_list("id", "field", "status"))
    cosines = vectors.similarities(ring, claim.subject_id, [row[0] for row in rows], vector)
    rows.sort(key=lambda row: -cosines.get(row[0], 0))
    spec = policy.spec(claim.field)
    bounded = spec.values == "single" or spec.max_items
    in_field = [id_ for id_, field, _ in rows if field == claim.field]
    elsewhere = [
        id_ for id_, field, _ in rows if field != claim.field and cosines.get(id_, 0) > RELATED_FROM
    ]
    wanted = (in_field if bounded else in_field[:NEAREST_IN_FIELD]) + elsewhere[:NEAREST_ELSEWHERE]
    memories = ring.open_all(Memory.objects.filter(id__in=wanted))
    memories.sort(key=lambda memory: -cosines.get(memory.id, 0))
    return Neighbourhood(memories, sum(status in LIVE for _, _, status in rows))


def with_evidence(ring: Keyring, matches: Sequence[Match]) -> list[Match]:
    repeats = (Relation.SAME, Relation.REFINES)
    return [backed(ring, match) if match.relation in repeats else match for match in matches]


def backed(ring: Keyring, match: Match) -> Match:
    evidence = Evidence.objects.filter(memory=match.memory)
    if match.memory.status == Status.REJECTED:
        return replace(
            match, quotes=frozenset(normalised(e.quote) for e in ring.open_all(evidence))
        )
    sightings = evidence.filter(session__for_others=False).order_by()
    return replace(match, sessions=frozenset(sightings.values_list("session_id", flat=True)))
