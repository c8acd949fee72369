"""Erasures that start below this app: a deleted memory, or a request in chat."""

from uuid import UUID

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from privacy.erasure import requests, scopes
from privacy.erasure.requests import Channel
from privacy.erasure.scopes import Kind, Scope
from privacy.models import Erasure
from profiles import forgetting
from profiles.edits import USER, Actor
from profiles.errors import NotAllowed
from profiles.models import Change, OutboxMessage, Question, Subject

CHANNELS = {"user": Channel.PORTAL, "staff": Channel.CONSOLE}


def memories_deleted(message: OutboxMessage) -> None:
    subject = Subject.objects.in_use().filter(id=message.subject_id or UUID(int=0)).first()
    if subject is None:
        return
    actor = Actor(Change.ActorKind(message.details["actor_kind"]), message.details["actor_id"])
    erasure = requests.draft(
        message.project,
        subject,
        Scope(Kind.MEMORY, ids=message.details["memory_ids"]),
        actor=actor,
        channel=CHANNELS.get(actor.kind, Channel.API),
        requested_at=message.created_at,
        cutoff=message.created_at,
    )
    requests.start(erasure, keep_cutoff=True)


def deletion_asked(message: OutboxMessage) -> None:
    if erasure := _erasure_for(message):
        requests.dispatch(erasure)


def deletion_confirmed(message: OutboxMessage) -> None:
    if (erasure := _erasure_for(message)) and erasure.status == Erasure.Status.UNCONFIRMED:
        confirm(erasure, Erasure.Identity.HOST)


def deletion_withdrawn(message: OutboxMessage) -> None:
    if (erasure := _erasure_for(message)) and erasure.status == Erasure.Status.UNCONFIRMED:
        # Their answer has brought the memories back already.
        withdraw(erasure, USER, unhide=False)


def _erasure_for(message: OutboxMessage) -> Erasure | None:
    """Made by whichever message about the question comes first."""
    asked = Question.objects.filter(id=message.details["question_id"], subject__erased_at=None)
    if (question := asked.first()) is None:
        return None
    known = Erasure.objects.filter(question_id=question.id)
    if not known.exists():
        whole = question.kind == Question.Kind.ERASE
        erasure = requests.draft(
            message.project,
            question.subject,
            Scope(Kind.SUBJECT if whole else Kind.MEMORY, ids=question.hidden_ids),
            actor=USER,
            channel=Channel.CHAT,
            status=Erasure.Status.UNCONFIRMED,
            identity=Erasure.Identity.UNCHECKED,
            question_id=question.id,
            memory_ids=question.hidden_ids,
            turn_ids=[question.turn_id] if question.turn_id else [],
            requested_at=question.created_at,
            cutoff=question.created_at,
        )
        Erasure.objects.bulk_create([erasure], ignore_conflicts=True)
    return known.get()


@transaction.atomic
def confirm(erasure: Erasure, identity: str, officer: Actor | None = None) -> None:
    with scopes.editing_all(erasure.subject_ids, erasure.actor):
        _settle(erasure, "yes")
    erasure.identity = identity
    if officer:
        erasure.actor_kind, erasure.actor_id = officer.kind, officer.id
    if erasure.is_whole:
        erasure.memory_ids = []
    # With a new cut-off: the talk of whether to erase it may have repeated the fact.
    requests.start(erasure)


def withdraw(erasure: Erasure, actor: Actor, *, unhide: bool = True) -> None:
    """The user did not mean it: what was hidden comes back, unless it is to be erased anyway."""
    with scopes.editing_all(erasure.subject_ids, actor) as edits:
        _settle(erasure, "no")
        erasure.status, erasure.completed_at = Erasure.Status.WITHDRAWN, timezone.now()
        erasure.save()
        others = Erasure.objects.open().filter(memory_ids__overlap=erasure.memory_ids)
        claimed = {memory_id for other in others for memory_id in other.memory_ids}
        for edit in edits if unhide else ():
            forgetting.unhide(edit, list({*erasure.memory_ids} - claimed))
        requests.dispatch(erasure)


def _settle(erasure: Erasure, answer: str) -> None:
    """Under the subject's lock, so that an officer and the user cannot both decide."""
    erasure.refresh_from_db()
    question = Question.objects.filter(id=erasure.question_id or UUID(int=0))
    contradicted = question.exclude(answer__in=["", answer]).exists()
    if erasure.status != Erasure.Status.UNCONFIRMED or contradicted:
        raise NotAllowed(_("This request has already been settled."))
    question.filter(closed_at=None).update(answer=answer, closed_at=timezone.now())
