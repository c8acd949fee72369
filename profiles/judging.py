"""Take one message's candidates through the screen, the matcher and the gate."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from uuid import UUID

from profiles import vectors
from profiles.candidates import Candidate
from profiles.claim_ids import claim_id
from profiles.encoder.runtime import encoder
from profiles.gate.claims import as_claim
from profiles.gate.decision import decide, refusal
from profiles.gate.terms import Decision, Match, Origin, Standing, Verdict
from profiles.matching import find_matches
from profiles.models import Memory
from profiles.neighbours import Neighbourhood
from profiles.screen import screen
from profiles.vocabulary import Relation

Embeddings = dict[str, vectors.Vector]


def embeddings_of(texts: Iterable[str]) -> Embeddings:
    """In one batch, to be made before any lock is taken."""
    unique = list(dict.fromkeys(texts))
    return dict(zip(unique, encoder().embed(unique), strict=True)) if unique else {}


@dataclass
class Judge:
    """Subclasses say which memories exist, and what is done with a decision."""

    standing: Standing
    subject_id: UUID
    origin: Origin
    embeddings: Embeddings = field(default_factory=dict)

    def consider(self, candidates: Sequence[Candidate]) -> list[tuple[Candidate, Decision]]:
        decided: list[tuple[Candidate, Decision]] = []
        for candidate, claim in self.claims(candidates):
            decision = self.judge(candidate, claim, [earlier for _, earlier in decided])
            if decision.verdict != Verdict.DROPPED:
                self.apply(candidate, decision)
            decided.append((candidate, decision))
        return decided

    def claims(self, candidates: Sequence[Candidate]) -> Iterator[tuple[Candidate, Memory]]:
        """Hard limits go first, so that the limit on fields per message never holds them."""
        policy = self.standing.policy
        screened = [pair for c in candidates for pair in screen(c, self.origin, self.standing)]
        screened.sort(key=lambda pair: not policy.spec(pair[0].field).hard_limit)
        times: Counter[object] = Counter()
        for candidate, rule in screened:
            claim = as_claim(candidate, self.origin, rule, policy, self.subject_id)
            if self.origin.is_queued and self.origin.turn_id:
                times[said := (claim.field, claim.text)] += 1
                claim.id = claim_id(self.origin.turn_id, *said, times[said])
            yield candidate, claim

    def judge(self, candidate: Candidate, claim: Memory, earlier: Sequence[Decision]) -> Decision:
        activated = (d.claim.field for d in earlier if d.verdict == Verdict.ACTIVATED)
        standing = replace(
            self.standing,
            filled_fields=frozenset(() if self.origin.event_type else activated),
            erased_since=self.erased_since(claim),
        )
        if reason := refusal(candidate, claim, self.origin, standing):
            return Decision(Verdict.DROPPED, (reason,), claim)
        near = self.neighbourhood(claim)
        siblings = {decision.memory.id for decision in earlier}
        matches = find_matches(claim, near.nearest_first, standing.policy, candidate, siblings)
        if wrong := self.origin.contradicts:
            others = (match for match in matches if match.memory.id != wrong.id)
            matches = [Match(wrong, Relation.CHANGE), *others]
        standing = replace(standing, memory_count=near.live_count)
        return decide(candidate, claim, self.with_evidence(matches), standing)

    def vector(self, claim: Memory) -> vectors.Vector:
        if claim.text not in self.embeddings:
            self.embeddings[claim.text] = vectors.embed(claim.text)
        return self.embeddings[claim.text]

    def erased_since(self, claim: Memory) -> bool:
        return False

    def with_evidence(self, matches: list[Match]) -> list[Match]:
        return matches

    def neighbourhood(self, claim: Memory) -> Neighbourhood:
        raise NotImplementedError

    def apply(self, candidate: Candidate, decision: Decision) -> None:
        raise NotImplementedError
