"""Accept chat messages: leave out what was seen before, mask, seal and commit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from profiles import tombstones
from profiles.ciphers import keyed_hash
from profiles.edits import PIPELINE, Edit, editing_user
from profiles.intake import queue
from profiles.intake.masking import Spoken, masked_texts
from profiles.intake.overlap import resent_length
from profiles.intake.sessions import session_at, session_lookup
from profiles.intake.turns import next_turn
from profiles.models import Intake, Project, Session, Turn
from profiles.reasons import Reason
from profiles.text.pasted import strip_recalled
from profiles.text.secrets import request_for_secrets
from profiles.vocabulary import language_of

OVERLAP_REACH = 400


@dataclass(frozen=True)
class Message(Spoken):
    id: str | None = None
    at: datetime | None = None
    # For the memories that come of it: the caller's metadata, and when they expire.
    metadata: dict[str, Any] | None = None
    until: datetime | None = None


@dataclass(frozen=True)
class Arrival:
    message: Message
    fingerprint: bytes


def accept_messages(
    project: Project,
    user_id: str,
    messages: Sequence[Message],
    *,
    session_id: str | None = None,
    scene: str = "",
    agent: str = "",
    imported: bool = False,
    caller_waits: bool = False,
) -> Intake:
    """With `caller_waits` no worker is told: the caller goes on to `processing.process_queue`."""
    spoken = spoken_in(messages)
    try:
        with editing_user(project, user_id, PIPELINE) as edit:
            subject = edit.subject
            if subject.learning_paused and imported:
                return queue.ignored(project, Reason.PAUSED, subject)
            if not imported:
                queue.require_room(edit)
            arrivals = [Arrival(m, fingerprint(edit, session_id, m)) for m in spoken]
            allowed = not_erased(edit, arrivals)
            if len(allowed) < len(arrivals) and not any(map(by_user, allowed)):
                raise queue.NothingNew
            fresh = not_resent(edit, session_id, allowed)
            intake = Intake(project=project, subject=subject, scene=scene, agent=agent)
            intake.imported, intake.received_at = imported, edit.now
            if sum(map(by_user, fresh)) < sum(map(by_user, allowed)):
                intake.outcomes.append(queue.dropped(Reason.RESENT))
            store(edit, intake, fresh, session_id)
            if intake.status == Intake.Status.QUEUED:
                queue.enqueue(edit, at_once=imported, caller_waits=caller_waits)
            return intake
    except queue.NothingNew:
        return queue.ignored(project, Reason.ERASED)


def spoken_in(messages: Sequence[Message]) -> list[Message]:
    """System prompts and tool output are nobody's words about themselves, and are never saved."""
    return [
        replace(message, text=text)
        for message in messages
        if message.role in (Turn.Role.USER, Turn.Role.ASSISTANT)
        and (text := strip_recalled(message.text)).strip()
    ]


def by_user(arrival: Arrival) -> bool:
    return arrival.message.role == Turn.Role.USER


def fingerprint(edit: Edit, session_id: str | None, message: Message) -> bytes:
    """It does not depend on the subject's row, so it still knows a replay after an erasure."""
    # Masked, because a hash of a short secret could be guessed back.
    text = message.masked.text
    lookup = bytes(edit.subject.lookup)
    return keyed_hash("turn", lookup, session_id or "", message.id or "", message.role, text)


def not_erased(edit: Edit, arrivals: Sequence[Arrival]) -> list[Arrival]:
    """A turn dated before its subject's erasure, or undated and itself erased, is a replay."""
    lookup = bytes(edit.subject.lookup)
    cutoffs = tombstones.cutoffs([lookup, *(arrival.fingerprint for arrival in arrivals)])

    def is_replay(arrival: Arrival) -> bool:
        at, own = arrival.message.at, cutoffs.get(arrival.fingerprint)
        if at is None or (own and arrival.message.id):
            return own is not None
        return any(at <= cutoff for cutoff in (own, cutoffs.get(lookup)) if cutoff)

    return [arrival for arrival in arrivals if not is_replay(arrival)]


