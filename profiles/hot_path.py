"""What a recall must know beyond stored memories: session state, and turns not yet processed."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from uuid import UUID

from django.utils import timezone

from profiles import forgetting, session_state, tombstones
from profiles.candidates import ALLERGY_FIELD, AVOID_FIELD
from profiles.ciphers import keyed_hash
from profiles.drafts import Draft, current
from profiles.extraction.local import local_extractor
from profiles.gate.terms import Standing
from profiles.intake.crashes import SUSPECT_FROM
from profiles.intake.processing import process_queue
from profiles.intake.reading import origin_of, read_turns
from profiles.intake.sessions import find_session
from profiles.models import Intake, Memory, Project, Recall, Session, Subject, Turn
from profiles.neighbours import neighbours
from profiles.prepared import Prepared, instance, instances, slot
from profiles.screen import MEDICAL
from profiles.sealing import Keyring
from profiles.session_state import Entry
from profiles.vocabulary import Lifetime, Polarity, Status

# The newest unprocessed turns that one recall will read.
PREVIEW_TURNS = 20
QUEUED_TURNS = Prepared(
    lambda: (
        Turn.objects.filter(
            intake__subject=slot("subject"),
            intake__status=Intake.Status.QUEUED,
            intake__imported=False,
            intake__starts__lt=SUSPECT_FROM,
            role=Turn.Role.USER,
        )
        .select_related("intake", "session")
        .order_by("-position")[:PREVIEW_TURNS]
    )
)
SUBJECT_IN_PROJECT = Prepared(
    lambda: Subject.objects.in_use().filter(id=slot("id")).select_related("project")
)
RECALLED_SINCE = Prepared(
    lambda: Recall.objects.filter(subject=slot("subject"), at__gt=slot("since")).values("id")[:1]
)


@dataclass(frozen=True)
class Overlay:
    # Unsaved memories: session state, and what the worker has yet to write.
    memories: list[Memory] = field(default_factory=list)
    # Stored memories that these replace or stand in for.
    hides: set[UUID] = field(default_factory=set)


def has_overlay(subject: Subject, now: datetime) -> bool:
    """False for most recalls, and known from the subject's row alone."""
    until = subject.session_state_until
    return subject.due_at is not None or (until is not None and until > now)


def reread(subject: Subject) -> Subject | None:
    return next((instance(Subject, row) for row in SUBJECT_IN_PROJECT.rows(id=subject.id)), None)


def read_ahead(subject_id: UUID) -> None:
    """Only for a user in mid-conversation, whose next recall would do the same work."""
    for row in SUBJECT_IN_PROJECT.rows(id=subject_id):
        subject, project = instances(row, Subject, Project)
        now = timezone.now()
        since, is_waiting = now - project.policy.limits.session_gap, (subject.due_at or now) > now
        # An erasure may be under way, and should find no new copy of what it is removing.
        if subject.forgot_at and subject.forgot_at > since:
            return
        if is_waiting and RECALLED_SINCE.rows(subject=subject.id, since=since):
            overlay_for(subject, project, None)


def overlay_for(subject: Subject, project: Project, session_id: str | None) -> Overlay:
    """Read the subject's version and memories after this: the worker may have written since."""
    now, policy = timezone.now(), project.policy
    if subject.use_paused or not has_overlay(subject, now):
        return Overlay()
    ring = Keyring()
    # The queue is read before Redis, as a worker writes them in the other order.
    turns = queued_turns(subject) if subject.due_at else []
    slots = session_state.load(ring, subject.id)
    previewed = preview(ring, subject, project, turns, slots) if turns else []
    if previewed is None:
        # A request to forget is carried out for real, so that it holds in every session.
        process_queue(subject.id, local_extractor())
        previewed, slots = [], session_state.load(ring, subject.id)
    said = [
        entry for name, entries in slots.items() if name.startswith("said:") for entry in entries
    ]
    entries = [entry for entry in said + previewed if entry.memory.status_at(now) == Status.ACTIVE]
    if any(entry.memory.lifetime == Lifetime.SESSION for entry in entries):
        session = find_session(subject, session_id, now, policy.limits.session_gap)
        entries = [entry for entry in entries if holds_in(entry.memory, session)]
    memories, hides = current(entries)
    if AVOID_FIELD in policy.fields:
        memories = without_reasons(memories, subject)
    return Overlay(memories, hides)


def without_reasons(memories: list[Memory], subject: Subject) -> list[Memory]:
    """Where a bare constraint stands for an allergy, even its own session need not hear why."""
    return [
        memory
        for memory in memories
        if memory.field != ALLERGY_FIELD
        or memory.sensitivity in subject.consents
        or not has_bare_constraint(memory)
    ]


def has_bare_constraint(allergy: Memory) -> bool:
    is_named = allergy.value != allergy.text and not MEDICAL.search(allergy.value)
    return is_named and allergy.polarity == Polarity.NEGATIVE


def holds_in(memory: Memory, session: Session | None) -> bool:
    in_it = session is not None and memory.session_id == session.id
    return in_it or memory.lifetime != Lifetime.SESSION


def queued_turns(subject: Subject) -> list[Turn]:
    turns = []
    for row in reversed(QUEUED_TURNS.rows(subject=subject.id)):
        turn, turn.intake, turn.session = instances(row, Turn, Intake, Session)
        turns.append(turn)
    return turns


def preview_slots(subject: Subject, project: Project, turns: list[Turn]) -> dict[UUID, str]:
    """Named by all that a preview rests on, so that none is used after any of it has changed."""
    basis = keyed_hash(subject.version, subject.consents, subject.sealed, project.policy_version)
    # An erasure redacts a turn by sealing it anew.
    return {
        turn.id: f"preview:{turn.id}:{turn.sealed[-8:].hex()}:{basis[:8].hex()}" for turn in turns
    }


def preview(
    ring: Keyring,
    subject: Subject,
    project: Project,
    turns: list[Turn],
    slots: dict[str, list[Entry]],
) -> list[Entry] | None:
    """Run the local extractor and the gate on each turn, once. None if one asks to forget."""
    policy, slot_of = project.policy, preview_slots(subject, project, turns)
    session_state.drop(
        subject.id, [s for s in slots if s.startswith("preview:") and s not in slot_of.values()]
    )
    known = [entry for turn in turns for entry in slots.get(slot_of[turn.id], [])]
    unread = ring.open_all(turn for turn in turns if slot_of[turn.id] not in slots)
    if not unread:
        return known
    extractor = local_extractor()
    standing = Standing.of(ring.open(subject), policy, timezone.now())
    stored = partial(neighbours, ring, policy=policy)
    draft = Draft(standing, subject.id, stored, known, partial(tombstones.erased_since, subject))
    for turn, candidates in read_turns(ring, subject, unread, extractor, policy):
        if any(map(forgetting.is_request, candidates)):
            return None
        before = len(draft.entries)
        draft.consider(candidates, origin_of(turn, extractor))
        ttl = policy.limits.session_ttl
        new = draft.entries[before:]
        session_state.put(ring, subject.id, slot_of[turn.id], new, day=turn.received_at, ttl=ttl)
    if (latest := reread(subject)) is None or latest.version != subject.version:
        # An erasure that came meanwhile may have cleared Redis already.
        session_state.drop(subject.id, [slot_of[turn.id] for turn in unread])
    return draft.entries
