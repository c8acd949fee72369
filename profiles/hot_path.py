"""What a recall must know beyond stored memories: session state, and turns not yet processed."""

from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID

from django.utils import timezone

from profiles import session_state
from profiles.candidates import ALLERGY_FIELD, AVOID_FIELD
from profiles.drafts import current
from profiles.extraction.local import local_extractor
from profiles.intake.processing import process_queue
from profiles.intake.sessions import find_session
from profiles.models import Memory, Project, Session, Subject
from profiles.prepared import Prepared, instance, slot
from profiles.previews import preview, queued_turns
from profiles.screen import MEDICAL
from profiles.sealing import Keyring
from profiles.session_state import HELD, SAID, Entry, of_kind
from profiles.vocabulary import Hold, Lifetime, Polarity, Status

CORRECTABLE = ("field", "polarity", "language", "scene", "visible_to", "sensitivity")
AWAITING_CONSENT = Prepared(
    lambda: Memory.objects.pending().filter(
        hold=Hold.CONSENT, id__in=slot("some", "SELECT unnest(%s::uuid[])")
    )
)


@dataclass(frozen=True)
class Overlay:
    # Unsaved memories: session state, and what the worker has yet to write.
    memories: list[Memory] = field(default_factory=list)
    # Stored memories that these replace or stand in for.
    hides: set[UUID] = field(default_factory=set)
    # Of the subject that it was worked out for.
    version: int = 0


def has_overlay(subject: Subject, now: datetime) -> bool:
    """False for most recalls, and known from the subject's row alone."""
    until = subject.session_state_until
    return subject.due_at is not None or (until is not None and until > now)


def overlay_for(subject: Subject, project: Project, session_id: str | None) -> Overlay:
    """Read the subject's version and memories after this: the worker may have written since."""
    now, policy = timezone.now(), project.policy
    if subject.use_paused or not has_overlay(subject, now):
        return Overlay()
    ring = Keyring()
    # The queue is read before Redis, as a worker writes them in the other order.
    turns = queued_turns(subject) if subject.due_at else []
    slots = session_state.load(ring, subject.id)
    previewed = preview(ring, subject, project, turns, slots, in_recall=True) if turns else []
    if previewed is None:
        # A request to forget is carried out for real, so that it holds in every session.
        process_queue(subject.id, local_extractor())
        previewed, slots = [], session_state.load(ring, subject.id)
    said = of_kind(slots, SAID) + still_held(ring, of_kind(slots, HELD))
    entries = [entry for entry in said + previewed if entry.memory.status_at(now) == Status.ACTIVE]
    if any(entry.memory.lifetime == Lifetime.SESSION for entry in entries):
        session = find_session(subject, session_id, now, policy.limits.session_gap)
        entries = [entry for entry in entries if holds_in(entry.memory, session)]
    memories, hides = current(entries)
    if AVOID_FIELD in policy.fields:
        memories = without_reasons(memories, subject)
    return Overlay(memories, hides, subject.version)


def still_held(ring: Keyring, entries: list[Entry]) -> list[Entry]:
    """Each in the words that its memory has now, unless that has been settled since."""
    rows = AWAITING_CONSENT.rows(some=[each.overlays[0] for each in entries]) if entries else []
    stored = {memory.id: memory for memory in ring.open_all(instance(Memory, row) for row in rows)}
    held = [entry for entry in entries if entry.overlays[0] in stored]
    for entry in held:
        memory = stored[entry.overlays[0]]
        entry.memory.assign(memory.content | {name: getattr(memory, name) for name in CORRECTABLE})
        entry.memory.offer = memory.offer
    return held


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
