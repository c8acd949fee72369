from typing import Any
from uuid import UUID

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from profiles import decisions
from profiles.api.base import ApiView
from profiles.api.fields import (
    BoundedList,
    Choice,
    Metadata,
    Moment,
    Probability,
    UserQuerySerializer,
    Value,
    optional_text,
    user_id_field,
)
from profiles.api.schema import CURSOR, page_of
from profiles.api.shapes import ChangeSerializer, MemorySerializer
from profiles.edits import editing
from profiles.errors import Gone
from profiles.forgetting import delete_memories
from profiles.models import ApiKey, Change, Memory
from profiles.presenting import changes_json, decided_json, memories_json
from profiles.previews import write_previewed
from profiles.statements import Statement, write_statement
from profiles.vocabulary import MAX_MEMORY_LENGTH, Lifetime, Polarity, Source, Status

Scope = ApiKey.Scope


class MemoryQuerySerializer(UserQuerySerializer):
    status = s.CharField(default=Status.ACTIVE.value, help_text="Comma-separated.")
    field = s.CharField(required=False)

    def validate_status(self, given: str) -> list[str]:
        statuses = [status.strip().lower() for status in given.split(",")]
        if not set(statuses) <= set(Status.values):
            raise s.ValidationError(f"Each must be one of: {', '.join(Status.values)}.")
        return statuses


class MemoryPartsSerializer(s.Serializer[Any]):
    text = s.CharField(max_length=MAX_MEMORY_LENGTH, required=False)
    value = Value(required=False)
    field = s.CharField(max_length=60, required=False)
    polarity = Choice(Polarity.values, required=False)
    scene = optional_text(100)
    visible_to = BoundedList(child=s.CharField(max_length=100), max_length=50, required=False)
    metadata = Metadata(required=False)
    expires_at = Moment(required=False, allow_null=True)


class NewMemorySerializer(MemoryPartsSerializer):
    user_id = user_id_field()
    source = Choice(Source.values, default=Source.STATED.value)  # type: ignore[assignment]
    confidence = Probability(default=1.0)
    at = Moment(required=False, allow_null=True, help_text="When it was said; by default, now.")
    session_id = optional_text(255)
    agent = optional_text(100)
    version = s.IntegerField(
        required=False, help_text="The field's version in the profile (0 if empty); 409 if stale."
    )

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        for needs, needed in (("value", "field"), ("version", "field")):
            if needs in given and needed not in given:
                raise s.ValidationError({needed: f"It is needed with `{needs}`."})
        if "text" not in given and "value" not in given:
            raise s.ValidationError({"text": "Give `text`, or `field` and `value`."})
        return given


class MemoryPatchSerializer(MemoryPartsSerializer):
    version = s.IntegerField(help_text="The version last read; 409 if it is stale.")


def settable(given: dict[str, Any]) -> dict[str, Any]:
    """The parts of a body that become a memory's state as they are."""
    state: dict[str, Any] = {key: given[key] for key in ("visible_to", "metadata") if key in given}
    if "scene" in given:
        state["scene"] = given["scene"] or ""
    if "expires_at" in given:
        lifetime = Lifetime.TEMPORARY if given["expires_at"] else Lifetime.LASTING
        state |= {"valid_until": given["expires_at"], "lifetime": lifetime}
    return state


@extend_schema(tags=["memories"])
class MemoryList(ApiView):
    scopes = {"GET": Scope.READ, "POST": Scope.WRITE}

    @extend_schema(
        operation_id="list_memories",
        parameters=[MemoryQuerySerializer, CURSOR],
        responses=page_of(MemorySerializer),
    )
    def get(self, request: Request) -> Response:
        """A user's memories, oldest first. Session state is not among them."""
        given = self.query(MemoryQuerySerializer)
        memories = Memory.objects.of_user(self.project, given["user_id"]).in_status(given["status"])
        if "field" in given:
            # A field that has left the schema still has its memories.
            field = self.project.policy.field_named(given["field"]) or given["field"]
            memories = memories.filter(field=field)
        return self.page(memories, lambda rows: memories_json(rows, self.project.policy))

    @extend_schema(
        operation_id="add_memory", request=NewMemorySerializer, responses={201: MemorySerializer}
    )
    def post(self, request: Request) -> Response:
        """`text` is kept as written; `field` and `value` consolidate like any candidate."""
        given = self.body(NewMemorySerializer)
        statement = Statement(
            text=given.get("text", ""),
            field=given.get("field", ""),
            value=given.get("value") or given["text"],
            polarity=Polarity(given.get("polarity", Polarity.POSITIVE)),
            source=Source(given["source"]),
            confidence=given["confidence"],
            at=given.get("at"),
            session_id=given.get("session_id"),
            agent=given.get("agent") or "",
            given=settable({key: value for key, value in given.items() if value}),
        )
        decision = write_statement(
            self.project,
            given["user_id"],
            statement,
            actor=self.actor,
            field_version=given.get("version"),
        )
        self.answers_about = decision.claim.subject_id
        return Response(decided_json(decision, self.project.policy), status=201)


class OneMemory(ApiView):
    def memory(self, memory_id: UUID) -> Memory:
        write_previewed(self.project.id, [memory_id])
        return get_object_or_404(Memory.objects.visible(), project=self.project, id=memory_id)


@extend_schema(tags=["memories"])
class MemoryDetail(OneMemory):
    scopes = {"GET": Scope.READ, "PATCH": Scope.WRITE, "DELETE": Scope.WRITE}

    @extend_schema(operation_id="get_memory", responses=MemorySerializer)
    def get(self, request: Request, memory_id: UUID) -> Response:
        found = memories_json([self.memory(memory_id)], self.project.policy)
        if not found:
            raise Gone
        return Response(found[0])

    @extend_schema(
        operation_id="correct_memory", request=MemoryPatchSerializer, responses=MemorySerializer
    )
    def patch(self, request: Request, memory_id: UUID) -> Response:
        """The new words are screened like any candidate. A memory's user never changes."""
        subject_id = self.memory(memory_id).subject_id
        given = self.body(MemoryPatchSerializer)
        words = {key: given[key] for key in ("text", "value", "field", "polarity") if key in given}
        if not words and not settable(given):
            raise s.ValidationError({"text": "Give `text`, `value` or something else to change."})
        with editing(subject_id, self.actor) as edit:
            memory = edit.memory(memory_id, given["version"])
            reworded = decisions.rewording(edit, memory, **words) if words else {}
            decisions.correct(edit, memory, reworded | settable(given))
        return self.get(request, memory_id)

    @extend_schema(operation_id="delete_memory", responses={204: None})
    def delete(self, request: Request, memory_id: UUID) -> Response:
        """Use stops at once, and an erasure follows."""
        delete_memories(self.memory(memory_id).subject_id, [memory_id], actor=self.actor)
        return Response(status=204)


class MemoryHistory(OneMemory):
    scopes = {"GET": Scope.READ}

    @extend_schema(
        operation_id="list_memory_history",
        tags=["memories"],
        parameters=[CURSOR],
        responses=page_of(ChangeSerializer),
    )
    def get(self, request: Request, memory_id: UUID) -> Response:
        changes = Change.objects.filter(memory_id=self.memory(memory_id).id)
        return self.page(changes, changes_json, by="id")
