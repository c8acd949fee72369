"""add, update and feedback."""

from collections.abc import Sequence
from datetime import UTC, datetime, time
from itertools import groupby
from typing import Any
from uuid import uuid4

from django.db import transaction
from django.utils import timezone
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from memsteward.integrations.mem0 import shapes
from memsteward.integrations.mem0.base import INCIDENTAL, OWNERS, Mem0View, Scope, refuse_options
from profiles import decisions
from profiles.api.base import validated
from profiles.api.fields import BoundedList, Metadata, Moment, user_id_field
from profiles.api.intakes import MAX_MESSAGES, MessageSerializer
from profiles.api.memories import settable
from profiles.edits import Actor, editing, editing_user
from profiles.errors import Refusal
from profiles.intake.messages import Message, accept_messages
from profiles.intake.processing import process_now
from profiles.judging import embeddings_of
from profiles.models import Feedback, Intake, Memory, Project, Recall
from profiles.presenting import Json
from profiles.recall import log
from profiles.recall.feedback import give_feedback
from profiles.statements import Statement, candidates_of, keep, refuse_secrets
from profiles.text.pasted import strip_recalled
from profiles.vocabulary import MAX_MEMORY_LENGTH, Source

STATUSES = {"queued": "PENDING", "done": "SUCCEEDED", "failed": "FAILED"}
SOURCES = {"user": Source.STATED, "assistant": Source.AGENT}
SIGNALS = {
    "POSITIVE": Feedback.Signal.HELPFUL,
    "NEGATIVE": Feedback.Signal.UNHELPFUL,
    "VERY_NEGATIVE": Feedback.Signal.CORRECTED,
}


class Timestamp(Moment):
    """Unix seconds, or ISO 8601."""

    def to_internal_value(self, value: Any) -> datetime:
        if type(value) in (int, float):
            if not 0 <= value < 7e9:
                raise s.ValidationError("A Unix time is in seconds.")
            value = datetime.fromtimestamp(value, UTC)
        return super().to_internal_value(value)


class LastDay(s.DateField):
    def to_internal_value(self, value: Any) -> datetime:
        return datetime.combine(super().to_internal_value(value), time(23, 59, 59), UTC)


def optional_id(max_length: int) -> s.CharField:
    return s.CharField(max_length=max_length, trim_whitespace=False, allow_blank=True, default="")


class AddSerializer(s.Serializer[Any]):
    user_id = user_id_field(
        error_messages={"required": "It is required: Memsteward keeps memories by user."}
    )
    agent_id = optional_id(shapes.MAX_AGENT_LENGTH)
    app_id = optional_id(255)
    run_id = optional_id(255)
    messages = s.ListSerializer[Any](
        child=MessageSerializer(), min_length=1, max_length=MAX_MESSAGES
    )
    metadata = Metadata(default=dict)
    infer = s.BooleanField(default=True)
    async_mode = s.BooleanField(default=False)
    timestamp = Timestamp(default=None)
    expiration_date = LastDay(default=None)
    deduced_memories = BoundedList(child=s.CharField(), max_length=MAX_MESSAGES, default=list)


class UpdateSerializer(s.Serializer[Any]):
    text = s.CharField(max_length=MAX_MEMORY_LENGTH, required=False)
    metadata = Metadata(required=False)
    expiration_date = LastDay(required=False, allow_null=True)

    def validate(self, given: Json) -> Json:
        if not given.keys() - {"memory_id"}:
            raise s.ValidationError({"text": "Give `text`, `metadata` or `expiration_date`."})
        return given


class RatingSerializer(s.Serializer[Any]):
    memory_id = s.CharField()
    feedback = s.ChoiceField(list(SIGNALS))
    feedback_reason = s.CharField(allow_null=True, allow_blank=True, default=None)


def with_owners(options: Json) -> Json:
    """`add` takes its ids at the top level or inside `filters`."""
    inner = options.pop("filters", {})
    if not isinstance(inner, dict) or inner.keys() - {*OWNERS}:
        raise s.ValidationError({"filters": [f"In `add` it holds only: {', '.join(OWNERS)}."]})
    for name, value in inner.items():
        if value is not None and options.setdefault(name, value) != value:
            raise s.ValidationError({name: ["It is given twice, with different values."]})
    return options


def add(view: Mem0View) -> Json:
    options = with_owners(view.options_given)
    refuse_options([name for name, value in options.items() if value], ("includes", "excludes"))
    given = validated(AddSerializer, options)
    refuse_secrets(given["metadata"])
    given["metadata"] = shapes.untagged(given["metadata"]) | shapes.tags_for(given)
    if given["infer"] and not given["deduced_memories"]:
        intake = extract(view.project, given)
    else:
        intake = keep_as_written(view.project, given, view.actor)
    view.answers_about = intake.subject_id
    answer = shapes.added(view.project, intake.outcomes)
    if ignored := options.keys() - given.keys() - INCIDENTAL:
        answer["ignored"] = sorted(ignored)
    status = STATUSES[intake.status]
    return {"message": summary(status, answer), "status": status, "event_id": intake.id} | answer


