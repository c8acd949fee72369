"""Everything held about a subject, arranged for them to read."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID

from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from profiles import session_state
from profiles.decay import is_outdated
from profiles.models import Evidence, Memory, Proposal, Subject
from profiles.policy.schema import Policy
from profiles.reasons import Reason
from profiles.sealing import Keyring
from profiles.vocabulary import GUESSES, LIVE, OWN_WORD, Hold, Language, Source, Status, normalised

NOT_USED_YET = _("Not used yet")
HOLD_NOTES: dict[str, StrOrPromise] = {
    Hold.CONSENT: _("Needs your permission"),
    Hold.CONFIRMATION: _("Needs your confirmation"),
    Hold.CONFLICT: _("Needs your confirmation"),
    Hold.PRIVILEGE: _("Being checked"),
}
STATUS_NOTES: dict[str, StrOrPromise] = {
    Status.SUPERSEDED: _("Replaced by something newer"),
    Status.DORMANT: _("Not mentioned for a long time"),
    Status.EXPIRED: _("Out of date"),
    Status.REJECTED: _("Marked as wrong"),
}


@dataclass(frozen=True)
class Heading:
    key: str
    title: StrOrPromise
    about: StrOrPromise


TOLD = Heading("told", _("You told us"), _("Things you said, added or confirmed."))
RECORDED = Heading(
    "recorded", _("From your account"), _("Recorded by this service or its assistant.")
)
GUESSED = Heading(
    "guessed", _("We guessed"), _("From what you asked about or did. They may be wrong.")
)
RETIRED = Heading("retired", _("No longer used"), _("Kept as history, until you remove them."))
HEADINGS = (TOLD, RECORDED, GUESSED, RETIRED)


@dataclass(frozen=True)
class Line:
    memory: Memory
    note: StrOrPromise
    evidence: list[Evidence]
    in_use: bool
    can_correct: bool
    can_confirm: bool
    can_dispute: bool


@dataclass
class Section:
    heading: Heading
    topics: dict[str, list[Line]] = field(default_factory=dict)


def heading_of(memory: Memory, now: datetime) -> Heading:
    if memory.status_at(now) not in (Status.ACTIVE, Status.PENDING):
        return RETIRED
    return TOLD if memory.source in OWN_WORD else GUESSED if memory.source in GUESSES else RECORDED


def find(subject: Subject, policy: Policy, language: Language, search: str) -> list[Memory]:
    """In the order shown. Only a search has to open them all."""
    stored = Memory.objects.visible().filter(subject=subject).in_status(Status.values)
    memories, now = list(stored.order_by("created_at")), timezone.now()
    if words := normalised(search).split():
        memories = [
            memory
            for memory in Keyring().open_all(memories)
            if all(
                w in normalised(f"{memory.text} {topic_of(memory, policy, language)}")
                for w in words
            )
        ]
    order = {name: index for index, name in enumerate(policy.fields)}
    return sorted(
        memories, key=lambda m: (HEADINGS.index(heading_of(m, now)), order.get(m.field, len(order)))
    )


def topic_of(memory: Memory, policy: Policy, language: Language) -> str:
    return policy.spec(memory.field).label.in_language(language)


def sections(memories: Sequence[Memory], policy: Policy, language: Language) -> list[Section]:
    ring, now = Keyring(), timezone.now()
    opened = ring.open_all(memories)
    evidence: dict[UUID, list[Evidence]] = defaultdict(list)
    for each in ring.open_all(Evidence.objects.filter(memory__in=opened).reverse()):
        evidence[each.memory_id].append(each)
    disputes = Proposal.objects.filter(memory__in=opened, reason=Reason.DISPUTED, closed_at=None)
    disputed = set(disputes.values_list("memory_id", flat=True))

    found: dict[str, Section] = {}
    for memory in opened:
        heading, status = heading_of(memory, now), memory.status_at(now)
        theirs = Source.CONFIRMED in policy.spec(memory.field).allowed_sources
        barred = memory.hold in (Hold.CONSENT, Hold.PRIVILEGE)
        line = Line(
            memory=memory,
            note=_("You reported this") if memory.id in disputed else note_of(memory, policy, now),
            evidence=evidence[memory.id],
            in_use=status == Status.ACTIVE,
            can_correct=theirs and status in LIVE,
            can_confirm=theirs
            and not barred
            and (memory.source, status) != (Source.CONFIRMED, Status.ACTIVE),
            can_dispute=status in (Status.ACTIVE, Status.PENDING) and memory.id not in disputed,
        )
        section = found.setdefault(heading.key, Section(heading))
        section.topics.setdefault(topic_of(memory, policy, language), []).append(line)
    return list(found.values())


def note_of(memory: Memory, policy: Policy, now: datetime) -> StrOrPromise:
    status = memory.status_at(now)
    if status == Status.PENDING:
        return HOLD_NOTES.get(memory.hold, NOT_USED_YET)
    if status == Status.ACTIVE and is_outdated(memory, policy, now):
        return _("May be out of date")
    return STATUS_NOTES.get(status, "")


def passing_state(subject: Subject) -> list[Memory]:
    """What is held for a conversation that is still going on."""
    now = timezone.now()
    if not subject.session_state_until or subject.session_state_until <= now:
        return []
    slots = session_state.load(Keyring(), subject.id)
    said = (entry.memory for entry in session_state.of_kind(slots, session_state.SAID))
    return [memory for memory in said if memory.status_at(now) == Status.ACTIVE]