def not_resent(edit: Edit, session_id: str | None, arrivals: list[Arrival]) -> list[Arrival]:
    subject = edit.subject
    if not subject.turn_count:
        return arrivals
    same = subject.turns.filter(fingerprint__in=[arrival.fingerprint for arrival in arrivals])
    times: dict[bytes, set[datetime | None]] = {}
    for seen, at in same.values_list("fingerprint", "at"):
        times.setdefault(bytes(seen), set()).add(at)
    if not times:
        return arrivals
    if not any(arrival.message.id for arrival in arrivals):
        arrivals = arrivals[overlap(edit, session_id, arrivals) :]
    return [
        arrival
        for arrival in arrivals
        if arrival.fingerprint not in times
        or not (arrival.message.id or arrival.message.at in times[arrival.fingerprint])
    ]


def overlap(edit: Edit, session_id: str | None, arrivals: Sequence[Arrival]) -> int:
    lookup = session_lookup(edit.subject, session_id) if session_id else None
    earlier = edit.subject.turns.filter(session__lookup=lookup).exclude(role=Turn.Role.EVENT)
    rows = earlier.order_by("-position").values_list("role", "fingerprint", "at")
    received = list(rows[:OVERLAP_REACH])[::-1]
    spoken = [arrival.message for arrival in arrivals if by_user(arrival)]
    # One sentence said again after a gap is a repeat in a new session, not a resent window.
    if not session_id and received and len(spoken) == 1:
        gap = abs((spoken[0].at or edit.now) - received[-1][2])
        if gap > edit.policy.limits.session_gap:
            return 0
    return resent_length(
        [(role == Turn.Role.USER, bytes(seen)) for role, seen, _ in received],
        [(by_user(arrival), arrival.fingerprint) for arrival in arrivals],
    )


def store(edit: Edit, intake: Intake, fresh: Sequence[Arrival], session_id: str | None) -> None:
    subject = edit.subject
    asked = last_question(edit) if fresh and by_user(fresh[0]) else ""
    texts, reasons = masked_texts([arrival.message for arrival in fresh], edit.standing, asked)
    intake.outcomes += map(queue.dropped, reasons)
    if not any(map(by_user, fresh)):
        intake.status, intake.finished_at = Intake.Status.DONE, edit.now
    intake.save(force_insert=True)

    turns: list[Turn] = []
    session: Session | None = None
    for arrival, text, at in zip(fresh, texts, moments(fresh, edit.now), strict=True):
        if session is None or abs(at - session.last_at) > timedelta(seconds=1):
            session = session_at(edit, session_id, at)
        extras = {key: getattr(arrival.message, key) for key in ("id", "metadata", "until")}
        if not by_user(arrival) and text != arrival.message.masked.text:
            # The question is masked, and its answer may come in the next call.
            extras["asks"] = request_for_secrets(arrival.message.masked.text)
        turn = next_turn(
            edit,
            intake,
            session,
            role=arrival.message.role,
            fingerprint=arrival.fingerprint,
            at=at,
            content={"text": text} | {key: value for key, value in extras.items() if value},
        )
        turns.append(turn)
        if by_user(arrival) and len(text) > 3:
            subject.language = language_of(text[:500])
    Turn.objects.bulk_create(turns)
    subject.last_seen_at = edit.now


def last_question(edit: Edit) -> str:
    """The assistant's turn that ended the previous call, if one did."""
    if not edit.subject.turn_count:
        return ""
    last = edit.subject.turns.filter(position=edit.subject.turn_count, role=Turn.Role.ASSISTANT)
    return "".join(turn.content.get("asks", turn.text) for turn in edit.ring.open_all(last))


def moments(arrivals: Sequence[Arrival], now: datetime) -> list[datetime]:
    """A time in the future would outrank every later message, so it counts as now."""
    return [min(arrival.message.at or now, now) for arrival in arrivals]
