"""Show what the pipeline would do, with any policy, and save nothing."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from uuid import UUID, uuid4

from django.utils import timezone

from profiles import forgetting
from profiles.candidates import Candidate
from profiles.drafts import Draft, current
from profiles.extraction.episodes import with_episodes
from profiles.extraction.interface import Extractor
from profiles.extraction.local import local_extractor
from profiles.gate.terms import Origin, Standing, Verdict
from profiles.intake.masking import masked_texts
from profiles.intake.messages import Message, spoken_in
from profiles.intake.reading import origin_of, read_turns, utterances
from profiles.models import Intake, Memory, Session, Turn
from profiles.policy.schema import Policy
from profiles.reasons import Reason
from profiles.sealing import Keyring
from profiles.vectors import Vector, embed
from profiles.vocabulary import Status


@dataclass(frozen=True)
class Step:
    candidate: Candidate
    verdict: Verdict
    reasons: tuple[Reason, ...]
    rule_id: str = ""


@dataclass(frozen=True)
class Rehearsal:
    # Each user turn as it would be saved, with what became of its candidates.
    turns: list[tuple[str, list[Step]]]
    # Unsaved: the active memories and the session state that would be left.
    memories: list[Memory]


def rehearse(
    policy: Policy,
    messages: Sequence[Message],
    *,
    consents: Collection[str] = (),
    extractor: Extractor | None = None,
) -> Rehearsal:
    """One session of a user of whom nothing is known."""
    extractor, now, session = extractor or local_extractor(), timezone.now(), Session()
    standing = Standing(policy=policy, now=now, consents=list(consents))
    spoken = spoken_in(messages)
    turns = [Turn(role=message.role, session=session) for message in spoken]
    for turn, text in zip(turns, masked_texts(spoken, standing)[0], strict=True):
        turn.content = {"text": text}
    heard = list(utterances(turns).values())
    draft = Draft(standing, uuid4())
    origin = Origin(said_at=now, session=session, extractor=extractor.version)
    steps = [
        (utterance.text, steps_of(draft, with_episodes(utterance, candidates, policy), origin))
        for utterance, candidates in zip(heard, extractor.extract(heard, policy), strict=True)
    ]
    memories = [memory for memory in current(draft.entries)[0] if memory.status == Status.ACTIVE]
    return Rehearsal(steps, memories)


def replay(intakes: Sequence[Intake], policies: Sequence[Policy]) -> list[list[Step]]:
    """For each policy, what it would make of these intakes' turns, each on an empty profile."""
    ring, extractor, now = Keyring(), local_extractor(), timezone.now()
    stored = Turn.objects.filter(intake__in=intakes).select_related("session", "intake", "subject")
    turns = ring.open_all(stored.order_by("subject", "position"))
    results: list[list[Step]] = [[] for _ in policies]
    for subject in dict.fromkeys(turn.subject for turn in turns):
        own = [turn for turn in turns if turn.subject_id == subject.id]
        for policy, steps in zip(policies, results, strict=True):
            standing = Standing.of(ring.open(subject), policy, now)
            for turn, candidates in read_turns(ring, subject, own, extractor, policy):
                steps += steps_of(
                    Draft(standing, subject.id), candidates, origin_of(turn, extractor)
                )
    return results


def steps_of(draft: Draft, candidates: list[Candidate], origin: Origin) -> list[Step]:
    steps = []
    for request in filter(forgetting.is_request, candidates):
        reason = forgetting.why_ignored(request, origin, draft.standing.policy)
        verdict = Verdict.DROPPED if reason else Verdict.HIDDEN
        steps.append(Step(request, verdict, (reason or Reason.DELETION_REQUEST,)))
        if not reason:
            known = [entry.memory for entry in draft.entries]
            cosines = partial(unsaved_similarities, known)
            named = forgetting.named_by(request, known, origin, draft.standing.policy, cosines)
            draft.entries = [entry for entry in draft.entries if entry.memory not in named]
    facts = [candidate for candidate in candidates if not forgetting.is_request(candidate)]
    for candidate, decision in draft.consider(facts, origin):
        steps.append(Step(candidate, decision.verdict, decision.reasons, decision.claim.rule_id))
    return steps


def unsaved_similarities(memories: Sequence[Memory], query: Vector) -> dict[UUID, float]:
    return {memory.id: float(embed(memory.text) @ query) for memory in memories}
