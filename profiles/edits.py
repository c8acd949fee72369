"""The one way to change a subject's memories: under its lock, logged in the same transaction."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any
from uuid import UUID, uuid4

from django.db import IntegrityError, transaction
from django.db.models import Q
from django.utils import timezone

from profiles import outbox, vectors
from profiles.dispatch import send_once
from profiles.errors import Gone, Stale
from profiles.gate.terms import Standing
from profiles.models import (
    Change,
    ChangePayload,
    Conflict,
    Memory,
    OutboxMessage,
    Project,
    Question,
    SealedVector,
    Subject,
)
from profiles.models.subjects import subject_lookup
from profiles.sealing import Keyring, destroy_keys
from profiles.vocabulary import LIVE, Hold, Status

# In seconds. A host that recalls straight after sending would otherwise race the worker.
READ_AHEAD_DELAY = 0.3


@dataclass(frozen=True)
class Actor:
    kind: Change.ActorKind
    # A staff member's or an API key's id.
    id: str = ""


PIPELINE = Actor(Change.ActorKind.PIPELINE)
SCHEDULER = Actor(Change.ActorKind.SCHEDULER)
USER = Actor(Change.ActorKind.USER)


class Edit:
    """One transaction on one locked subject. Whatever is set on `subject` is saved at its end."""

    def __init__(self, subject: Subject, actor: Actor, ring: Keyring) -> None:
        self.id = uuid4()
        self.subject = subject
        self.actor = actor
        self.ring = ring
        self.now = timezone.now()
        self.policy = subject.project.policy
        self._found = self._subject_columns()
        self._log: list[tuple[Change, dict[str, Any]]] = []
        self._discarded: set[UUID] = set()
        self._unneeded_keys: list[str] = []

    @cached_property
    def opened_subject(self) -> Subject:
        return self.ring.open(self.subject)

    @property
    def standing(self) -> Standing:
        return Standing.of(self.opened_subject, self.policy, self.now)

    def memory(self, memory_id: UUID, expected_version: int | None = None) -> Memory:
        """One of the subject's memories, opened, as it is now that the lock is held."""
        found = self.ring.open_all(self.subject.memories.filter(id=memory_id, hidden_at=None))
        if not found:
            raise Gone
        if expected_version not in (None, found[0].version):
            raise Stale("memory", found[0].version)
        return found[0]

    def touch(self) -> None:
        """Tell caches that what recall may show has changed."""
        self.subject.version = self._found["version"] + 1

    def read_ahead(self) -> None:
        """Have a worker preview the turns that wait for their batch, so that no recall has to."""
        if self.subject.due_at and self.subject.due_at > self.now:
            task = "profiles.tasks.read_ahead"
            transaction.on_commit(partial(send_once, task, self.subject.id, delay=READ_AHEAD_DELAY))

    def add(
        self,
        memory: Memory,
        vector: vectors.Vector,
        reasons: Sequence[str],
        related: Memory | None = None,
    ) -> None:
        self.touch()
        memory.subject, memory.project = self.subject, self.subject.project
        memory.created_at = memory.updated_at = self.now
        memory.profile_version = self.subject.version
        self.ring.new_key(self.subject.id, memory.key_purpose)
        self.ring.seal(memory).save(force_insert=True)
        vectors.store(self.ring, memory, vector)
        self._record(memory, Change.Action.CREATED, reasons, related, None)

    def change(
        self,
        memory: Memory,
        action: Change.Action,
        reasons: Sequence[str],
        state: dict[str, Any],
        related: Memory | None = None,
    ) -> None:
        """Give an opened memory a new state, as its next version."""
        self.touch()
        old, had_copy = memory.state(), vectors.has_working_copy(memory)
        memory.assign(state)
        if memory.status != Status.PENDING:
            memory.hold = ""
        memory.version += 1
        memory.updated_at, memory.profile_version = self.now, self.subject.version
        changed = [key for key, value in memory.state().items() if old.get(key) != value]
        # Use counts are written without the lock, so only what changed is saved.
        columns = [key for key in changed if key not in memory.content]
        self.ring.seal(memory).save(
            update_fields=[*columns, "sealed", "version", "updated_at", "profile_version"]
        )
        if "text" in changed:
            vectors.store(self.ring, memory, vectors.embed(memory.text))
        elif had_copy and not vectors.has_working_copy(memory):
            vectors.drop_working_copies(self.subject.id, [memory.id])
        elif not had_copy and vectors.has_working_copy(memory):
            vectors.put_working_copies(
                self.ring.open_all(SealedVector.objects.filter(memory=memory))
            )
        if {"status", "hold", "hidden_at"} & set(changed):
            self._close_moot_matters(memory)
        self._record(memory, action, reasons, related, old)

    def discard(self, memories: Iterable[Memory], reason: str, *, destroy: bool = True) -> None:
        """Delete memories and destroy their keys. An erasure destroys and counts them itself."""
        doomed = {memory.id: memory for memory in memories}
        if not doomed:
            return
        self.touch()
        for memory in doomed.values():
            self._record(memory, Change.Action.DELETED, [reason], None, {"status": memory.status})
            self._discarded.add(memory.id)
        self._unneeded_keys += [memory.key_purpose for memory in doomed.values() if destroy]
        vectors.drop_working_copies(self.subject.id, doomed)
        Memory.objects.filter(id__in=doomed).delete()
        self.subject.stored_answers.update(sealed=b"")

    def ask(self, kind: Question.Kind, **about: Any) -> Question:
        """Raise a question for the user, unless the same one is open already."""
        question, is_new = Question.objects.get_or_create(
            subject=self.subject,
            kind=kind,
            closed_at=None,
            **about,
            defaults={"created_at": self.now},
        )
        if is_new:
            self.subject.has_unasked_questions = True
            self.announce(outbox.QUESTION_RAISED, question_id=str(question.id))
        return question

    def announce(self, topic: str, **details: Any) -> None:
        project = self.subject.project
        outbox.announce(topic, project.id, self.subject.id, followed=project.is_followed, **details)

    def finish(self) -> None:
        if self._log:
            Change.objects.bulk_create([change for change, _ in self._log])
            ChangePayload.objects.bulk_create(
                self.ring.seal(
                    ChangePayload(subject=self.subject, memory_id=change.memory_id, change=change),
                    content,
                )
                for change, content in self._log
                if change.memory_id not in self._discarded
            )
            self.announce(outbox.MEMORY_CHANGED, edit_id=str(self.id))
        columns = self._subject_columns()
        self.subject.save(update_fields=[c for c in columns if columns[c] != self._found[c]])
        self.ring.commit()
        if self.subject.version != self._found["version"]:
            self.read_ahead()
        if purposes := self._unneeded_keys:
            # Only after the commit, or a rollback would leave rows that nothing opens. The outbox
            # does it again in case this process dies first.
            self.announce(outbox.KEYS_UNNEEDED, purposes=purposes)
            transaction.on_commit(partial(destroy_keys, self.subject.id, purposes))

    def _subject_columns(self) -> dict[str, Any]:
        names = (field.attname for field in Subject._meta.concrete_fields)
        return {name: getattr(self.subject, name) for name in names}

    def _close_moot_matters(self, memory: Memory) -> None:
        gone = memory.hidden_at or memory.status not in LIVE
        moot = Q(new=memory) if gone or memory.hold != Hold.CONFLICT else Q(pk=None)
        if gone or memory.status != Status.ACTIVE:
            moot |= Q(old=memory)
        conflicts = Conflict.objects.open().filter(moot)
        asked = Q(conflict__in=conflicts)
        if gone or memory.hold != Hold.CONFIRMATION:
            asked |= Q(memory=memory)
        self.subject.questions.filter(asked, closed_at=None).update(closed_at=self.now)
        conflicts.update(closed_at=self.now, resolution="moot")
        if gone:
            memory.proposals.open().update(closed_at=self.now)

    def _record(
        self,
        memory: Memory,
        action: Change.Action,
        reasons: Sequence[str],
        related: Memory | None,
        old: dict[str, Any] | None,
    ) -> None:
        change = Change(
            project_id=self.subject.project_id,
            subject_id=self.subject.id,
            memory_id=memory.id,
            related_id=related.id if related else None,
            edit_id=self.id,
            action=action,
            field=memory.field,
            source=memory.source,
            old_status=old["status"] if old else "",
            new_status="" if action == Change.Action.DELETED else memory.status,
            confidence=memory.confidence,
            memory_version=memory.version,
            actor_kind=self.actor.kind,
            actor_id=self.actor.id,
            rule_id=memory.rule_id,
            policy_version=self.subject.project.policy_version,
            reasons=[str(reason) for reason in reasons],
            at=self.now,
        )
        change.sign()
        self._log.append((change, {"old": old, "new": memory.state()}))


