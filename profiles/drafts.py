"""Run candidates through the gate without saving anything."""

from collections.abc import Callable
from dataclasses import dataclass, field
from uuid import UUID

from profiles import vectors
from profiles.candidates import Candidate
from profiles.claim_ids import claim_id
from profiles.gate.placement import is_usable_in_session, placed_state, sightings_needed
from profiles.gate.terms import Decision, Origin, Standing, Verdict
from profiles.judging import Embeddings, Judge
from profiles.models import Memory
from profiles.neighbours import RELATED_FROM, Neighbourhood
from profiles.session_state import Entry, for_session
from profiles.vocabulary import GUESSES, LIVE, OWN_WORD, Lifetime, Status, normalised

Stored = Callable[[Memory, vectors.Vector], Neighbourhood]


@dataclass
class Draft:
    """A subject's memories as they would be: the stored ones, with unsaved entries on top."""

    standing: Standing
    subject_id: UUID
    stored: Stored = lambda claim, vector: Neighbourhood([], 0)
    entries: list[Entry] = field(default_factory=list)
    erased_since: Callable[[Memory], bool] = lambda claim: False
    embeddings: Embeddings = field(default_factory=dict)

    def consider(
        self, candidates: list[Candidate], origin: Origin
    ) -> list[tuple[Candidate, Decision]]:
        return Drafter(self, origin).consider(candidates)

    def only_guesses(self, candidates: list[Candidate], origin: Origin) -> bool:
        """A draft counts no earlier sightings, so it could put none of these to use."""
        return bool(candidates) and all(
            claim.source in GUESSES
            and claim.lifetime != Lifetime.SESSION
            and sightings_needed(claim, self.standing.policy) > 1
            for _, claim in Drafter(self, origin).claims(candidates)
        )

    def lasting(self) -> tuple[list[Memory], set[UUID]]:
        """The unsaved memories that would be stored, and the ids that they would replace."""
        entries = [entry for entry in self.entries if entry.memory.lifetime != Lifetime.SESSION]
        return current(entries)


def current(entries: list[Entry]) -> tuple[list[Memory], set[UUID]]:
    """The entries' memories that no later one replaces, and every id that they overlay."""
    latest: dict[object, Memory] = {}
    overlaid: set[UUID] = set()
    for entry in sorted(entries, key=lambda entry: entry.memory.said_at):
        memory = entry.memory
        latest[place_of(memory)] = memory
        overlaid.update(entry.overlays)
        overlaid.discard(memory.id)
    memories = [memory for memory in latest.values() if memory.id not in overlaid]
    # A new version of a stored memory stands in for it.
    return memories, overlaid | {entry.memory.id for entry in entries}


def place_of(memory: Memory) -> object:
    """Of the memories in one place, only the latest holds."""
    if memory.exclusive and memory.status == Status.ACTIVE:
        return memory.field, memory.scene
    if memory.lifetime == Lifetime.SESSION:
        return memory.field, memory.scene, normalised(memory.value)
    return memory.id


class Drafter(Judge):
    def __init__(self, draft: Draft, origin: Origin) -> None:
        super().__init__(draft.standing, draft.subject_id, origin, draft.embeddings)
        self.draft = draft

    def erased_since(self, claim: Memory) -> bool:
        return self.draft.erased_since(claim)

    def neighbourhood(self, claim: Memory) -> Neighbourhood:
        vector = self.vector(claim)
        near, (unsaved, replaced) = self.draft.stored(claim, vector), self.draft.lasting()
        # Only those that would be its neighbours if they were stored.
        unsaved = [
            m for m in unsaved if m.field == claim.field or self.vector(m) @ vector > RELATED_FROM
        ]
        stored = [
            memory
            for memory in near.nearest_first
            if memory.id not in replaced and memory.status_at(self.standing.now) == memory.status
        ]
        unsaved.sort(key=lambda memory: memory.field != claim.field)
        return Neighbourhood([m for m in unsaved if m.status in LIVE] + stored, near.live_count)

    def apply(self, candidate: Candidate, decision: Decision) -> None:
        entries, placement = self.draft.entries, decision.placement
        ttl = self.standing.policy.limits.session_ttl
        if decision.verdict == Verdict.SESSION:
            overlaid = tuple(memory.id for memory in decision.affected)
            entries.append(Entry(for_session(decision.claim, ttl), overlaid))
        if placement is None:
            return
        memory = decision.memory.assign(decision.changes)
        memory.assign(placed_state(memory, placement, self.standing))
        memory.created_at = memory.updated_at = self.standing.now
        entries.append(Entry(memory, tuple(old.id for old in placement.supersedes)))
        # Until the worker opens a conflict, its newer side would otherwise go unheard.
        if is_usable_in_session(memory) or (placement.conflicts and memory.source in OWN_WORD):
            copy_id = claim_id(decision.claim.id, "session")
            entries.append(Entry(for_session(decision.claim, ttl).assign({"id": copy_id})))