def summary(status: str, answer: Json) -> str:
    if status != "SUCCEEDED":
        return "The messages are saved but not yet read; the event says when they have been."
    held = sum(result["event"] == "HELD" for result in answer["results"])
    stored, dropped = len(answer["results"]) - held, len(answer["not_stored"])
    return f"{stored} stored, {held} held for a decision, {dropped} not stored."


def extract(project: Project, given: Json) -> Intake:
    extras = {"metadata": given["metadata"], "until": given["expiration_date"]}
    messages = [
        Message(m["role"], m["content"] or "", m.get("id"), given["timestamp"], **extras)
        for m in given["messages"]
    ]
    intake = accept_messages(
        project,
        given["user_id"],
        messages,
        session_id=given["run_id"] or None,
        agent=given["agent_id"],
        caller_waits=not given["async_mode"],
    )
    return intake if given["async_mode"] else process_now(intake)


def statements_in(given: Json) -> list[Statement]:
    # An agent's own conclusions also come as a user's message, but are not the user's word.
    said = [(Source.AGENT, text) for text in given["deduced_memories"]] or [
        (SOURCES[m["role"]], m["content"] or "") for m in given["messages"] if m["role"] in SOURCES
    ]
    state = {"metadata": given["metadata"], "expires_at": given["expiration_date"]}
    statements = [
        Statement(
            text=text,
            value=text,
            source=source,
            at=given["timestamp"],
            session_id=given["run_id"] or None,
            agent=given["agent_id"],
            given=settable({name: value for name, value in state.items() if value}),
        )
        for source, words in said
        if (text := strip_recalled(words).strip())
    ]
    if any(len(statement.text) > MAX_MEMORY_LENGTH for statement in statements):
        message = f"With `infer` off each is one memory, of at most {MAX_MEMORY_LENGTH} characters."
        raise s.ValidationError({"messages": [message]})
    return statements


def keep_as_written(project: Project, given: Json, actor: Actor) -> Intake:
    """Raises the gate's Refusal if nothing could be kept. The intake is there for `event_id`."""
    statements, outcomes, refusals = statements_in(given), [], []
    candidates = candidates_of(statements, project.policy)
    embeddings = embeddings_of(candidate.text for candidate in candidates)
    with editing_user(project, given["user_id"], actor) as edit:
        for statement, candidate in zip(statements, candidates, strict=True):
            try:
                outcomes.append(keep(edit, statement, candidate, embeddings).outcome())
            except Refusal as refusal:
                refusals.append(refusal)
                outcomes.append({"decision": "dropped", "reasons": [refusal.code]})
        if refusals and len(refusals) == len(statements):
            raise refusals[0]
        return Intake.objects.create(
            project=project,
            subject=edit.subject,
            agent=given["agent_id"],
            status=Intake.Status.DONE,
            outcomes=outcomes,
            received_at=edit.now,
            finished_at=edit.now,
        )


@transaction.atomic
def update(wanted: Sequence[tuple[Memory, Json]], actor: Actor) -> None:
    """All of them or none. Subjects are locked in one order, so that batches cannot deadlock."""
    by_subject = sorted(wanted, key=lambda pair: pair[0].subject_id)
    for subject_id, theirs in groupby(by_subject, key=lambda pair: pair[0].subject_id):
        with editing(subject_id, actor) as edit:
            for stored, given in theirs:
                memory, state = edit.memory(stored.id), {}
                if "metadata" in given:
                    tags = {k: v for k, v in memory.metadata.items() if k.startswith(shapes.TAG)}
                    state["metadata"] = shapes.untagged(given["metadata"]) | tags
                if "expiration_date" in given:
                    state["expires_at"] = given["expiration_date"]
                text = given.get("text")
                reworded = decisions.rewording(edit, memory, text=text) if text else {}
                decisions.correct(edit, memory, reworded | settable(state))


class Add(Mem0View):
    scopes = {"POST": Scope.WRITE}

    def post(self, request: Request) -> Response:
        return Response(add(self))


class GiveFeedback(Mem0View):
    scopes = {"POST": Scope.WRITE}

    def post(self, request: Request) -> Response:
        """The reason is free text about a user, and nothing here would read it: it is not kept."""
        given = self.body(RatingSerializer)
        memory = self.memory(given.pop("memory_id"))
        self.answers_about = memory.subject_id
        feedback = give_feedback(
            self.project,
            recall_of(memory).id,
            SIGNALS[given["feedback"]],
            memory_id=memory.id,
            actor=self.actor,
        )
        return Response({"id": str(feedback.id)} | given)


def recall_of(memory: Memory) -> Recall:
    """Our feedback is about a recall: the last that returned the memory, or else a bare one."""
    log.flush()
    recalls = Recall.objects.filter(subject=memory.subject_id, returned_ids__contains=[memory.id])
    return recalls.order_by("-at").first() or Recall.objects.create(
        id=uuid4(),
        project_id=memory.project_id,
        subject_id=memory.subject_id,
        language=memory.language,
        returned_ids=[memory.id],
        returned_fields=[memory.field],
        scores=[0],
        at=timezone.now(),
    )
