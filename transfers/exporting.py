"""A whole project as JSON Lines, a few rows at a time. docs/importing.md describes the format."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, TypeVar

from django.db.models import Exists, F, Model, OuterRef, Q, QuerySet
from django.utils import timezone

from privacy.erasure.deletion import redactor_for
from privacy.models import Erasure
from profiles.api.encoding import dump_json
from profiles.models import (
    Change,
    ChangePayload,
    Event,
    Evidence,
    Memory,
    Project,
    Proposal,
    Question,
    Subject,
    Turn,
)
from profiles.sealing import Keyring, Sealed
from profiles.vocabulary import Status
from transfers.entries import EXPORT_FORMAT, EXPORT_VERSION

Json = dict[str, Any]
Row = TypeVar("Row", bound=Model)

PAGE_SIZE = 200
# Columns that mean something only in their own installation; an import makes them afresh.
LOCAL = {
    *("project_id", "subject_id", "intake_id", "sealed", "lookup", "fingerprint", "signature"),
    *("position", "profile_version", "hidden_at", "hidden_ids", "starts"),
}
USER_COLUMNS = ("consents", "learning_paused", "use_paused", "language", "last_seen_at")
WORDS = ("text", "quote", "comment", "metadata")
DELETION_REQUESTS = (Question.Kind.FORGET, Question.Kind.ERASE)


@cache
def portable_columns(model: type[Model]) -> list[str]:
    local = LOCAL | ({"id"} if model is Change else set())
    return [f.attname for f in model._meta.concrete_fields if f.attname not in local]


def row_json(row: Model) -> Json:
    columns = {name: getattr(row, name) for name in portable_columns(type(row))}
    return columns | ({"content": getattr(row, "content", None)} if isinstance(row, Sealed) else {})


def pages(rows: QuerySet[Row], *order: Any) -> Iterator[list[Row]]:
    """Holds no cursor or transaction open, however slowly the export is taken."""
    ids = list(rows.order_by(*order, "pk").values_list("pk", flat=True))
    for start in range(0, len(ids), PAGE_SIZE):
        yield list(rows.filter(pk__in=ids[start : start + PAGE_SIZE]).order_by(*order, "pk"))


def by(column: str, rows: Iterable[Row]) -> dict[Any, list[Row]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[getattr(row, column)].append(row)
    return grouped


def export_lines(project: Project) -> Iterator[bytes]:
    versions = project.policy_versions.order_by("number").values("source", "author", "created_at")
    header = {"format": EXPORT_FORMAT, "version": EXPORT_VERSION, "project_id": project.id}
    header |= {"project": project.name, "exported_at": timezone.now(), "policies": list(versions)}
    yield dump_json(header) + b"\n"
    users = 0
    # Guests first: an account's evidence may point into their sessions.
    for page in pages(project.subjects.in_use(), F("merged_into").asc(nulls_last=True)):
        for listed in page:
            # Afresh, since an erasure may have begun after the page was read.
            ring = Keyring()
            for subject in ring.open_all(project.subjects.in_use().filter(id=listed.id)):
                users += 1
                whose = {"user_id": subject.user_id, "user_since": subject.created_at}
                for kind, record in UserExport(subject, ring).records():
                    yield dump_json({"type": kind} | whose | record) + b"\n"
    yield dump_json({"type": "end", "users": users}) + b"\n"


class UserExport:
    """Until an erasure has run, other rows may quote what it hid; they are redacted here."""

    def __init__(self, subject: Subject, ring: Keyring) -> None:
        self.subject, self.ring = subject, ring
        family = list(subject.with_merged().values_list("id", flat=True))
        hidden = Memory.objects.filter(subject__in=family).exclude(hidden_at=None)
        hidden_ids = list(hidden.values_list("id", flat=True))
        self.redactor = redactor_for(ring, Erasure(memory_ids=hidden_ids)) if hidden_ids else None
        erasures = Erasure.objects.open().filter(subject_ids__overlap=family)
        sessions = list(erasures.values_list("session_ids", flat=True))
        self.erased_sessions = [each for ids in sessions for each in ids]
        self.is_being_erased = bool(hidden_ids or sessions)

    def records(self) -> Iterator[tuple[str, Json]]:
        subject = self.subject
        account = self.ring.open_all([subject.merged_into] if subject.merged_into else [])
        user = {name: getattr(subject, name) for name in USER_COLUMNS}
        merged_into = next((each.user_id for each in account), None)
        yield "user", user | {"blocked": subject.blocked, "merged_into": merged_into}
        for sessions in pages(subject.sessions.exclude(id__in=self.erased_sessions), "started_at"):
            self.ring.open_all(sessions)
            yield from (("session", row_json(session)) for session in sessions)
        yield from (("intake", intake) for intake in self.intakes())
        memories = subject.memories.visible().in_status(Status.values)
        yield from (("memory", memory) for memory in self.memories(memories))
        conflicts = subject.conflicts.filter(old__in=memories, new__in=memories)
        yield from (("conflict", row_json(row)) for row in conflicts.order_by("created_at", "id"))
        questions = subject.questions.exclude(kind__in=DELETION_REQUESTS).filter(
            Q(memory=None) | Q(memory__in=memories), Q(conflict=None) | Q(conflict__in=conflicts)
        )
        yield from (("question", row_json(row)) for row in questions.order_by("created_at", "id"))

    def intakes(self) -> Iterator[Json]:
        kept = self.subject.turns.exclude(sealed=b"").exclude(session__in=self.erased_sessions)
        if self.is_being_erased:
            # A paraphrase cannot be redacted, so only what was said since is given.
            kept = kept.filter(received_at__gt=self.subject.forgot_at or timezone.now())
        wanted = Exists(kept.filter(intake=OuterRef("id"))) | Q(event__isnull=False)
        for page in pages(self.subject.intakes.filter(wanted), "received_at"):
            rows: QuerySet[Turn] = kept.filter(intake__in=page).order_by("position")
            turns = by("intake_id", self.ring.open_all(rows))
            events = by("intake_id", self.ring.open_all(Event.objects.filter(intake__in=page)))
            for intake in page:
                parts: dict[str, list[Any]] = {
                    "turns": turns[intake.id],
                    "events": events[intake.id],
                }
                yield row_json(intake) | {k: list(map(row_json, v)) for k, v in parts.items()}

    def memories(self, memories: QuerySet[Memory]) -> Iterator[Json]:
        for page in pages(memories, "created_at"):
            ring = Keyring()
            quotes = Evidence.objects.filter(memory__in=page).order_by("said_at", "id")
            quotes = quotes.exclude(session__in=self.erased_sessions)
            evidence = by("memory_id", ring.open_all(quotes))
            doubts = Proposal.objects.filter(memory__in=page).order_by("created_at", "id")
            proposals = by("memory_id", ring.open_all(doubts))
            payloads = ring.open_all(ChangePayload.objects.filter(memory__in=page))
            states = {payload.change_id: payload.content for payload in payloads}
            changes = Change.objects.filter(memory_id__in=[memory.id for memory in page])
            history = by("memory_id", changes.order_by("id"))
            for memory in ring.open_all(page):
                record = row_json(memory) | {
                    "evidence": list(map(row_json, evidence[memory.id])),
                    "proposals": list(map(row_json, proposals[memory.id])),
                    "history": [
                        row_json(change) | {"content": states.get(change.id)}
                        for change in history[memory.id]
                    ],
                }
                redactor = self.redactor
                yield redactor.content(record, WORDS, memory.value) if redactor else record
