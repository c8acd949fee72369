"""Put a project export's records back as they were, without the gate deciding them again."""

from contextlib import suppress
from datetime import datetime
from functools import cached_property
from typing import Any, TypeVar
from uuid import UUID

from django.db.models import Model, UUIDField

from privacy.models import Erasure
from profiles import tombstones, vectors
from profiles.edits import Edit
from profiles.errors import Refusal
from profiles.intake import queue
from profiles.intake.events import event_fingerprint, event_lookup
from profiles.intake.messages import Message, fingerprint
from profiles.intake.sessions import session_lookup
from profiles.judging import Embeddings, embeddings_of
from profiles.models import (
    Change,
    ChangePayload,
    Conflict,
    Event,
    Evidence,
    Intake,
    Memory,
    Proposal,
    Question,
    Session,
    Subject,
    Turn,
)
from profiles.reasons import Reason
from profiles.text.secrets import mask_secrets
from profiles.vocabulary import Status, normalised
from transfers.applying import editing_as_of
from transfers.exporting import USER_COLUMNS, Json, portable_columns
from transfers.models import Import
from transfers.parcels import Contents

Row = TypeVar("Row", bound=Model)

ADDED, KNOWN, WITHHELD = "added", "known", "withheld"
# A member of staff is known by a number, which here may be somebody else's.
FOREIGN_STAFF = "ext:"


