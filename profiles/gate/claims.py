"""Shape a candidate as an unsaved memory, and fold a repeat into the memory it repeats."""

from datetime import datetime, time, timedelta
from typing import Any
from uuid import UUID

from profiles.candidates import Candidate, Flag
from profiles.gate.terms import Match, Origin
from profiles.models import Memory
from profiles.policy.schema import Policy, Rule
from profiles.vocabulary import GUESSES, OWN_WORD, Hold, Lifetime, Source, Status

BREVITY = [Lifetime.LASTING, Lifetime.TEMPORARY, Lifetime.SESSION]


def rank(memory: Memory, policy: Policy) -> int:
    """A claim never overwrites one of higher rank."""
    if memory.source == Source.EVENT and policy.spec(memory.field).ruled_by_events:
        return 3
    return 2 if memory.source in OWN_WORD else 0 if memory.source in GUESSES else 1


def as_claim(
    candidate: Candidate, origin: Origin, rule: Rule | None, policy: Policy, subject_id: UUID
) -> Memory:
    spec = policy.spec(candidate.field)
    mode = rule.action.write_mode if rule else "overwrite"
    lifetime = max(candidate.lifetime, spec.lifetime, key=BREVITY.index)
    # A click is a fact, but the taste that it suggests is only a guess.
    pooled_event = mode == "candidate_pool" and candidate.source == Source.EVENT
    confidence = round(candidate.confidence, 3)
    claim = Memory(
        subject_id=subject_id,
        field=candidate.field,
        exclusive=spec.values == "single",
        polarity=candidate.polarity,
        status=Status.PENDING,
        hold=Hold.PRIVILEGE if candidate.flags & {Flag.PRIVILEGE, Flag.PLANTED} else "",
        lifetime=Lifetime.SESSION if mode == "session_override" else lifetime,
        source=Source.OBSERVED if pooled_event else candidate.source,
        confidence=confidence,
        adjustments=[["initial", confidence]],
        language=candidate.language,
        scene=origin.scene if spec.per_scene else "",
        sensitivity=candidate.sensitivity or "",
        rule_id=rule.rule_id if rule else "",
        extractor=origin.extractor,
        said_at=origin.said_at,
        session=origin.session,
        confirmed_at=origin.said_at if candidate.source == Source.CONFIRMED else None,
    )
    claim.valid_until = end_of_life(claim, candidate, policy)
    if origin.until and claim.lifetime != Lifetime.SESSION:
        claim.lifetime = Lifetime.TEMPORARY
        claim.valid_until = min(claim.valid_until or origin.until, origin.until)
    dated = candidate.dated and candidate.dated.isoformat()
    return claim.assign(
        {"text": candidate.text, "value": candidate.value, "dated": dated} | origin.given
    )


def end_of_life(claim: Memory, candidate: Candidate, policy: Policy) -> datetime | None:
    if claim.lifetime == Lifetime.SESSION:
        return claim.said_at + policy.limits.session_ttl
    spec = policy.spec(claim.field)
    ttl = spec.ttl
    if claim.lifetime == Lifetime.TEMPORARY and (not ttl or spec.lifetime == Lifetime.LASTING):
        ttl = min(ttl or timedelta.max, policy.limits.temporary_ttl)
    if not ttl:
        return None
    if candidate.dated and candidate.dated > claim.said_at.date():
        return datetime.combine(candidate.dated, time.max, claim.said_at.tzinfo)
    return claim.said_at + ttl


def adjusted(memory: Memory, name: str, confidence: float) -> dict[str, Any]:
    """The change that brings a memory to this confidence, and keeps its sum explained."""
    confidence = round(min(max(confidence, 0), 1), 3)
    amount = round(confidence - memory.confidence, 3)
    adjustments = [*memory.adjustments, [name, amount]]
    return {"confidence": confidence, "adjustments": adjustments} if amount else {}


def reinforcement(match: Match, claim: Memory, policy: Policy) -> dict[str, Any]:
    """How a repeat changes the memory. A weaker source adds evidence and nothing else."""
    memory = match.memory
    if rank(claim, policy) < rank(memory, policy):
        return {}
    changes: dict[str, Any] = {}
    stronger = rank(claim, policy) > rank(memory, policy) or claim.source == Source.CONFIRMED
    if stronger:
        changes = {"source": claim.source, "rule_id": claim.rule_id}
    if claim.said_at >= memory.said_at:
        changes |= {
            "said_at": claim.said_at,
            "confirmed_at": claim.confirmed_at or memory.confirmed_at,
        }
        if memory.valid_until:
            renewed = claim.valid_until and max(claim.valid_until, memory.valid_until)
            changes |= {"valid_until": renewed, "lifetime": claim.lifetime}
    if claim.metadata:
        changes["metadata"] = memory.metadata | claim.metadata
    # Only a program may open a memory to more agents; the user's saying it again does not.
    if memory.visible_to and (claim.visible_to or not claim.extractor):
        agents = {*memory.visible_to, *claim.visible_to} if claim.visible_to else ()
        changes["visible_to"] = sorted(agents)
    # The pool counts sightings instead, and sets the confidence when it promotes.
    counts = not stronger and memory.hold != Hold.POOL and claim.session_id not in match.sessions
    raised = memory.confidence + policy.limits.repeat_bonus * counts
    confidence = claim.confidence if stronger and memory.source in GUESSES else raised
    if memory.status == Status.ACTIVE:
        confidence = raised
    return changes | adjusted(memory, "repeat", max(confidence, claim.confidence))


def refinement(claim: Memory) -> dict[str, Any]:
    keys = ("text", "value", "dated", "language")
    return {key: value for key, value in claim.state().items() if key in keys}
