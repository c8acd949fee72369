"""Load the stored memories that a claim could repeat, contradict or push out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from profiles import vectors
from profiles.gate.terms import Match
from profiles.models import Evidence, Memory
from profiles.policy.schema import Policy
from profiles.prepared import Prepared, instance, slot
from profiles.sealing import Keyring
from profiles.vocabulary import LIVE, Relation, Status, normalised

NEAREST_IN_FIELD = 12
NEAREST_ELSEWHERE = 4
RELATED_FROM = 0.3

KNOWN = Prepared(
    lambda: Memory.objects.filter(
        subject=slot("subject"), status__in=[*LIVE, Status.REJECTED], hidden_at=None
    ).values_list("id", "field", "status")
)
CHOSEN = Prepared(lambda: Memory.objects.filter(id__in=slot("some", "SELECT unnest(%s::uuid[])")))


@dataclass(frozen=True)
class Neighbourhood:
    nearest_first: list[Memory]
    live_count: int


def neighbours(
    ring: Keyring, claim: Memory, vector: vectors.Vector, policy: Policy
) -> Neighbourhood:
    """Opens a bounded number of memories, however many the subject has."""
    rows = [row for row in KNOWN.rows(subject=claim.subject_id) if row[0] != claim.id]
    cosines = vectors.similarities(ring, claim.subject_id, [row[0] for row in rows], vector)
    rows.sort(key=lambda row: -cosines.get(row[0], 0))
    spec = policy.spec(claim.field)
    bounded = spec.values == "single" or spec.max_items
    in_field = [id_ for id_, field, _ in rows if field == claim.field]
    elsewhere = [
        id_ for id_, field, _ in rows if field != claim.field and cosines.get(id_, 0) > RELATED_FROM
    ]
    wanted = (in_field if bounded else in_field[:NEAREST_IN_FIELD]) + elsewhere[:NEAREST_ELSEWHERE]
    chosen = CHOSEN.rows(some=wanted) if wanted else []
    memories = ring.open_all(instance(Memory, row) for row in chosen)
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
