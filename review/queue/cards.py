"""Everything that a reviewer is shown about one item, masked before it leaves here."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID

from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from profiles.errors import Gone
from profiles.extraction.local import local_extractor
from profiles.intake.reading import read_turns
from profiles.models import (
    Change,
    ChangePayload,
    Conflict,
    Evidence,
    Memory,
    Project,
    Proposal,
    Question,
    Turn,
)
from profiles.reasons import Reason
from profiles.sealing import Keyring, Row
from profiles.vocabulary import Hold, Status
from review.models import Kind, Note, Sample, Ticket
from review.queue.excerpts import Line, window_around
from review.queue.waiting import Item
from review.revealing import MASK, Veil

EARLIER_QUOTES = 3
CURRENT_VALUES = 5
ADJUSTMENTS = {
    "initial": _("As first read"),
    "repeat": _("Said again"),
    "promoted": _("Seen in enough sessions"),
    "approved": _("Approved"),
    "confirmed": _("Confirmed"),
    "feedback": _("Feedback"),
}


@dataclass
class Side:
    """One claim and what bears it out."""

    memory: Memory
    said_at: datetime
    lines: list[Line]
    earlier: list[Evidence] = field(default_factory=list)
    # Its conversation is left out until the reviewer gives a reason.
    abridged: bool = False

    @property
    def adjustments(self) -> list[tuple[StrOrPromise, float]]:
        return [(ADJUSTMENTS.get(name, name), amount) for name, amount in self.memory.adjustments]


@dataclass
class Card:
    item: Item
    claim: Side
    # The claim itself is masked, so it cannot be judged yet.
    covered: bool
    old: Side | None = None
    current: list[Memory] = field(default_factory=list)
    reasons: list[StrOrPromise] = field(default_factory=list)
    threshold: float | None = None
    proposal: Proposal | None = None
    comment: str = ""
    notes: list[Note] = field(default_factory=list)
    ticket: Ticket | None = None
    question: Question | None = None

    @property
    def awaits_user(self) -> bool:
        holds = (Hold.CONSENT, Hold.CONFIRMATION)
        return self.item.kind == Kind.CANDIDATE and self.item.cause in holds

    @property
    def has_masked_parts(self) -> bool:
        abridged = any(side and side.abridged for side in (self.claim, self.old))
        return self.covered or abridged or any(memory.text == MASK for memory in self.current)


class Dealer:
    """Makes cards for one reviewer, each in a fixed number of queries."""

    def __init__(self, project: Project, veil: Veil) -> None:
        self.policy, self.veil, self.ring = project.policy, veil, Keyring()

    def card(self, item: Item) -> Card:
        """Raises Gone if it has been erased meanwhile."""
        if item.kind == Kind.AUDIT:
            return self.blind_card(item)
        memory = self.memory(item.memory_id)
        card = Card(item, self.side(memory), self.veil.covers(memory))
        asked = Question.objects.open().filter(memory=memory)
        if item.kind == Kind.CONFLICT:
            card.old = self.side(self.memory(Conflict.objects.get(id=item.id).old_id))
            card.covered |= self.veil.covers(card.old.memory)
            card.reasons = labels([item.cause])
            asked = Question.objects.open().filter(conflict=item.id)
        elif item.kind == Kind.CANDIDATE:
            card.current, card.reasons = self.current_values(memory), self.why_held(memory)
            if memory.hold == Hold.DOUBT:
                rule = self.policy.rule(memory.rule_id)
                card.threshold = self.policy.threshold(memory.field, rule)
        else:
            card.proposal, card.reasons = Proposal.objects.get(id=item.id), labels([item.cause])
            for opened in self.ring.open_all([card.proposal]):
                card.comment = MASK if card.covered else opened.content["comment"]
        notes = Note.objects.filter(memory=memory).select_related("author").order_by("created_at")
        card.notes = self.ring.open_all(notes)
        for note in card.notes if card.covered else ():
            note.content = {"comment": MASK}
        card.ticket, card.question = Ticket.objects.filter(pk=item.id).first(), asked.first()
        return card

    def blind_card(self, item: Item) -> Card:
        """The claim as it was when it was decided, with nothing that tells how."""
        sample = Sample.objects.select_related("turn__subject").get(id=item.id)
        if sample.turn:
            side = self.dropped_side(sample, self.only([sample.turn]))
        else:
            memory = self.memory(sample.memory_id)
            payload = self.only(ChangePayload.objects.filter(change=sample.change_id))
            memory.content = {key: payload.content["new"][key] for key in ("text", "value")}
            side = self.side(memory, until=payload.content["new"]["said_at"])
            side.earlier = []
        return Card(item, side, self.veil.covers(side.memory))

    def dropped_side(self, sample: Sample, turn: Turn) -> Side:
        """A drop kept no sentence, so its turn is read again for one like any other claim's."""
        assert sample.span is not None
        quote = turn.text[sample.span[0] : sample.span[1]]
        claim = Memory(subject_id=sample.subject_id, field=sample.field, language=sample.language)
        claim.content = {"text": quote, "value": quote}
        ((_turn, found),) = read_turns(
            self.ring, turn.subject, [turn], local_extractor(), self.policy
        )
        for candidate in found:
            if candidate.span == tuple(sample.span):
                claim.sensitivity = candidate.sensitivity or claim.sensitivity
            if (candidate.span, candidate.field) == (tuple(sample.span), sample.field):
                claim.content = {"text": candidate.text, "value": candidate.value}
        if self.veil.mask(claim):
            return Side(claim, turn.at, [Line(turn.role, quote=MASK)])
        return self.in_context(Side(claim, turn.at, [Line(turn.role, quote=quote)]), turn)

    def side(self, memory: Memory, until: str = "") -> Side:
        stored = Evidence.objects.filter(memory=memory).order_by("-said_at")
        stored = stored.filter(said_at__lte=until) if until else stored
        evidence = self.ring.open_all(stored[: EARLIER_QUOTES + 1])
        covered = self.veil.mask(memory, *evidence)
        if not evidence:
            return Side(memory, memory.said_at, [])
        latest, *earlier = evidence
        side = Side(memory, latest.said_at, [Line(latest.speaker, quote=latest.quote)], earlier)
        if covered or latest.turn_id is None:
            return side
        turn = Turn.objects.filter(id=latest.turn_id, role=Turn.Role.USER).first()
        return self.in_context(side, turn) if turn else side

    def in_context(self, side: Side, turn: Turn) -> Side:
        window = window_around(turn, self.ring, self.policy)
        if window.forgotten or turn not in window.turns:
            return side
        side.abridged = window.sensitive and not self.veil.is_lifted(side.memory.subject_id)
        if not side.abridged:
            side.lines = window.lines(turn, side.lines[0].quote)
        return side

    def current_values(self, claim: Memory) -> list[Memory]:
        active = Memory.objects.live().filter(
            subject=claim.subject_id, field=claim.field, status=Status.ACTIVE
        )
        opened = self.ring.open_all(active.order_by("-said_at")[:CURRENT_VALUES])
        for memory in opened:
            self.veil.mask(memory)
        return opened

    def why_held(self, memory: Memory) -> list[StrOrPromise]:
        changes = Change.objects.filter(memory_id=memory.id, new_status=Status.PENDING)
        latest = changes.exclude(action=Change.Action.REVERTED).order_by("id").last()
        return labels(latest.reasons) if latest else [Hold(memory.hold).label]

    def memory(self, memory_id: UUID | None) -> Memory:
        assert memory_id is not None
        return self.only(Memory.objects.visible().filter(id=memory_id))

    def only(self, rows: Iterable[Row]) -> Row:
        for row in self.ring.open_all(rows):
            return row
        raise Gone


def labels(reasons: list[str]) -> list[StrOrPromise]:
    known = dict(Reason.choices)
    return [known.get(reason, reason) for reason in reasons]
