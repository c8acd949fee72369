"""Open stored turns, with the turns before them, and read their candidates."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import cast
from uuid import UUID

from profiles.candidates import Candidate
from profiles.extraction.episodes import with_episodes
from profiles.extraction.interface import Extractor, Utterance
from profiles.gate.terms import Origin
from profiles.intake.events import event_candidates
from profiles.models import Intake, Subject, Turn
from profiles.policy.schema import Policy
from profiles.prepared import Prepared, instance, slot
from profiles.sealing import Keyring
from profiles.text.dates import clause_around, resolve_date
from profiles.text.folding import fold
from profiles.vocabulary import Language

# How far back, among all the subject's turns, the turns before one are looked for.
CONTEXT_REACH = 8
TURNS_AT = Prepared(
    lambda: Turn.objects.filter(
        subject=slot("subject"), position__in=slot("positions", "SELECT unnest(%s::bigint[])")
    )
)


def read_turns(
    ring: Keyring, subject: Subject, turns: Sequence[Turn], extractor: Extractor, policy: Policy
) -> list[tuple[Turn, list[Candidate]]]:
    """Takes opened turns in order of arrival; returns the user's and the events' candidates."""
    heard = utterances(with_context(ring, subject, turns))
    spoken = [turn for turn in turns if turn.role == Turn.Role.USER and turn.text]
    found = extractor.extract([heard[turn.id] for turn in spoken], policy) if spoken else []
    candidates = {
        turn.id: with_episodes(heard[turn.id], list(with_dates(claims, turn)), policy)
        for turn, claims in zip(spoken, found, strict=True)
    }
    language = cast("Language", subject.language)
    for turn in turns:
        if turn.role == Turn.Role.EVENT:
            candidates[turn.id] = event_candidates(turn, policy, language)
    return [(turn, candidates[turn.id]) for turn in turns if turn.id in candidates]


def with_dates(candidates: Sequence[Candidate], turn: Turn) -> Iterator[Candidate]:
    """The day often stands beside the claim, as in "I moved to Leeds yesterday"."""
    folded = fold(turn.text)
    for candidate in candidates:
        if candidate.span and not candidate.dated:
            before, after = clause_around(folded, candidate.span)
            clause = before + folded[slice(*candidate.span)] + after
            candidate = replace(candidate, dated=resolve_date(clause, turn.local_time))
        yield candidate


def with_context(ring: Keyring, subject: Subject, turns: Sequence[Turn]) -> list[Turn]:
    held = {turn.position for turn in turns}
    reach = {position - back for position in held for back in range(1, CONTEXT_REACH)}
    wanted = [position for position in reach - held if position > 0]
    rows = TURNS_AT.rows(subject=subject.id, positions=wanted) if wanted else []
    earlier, since = (instance(Turn, row) for row in rows), subject.forgot_at
    before = ring.open_all(turn for turn in earlier if not since or turn.received_at > since)
    return sorted([*before, *turns], key=lambda turn: turn.position)


def utterances(turns: Sequence[Turn]) -> dict[UUID, Utterance]:
    heard = {}
    assistant_before: dict[UUID, str] = {}
    user_before: dict[UUID, str] = {}
    for turn in turns:
        session = turn.session_id
        if turn.role == Turn.Role.ASSISTANT:
            assistant_before[session] = turn.text
        elif turn.role == Turn.Role.USER:
            asked = assistant_before.pop(session, "")
            heard[turn.id] = Utterance(turn.text, asked, user_before.get(session, ""))
            user_before[session] = turn.text
    return heard


def origin_of(turn: Turn, extractor: Extractor) -> Origin:
    is_event = turn.role == Turn.Role.EVENT
    metadata, until = (None if is_event else turn.content.get(key) for key in ("metadata", "until"))
    return Origin(
        said_at=turn.local_time,
        session=turn.session,
        turn_id=turn.id,
        is_queued=turn.intake.status == Intake.Status.QUEUED,
        speaker=turn.role,
        extractor="" if is_event else extractor.version,
        event_type=turn.content["type"] if is_event else "",
        imported=turn.intake.imported,
        scene=turn.intake.scene,
        given={"metadata": metadata} if metadata else {},
        until=datetime.fromisoformat(until) if until else None,
    )