def _locked(**lookup: Any) -> Subject | None:
    subjects = Subject.objects.in_use().select_related("project").filter(**lookup)
    return subjects.select_for_update(of=["self"], no_key=True).first()


@contextmanager
def editing(subject_id: UUID, actor: Actor, ring: Keyring | None = None) -> Iterator[Edit]:
    """Raises Gone if the subject has been erased. Edits of one subject must not nest."""
    with transaction.atomic():
        subject = _locked(id=subject_id)
        if subject is None:
            raise Gone
        edit = Edit(subject, actor, ring or Keyring())
        yield edit
        edit.finish()


@contextmanager
def editing_user(project: Project, user_id: str, actor: Actor) -> Iterator[Edit]:
    """Like `editing`, for a caller's user id. The first write creates the subject."""
    lookup, ring = subject_lookup(project.id, user_id), Keyring()
    with transaction.atomic():
        while (subject := _locked(lookup=lookup)) is None:
            # Of two first writes, one loses here and then locks the winner's row.
            with suppress(IntegrityError), transaction.atomic():
                subject, fresh_ring = Subject(project=project, lookup=lookup), Keyring()
                fresh_ring.new_key(subject.id, subject.key_purpose)
                fresh_ring.seal(subject, {"user_id": user_id}).save(force_insert=True)
                ring = fresh_ring
                break
        assert subject is not None
        edit = Edit(subject, actor, ring)
        yield edit
        edit.finish()


def destroy_unneeded_keys(message: OutboxMessage) -> None:
    assert message.subject_id is not None
    destroy_keys(message.subject_id, message.details["purposes"])