class Restorer:
    """Each method restores one type of record, and returns what became of it."""

    def __init__(self, job: Import, edit: Edit, contents: Contents) -> None:
        self.job = job
        self.edit, self.subject, self.ring = edit, edit.subject, edit.ring
        self.project, self.records = edit.subject.project, contents.entries
        # Ids are shifted by both projects' ids. So a row gets the same id every time, by
        # whatever way it comes, and its own id in the project that it came from.
        self.shift = UUID(contents.group).int ^ self.project.id.int
        erasures = Erasure.objects.filter(lookup=self.subject.lookup)
        self.erasures = list(erasures.exclude(status=Erasure.Status.WITHDRAWN))
        self.erased_sessions = {each for erasure in self.erasures for each in erasure.session_ids}

    def restore(self, record: Json) -> str:
        restorers = (
            self.user,
            self.session,
            self.intake,
            self.memory,
            self.conflict,
            self.question,
        )
        outcome = {each.__name__: each for each in restorers}[record["type"]](record)
        if outcome == ADDED:
            self.edit.touch()
        return outcome

    def shifted(self, given: str) -> UUID:
        return UUID(int=UUID(given).int ^ self.shift)

    def columns(self, model: type[Model], record: Json, names: Any) -> Json:
        columns = {}
        for name in names:
            field: Any = model._meta.get_field(name)
            # An export from before a column was added lacks it.
            if name not in record and name != "id" and field.has_default():
                continue
            if (value := record[name]) is not None:
                is_id = field.is_relation or isinstance(field, UUIDField)
                value = self.shifted(value) if is_id else field.to_python(value)
                if field.choices and value and value not in dict(field.choices):
                    raise ValueError(name)
            columns[name] = value
        return columns

    def row(self, model: type[Row], record: Json, **own: Any) -> Row:
        return model(**self.columns(model, record, portable_columns(model)) | own)

    def user(self, record: Json) -> str:
        subject, since = self.subject, datetime.fromisoformat(record["user_since"])
        if subject.created_at == since:
            return KNOWN
        given = self.columns(Subject, record, USER_COLUMNS)
        if not all(isinstance(each, str) for each in (*given["consents"], *record["blocked"])):
            raise TypeError
        blocked = list(dict.fromkeys([*self.edit.opened_subject.blocked, *record["blocked"]]))
        self.ring.seal(subject, subject.content | {"blocked": blocked})
        subject.learning_paused |= given["learning_paused"]
        subject.use_paused |= given["use_paused"]
        # Somebody who is already here keeps their own consents.
        if subject.version or subject.turn_count:
            self.edit.touch()
            return KNOWN
        withdrawn = {erasure.target for erasure in self.erasures}
        subject.consents = [each for each in given["consents"] if each not in withdrawn]
        subject.language, subject.last_seen_at = given["language"], given["last_seen_at"]
        subject.created_at = since
        if record["merged_into"] not in (None, subject.user_id):
            with (
                suppress(Refusal),
                editing_as_of(since, self.job, record["merged_into"]) as account,
            ):
                subject.merged_into = account.subject
        return ADDED

    def session(self, record: Json) -> str:
        session = self.row(Session, record, subject=self.subject)
        if session.id in self.erased_sessions:
            return WITHHELD
        if Session.objects.filter(id=session.id).exists():
            return KNOWN
        if record["content"]:
            lookup = session_lookup(self.subject, record["content"]["id"])
            # If the same conversation has also reached this project live, that one keeps the id.
            if not self.subject.sessions.filter(lookup=lookup).exists():
                self.ring.seal(session, record["content"]).lookup = lookup
        session.save(force_insert=True)
        return ADDED

    def intake(self, record: Json) -> str:
        subject = self.subject
        intake = self.row(Intake, record, subject=subject, project=self.project)
        event_ids = [event["content"]["id"] for event in record["events"]]
        lookups = [event_lookup(self.project, event_id) for event_id in event_ids]
        if Intake.objects.filter(id=intake.id).exists() or (
            lookups and subject.events.filter(lookup__in=lookups).exists()
        ):
            return KNOWN
        for outcome in intake.outcomes:
            keys = (key for key in ("memory_id", "turn_id") if outcome.get(key))
            outcome |= {key: str(self.shifted(outcome[key])) for key in keys}
        intake.save(force_insert=True)
        for given, lookup in zip(record["events"], lookups, strict=True):
            event = self.row(Event, given, subject=subject, project=self.project, intake=intake)
            event.lookup = lookup
            self.ring.seal(event, given["content"]).save(force_insert=True)
        # Earlier turns may hold the words of what was erased here since.
        if subject.forgot_at and intake.received_at <= subject.forgot_at:
            return WITHHELD
        if any(intake.received_at <= e.cutoff for e in self.erasures if not e.is_whole):
            return WITHHELD
        ids = [self.shifted(given["session_id"]) for given in record["turns"]]
        sessions = list(subject.sessions.filter(id__in=ids))
        names = {session.id: "" for session in sessions}
        names |= {session.id: session.content["id"] for session in self.ring.open_all(sessions)}
        turns = [self.turn(given, intake, event_ids, names) for given in record["turns"]]
        for position, turn in enumerate(turns, subject.turn_count + 1):
            turn.position = position
        Turn.objects.bulk_create(turns)
        subject.turn_count += len(turns)
        if intake.status == Intake.Status.QUEUED:
            queue.reschedule(self.edit)
        return ADDED

    def turn(
        self, record: Json, intake: Intake, event_ids: list[str], names: dict[UUID, str]
    ) -> Turn:
        turn = self.row(Turn, record, subject=self.subject, intake=intake)
        if turn.session_id not in names:
            raise ValueError
        self.ring.seal(turn, record["content"])
        if event_ids:
            turn.fingerprint = event_fingerprint(self.subject, event_ids[0])
        else:
            message = Message(turn.role, turn.text, turn.content.get("id"))
            turn.fingerprint = fingerprint(self.edit, names[turn.session_id], message)
        return turn

    def memory(self, record: Json) -> str:
        memory = self.row(Memory, record, subject=self.subject, project=self.project)
        memory.content = record["content"]
        if Memory.objects.filter(id=memory.id).exists() or self.is_held_already(memory):
            return KNOWN
        evidence = [self.part(Evidence, given, memory) for given in record["evidence"]]
        evidence = [each for each in evidence if each.session_id not in self.erased_sessions]
        if self.was_erased(memory) or (record["evidence"] and not evidence):
            return WITHHELD
        if mask_secrets(memory.text).kinds or not memory.value:
            raise ValueError
        ids = [row.session_id for row in (memory, *evidence) if row.session_id]
        here = Session.objects.filter(id__in=ids, subject__in=self.subject.with_merged())
        sessions = set(here.values_list("id", flat=True))
        for row in (memory, *evidence):
            row.session_id = row.session_id if row.session_id in sessions else None
        changes = [self.change(given, memory) for given in record["history"]]
        proposals = [
            self.part(Proposal, given, memory, project=self.project)
            for given in record["proposals"]
        ]
        self.make_way(memory)
        self.edit.touch()
        memory.profile_version = self.subject.version
        self.ring.new_key(self.subject.id, memory.key_purpose)
        self.ring.seal(memory).save(force_insert=True)
        vectors.store(self.ring, memory, self.embeddings[memory.text])
        Evidence.objects.bulk_create(map(self.ring.seal, evidence))
        Proposal.objects.bulk_create(map(self.ring.seal, proposals))
        Change.objects.bulk_create(changes)
        ChangePayload.objects.bulk_create(
            self.ring.seal(
                ChangePayload(subject=self.subject, memory=memory, change=change), given["content"]
            )
            for change, given in zip(changes, record["history"], strict=True)
            if given["content"]
        )
        return ADDED

    def part(self, model: Any, record: Json, memory: Memory, **own: Any) -> Any:
        part = self.row(model, record, subject=self.subject, memory_id=memory.id, **own)
        part.content = dict(record["content"])
        return part

    def change(self, record: Json, memory: Memory) -> Change:
        own = {"project_id": self.project.id, "subject_id": self.subject.id, "memory_id": memory.id}
        change = self.row(Change, record, **own)
        if change.actor_kind == Change.ActorKind.STAFF and change.actor_id.isdigit():
            change.actor_id = FOREIGN_STAFF + change.actor_id
        change.sign()
        return change

    @cached_property
    def embeddings(self) -> Embeddings:
        contents = (r.get("content") for r in self.records if r.get("type") == "memory")
        return embeddings_of(str(each.get("text")) for each in contents if isinstance(each, dict))

    def was_erased(self, memory: Memory) -> bool:
        """By its id, whose history outlives it; by its value; or with its field or category."""
        targets = {memory.field, memory.sensitivity} - {""}
        return (
            Change.objects.filter(memory_id=memory.id).exists()
            or any(e.target in targets and memory.said_at <= e.cutoff for e in self.erasures)
            or tombstones.erased_since(self.subject, memory)
        )

    def is_held_already(self, memory: Memory) -> bool:
        return memory.status == Status.ACTIVE and sameness(memory) in self.learned_here

    @cached_property
    def learned_here(self) -> set[tuple[str, str, str]]:
        if self.subject.created_at == datetime.fromisoformat(self.records[0]["user_since"]):
            return set()
        active = self.subject.memories.filter(status=Status.ACTIVE)
        return set(map(sameness, self.ring.open_all(active)))

    def make_way(self, memory: Memory) -> None:
        """Of two values for a single-valued field, the one said later stands."""
        if not (memory.exclusive and memory.status == Status.ACTIVE):
            return
        slot = {"field": memory.field, "scene": memory.scene, "exclusive": True}
        rivals = self.subject.memories.visible().filter(status=Status.ACTIVE, **slot)
        for rival in self.ring.open_all(rivals):
            if rival.said_at >= memory.said_at:
                memory.status = Status.SUPERSEDED
            else:
                state = {"status": Status.SUPERSEDED}
                self.edit.change(rival, Change.Action.SUPERSEDED, [Reason.NEWER], state, memory)

    def conflict(self, record: Json) -> str:
        conflict = self.row(Conflict, record, subject=self.subject, project=self.project)
        sides = self.subject.memories.visible().filter(id__in=[conflict.old_id, conflict.new_id])
        return self.insert(conflict, whole=sides.count() == 2)

    def question(self, record: Json) -> str:
        question = self.row(Question, record, subject=self.subject)
        about: list[tuple[Any, UUID | None]] = [
            (self.subject.memories.visible(), question.memory_id),
            (self.subject.conflicts, question.conflict_id),
        ]
        whole = all(rows.filter(id=id_).exists() for rows, id_ in about if id_)
        outcome = self.insert(question, whole=whole)
        if outcome == ADDED and not (question.closed_at or question.asked_at):
            self.subject.has_unasked_questions = True
        return outcome

    def insert(self, row: Conflict | Question, *, whole: bool) -> str:
        if type(row)._base_manager.filter(id=row.id).exists():
            return KNOWN
        if whole:
            row.save(force_insert=True)
        return ADDED if whole else WITHHELD


def sameness(memory: Memory) -> tuple[str, str, str]:
    return memory.field, memory.scene, normalised(memory.text)
