from typing import Any
from uuid import UUID

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from profiles.api.base import ApiView
from profiles.api.fields import BoundedList, Choice, Moment, optional_text, user_id_field
from profiles.gate.terms import Verdict
from profiles.intake import queue
from profiles.intake.events import named_outcomes
from profiles.intake.messages import Message, accept_messages
from profiles.intake.processing import process_now
from profiles.models import ApiKey, Intake

MAX_MESSAGE_LENGTH = 100_000
MAX_MESSAGES = 200
ROLES = ["user", "assistant", "system", "developer", "tool", "function"]


@extend_schema_field(
    {"oneOf": [{"type": "string"}, {"type": "array", "items": {"type": "object"}}]}
)
class Content(s.CharField):
    """A string, or OpenAI-style parts of which the text is read."""

    def __init__(self) -> None:
        super().__init__(max_length=MAX_MESSAGE_LENGTH, allow_blank=True, allow_null=True)

    def to_internal_value(self, data: Any) -> str:
        if isinstance(data, list):
            if not all(isinstance(part, dict) for part in data):
                raise s.ValidationError("Each part must be an object.")
            texts = [part["text"] for part in data if isinstance(part.get("text"), str)]
            data = "\n".join(texts)
        return super().to_internal_value(data)


class MessageSerializer(s.Serializer[Any]):
    role = Choice(ROLES, help_text="Only the user's and the assistant's turns are kept.")
    content = Content()
    id = optional_text(255)
    at = Moment(required=False, allow_null=True)


class ArrivalSerializer(s.Serializer[Any]):
    user_id = user_id_field()
    session_id = optional_text(255)
    scene = optional_text(100)
    wait = s.BooleanField(default=False, help_text="Process it now, and answer with the outcomes.")


class MessagesSerializer(ArrivalSerializer):
    messages = BoundedList(child=MessageSerializer(), min_length=1, max_length=MAX_MESSAGES)
    agent = optional_text(100)


class OutcomeSerializer(s.Serializer[Any]):
    decision = s.ChoiceField(Verdict.values)
    reasons = s.ListField(child=s.CharField())
    field = s.CharField(required=False)
    key = s.CharField(required=False, help_text="The event's key that no field takes.")
    source = s.CharField(required=False)  # type: ignore[assignment]
    confidence = s.FloatField(required=False)
    rule_id = s.CharField(required=False, allow_null=True)
    memory_id = s.UUIDField(required=False, allow_null=True)
    turn_id = s.UUIDField(required=False)
    span = s.ListField(child=s.IntegerField(), required=False, allow_null=True)


class IntakeSerializer(s.Serializer[Any]):
    id = s.UUIDField()
    status = s.ChoiceField(Intake.Status.values)
    outcomes = OutcomeSerializer(many=True)
    error = s.CharField(allow_null=True, help_text="Why the last attempt failed.")
    attempts = s.IntegerField()


def intake_json(intake: Intake) -> dict[str, Any]:
    return {
        "id": intake.id,
        "status": intake.status,
        "outcomes": named_outcomes(intake),
        "error": intake.error or None,
        "attempts": intake.attempts,
    }


def accepted(intake: Intake, *, wait: bool) -> Response:
    if wait:
        intake = process_now(intake)
    finished = wait and intake.status != Intake.Status.QUEUED
    return Response(intake_json(intake), status=200 if finished else 202)


def as_messages(validated: list[dict[str, Any]]) -> list[Message]:
    return [Message(m["role"], m["content"] or "", m.get("id"), m.get("at")) for m in validated]


class Messages(ApiView):
    scopes = {"POST": ApiKey.Scope.WRITE}

    @extend_schema(
        operation_id="send_messages",
        tags=["intake"],
        request=MessagesSerializer,
        responses={200: IntakeSerializer, 202: IntakeSerializer},
    )
    def post(self, request: Request) -> Response:
        """Take chat turns. They are durable once this answers, and a resent turn counts once."""
        given = self.body(MessagesSerializer)
        intake = accept_messages(
            self.project,
            given["user_id"],
            as_messages(given["messages"]),
            session_id=given.get("session_id"),
            scene=given.get("scene") or "",
            agent=given.get("agent") or "",
            caller_waits=given["wait"],
        )
        return accepted(intake, wait=given["wait"])


class IntakeDetail(ApiView):
    scopes = {"GET": ApiKey.Scope.WRITE}

    @extend_schema(operation_id="get_intake", tags=["intake"], responses=IntakeSerializer)
    def get(self, request: Request, intake_id: UUID) -> Response:
        return Response(intake_json(get_object_or_404(self.project.intakes, id=intake_id)))


class IntakeRetry(ApiView):
    scopes = {"POST": ApiKey.Scope.WRITE}

    @extend_schema(
        operation_id="retry_intake",
        tags=["intake"],
        request=None,
        responses={202: IntakeSerializer},
    )
    def post(self, request: Request, intake_id: UUID) -> Response:
        """Queue a failed intake again."""
        intake = get_object_or_404(self.project.intakes, id=intake_id)
        queue.retry(intake)
        intake.refresh_from_db()
        self.answers_about = intake.subject_id
        return accepted(intake, wait=False)
