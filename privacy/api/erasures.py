from typing import Any
from uuid import UUID

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from privacy.erasure.requests import Channel, Kind, Scope, request_erasure
from privacy.models import Erasure
from profiles.api.base import ApiView
from profiles.api.fields import BoundedList, Choice, user_id_field
from profiles.api.schema import CURSOR, page_of
from profiles.models import ApiKey
from profiles.models.subjects import subject_lookup

# The input that says which part, for each scope but the whole.
TARGETS = {
    "memory": "memory_ids",
    "field": "field",
    "category": "category",
    "session": "session_id",
}
WHOLE = ("subject", "everything")


class NewErasureSerializer(s.Serializer[Any]):
    user_id = user_id_field()
    scope = Choice([*WHOLE, *TARGETS], default="subject", allow_null=True)
    memory_ids = BoundedList(child=s.UUIDField(), min_length=1, max_length=10_000, required=False)
    field = s.CharField(max_length=60, required=False)
    category = s.CharField(max_length=40, required=False)
    session_id = s.CharField(max_length=255, required=False)

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        """Strict, because a misspelt or stray input would otherwise erase everything."""
        for name in self.initial_data.keys() - self.fields.keys():
            raise s.ValidationError({name: "This call has no such input."})
        for scope, name in TARGETS.items():
            if (name in given) != (given["scope"] == scope):
                raise s.ValidationError({name: f'Give it with "scope": "{scope}", and only then.'})
        return given


class ErasureQuerySerializer(s.Serializer[Any]):
    user_id = user_id_field(required=False)
    status = Choice(Erasure.Status.values, required=False)


class ErasureSerializer(s.Serializer[Erasure]):
    id = s.UUIDField()
    status = s.ChoiceField(Erasure.Status.values)
    matched = s.BooleanField(help_text="False if the user, memories or session are unknown.")
    scope = s.ChoiceField(Kind.values)
    target = s.CharField(help_text="The field or category, for those scopes.")
    channel = s.ChoiceField(Channel.values)
    step = s.CharField(help_text="The step it has reached; empty when complete.")
    requested_at = s.DateTimeField()
    due_at = s.DateTimeField()
    completed_at = s.DateTimeField(allow_null=True)
    receipt = s.CharField(
        allow_null=True, help_text="A compact JWS; its key is at /.well-known/jwks.json."
    )
    receipt_url = s.URLField(help_text="A public page, which names nobody.")
    recipients = inline_serializer(
        "ErasureRecipient",
        {"label": s.CharField(), "acknowledged_at": s.DateTimeField(allow_null=True)},
        many=True,
    )

    def to_representation(self, instance: Erasure) -> dict[str, Any]:
        return super().to_representation(instance) | {"receipt": instance.receipt or None}


@extend_schema(tags=["privacy"])
class ErasureList(ApiView):
    scopes = {"GET": ApiKey.Scope.PRIVACY, "POST": ApiKey.Scope.PRIVACY}

    @extend_schema(
        operation_id="list_erasures",
        parameters=[ErasureQuerySerializer, CURSOR],
        responses=page_of(ErasureSerializer),
    )
    def get(self, request: Request) -> Response:
        """Oldest first, including those that a DELETE, a chat or the user's page started."""
        given = self.query(ErasureQuerySerializer)
        erasures = self.project.erasures.prefetch_related("recipients")
        if "user_id" in given:
            erasures = erasures.filter(lookup=subject_lookup(self.project.id, given["user_id"]))
        if "status" in given:
            erasures = erasures.filter(status=given["status"])
        return self.page(
            erasures, lambda rows: [ErasureSerializer(row).data for row in rows], by="requested_at"
        )

    @extend_schema(
        operation_id="erase", request=NewErasureSerializer, responses={202: ErasureSerializer}
    )
    def post(self, request: Request) -> Response:
        """Use stops before this answers. It covers every id merged with the user's."""
        given = self.body(NewErasureSerializer)
        kind = Kind(given["scope"]) if given["scope"] in TARGETS else Kind.SUBJECT
        name = given.get("field") or given.get("category") or given.get("session_id", "")
        scope = Scope(kind, name, given.get("memory_ids", ()))
        erasure = request_erasure(
            self.project, given["user_id"], scope, actor=self.actor, channel=Channel.API
        )
        return Response(ErasureSerializer(erasure).data, status=202)


class ErasureDetail(ApiView):
    scopes = {"GET": ApiKey.Scope.PRIVACY}

    @extend_schema(operation_id="get_erasure", tags=["privacy"], responses=ErasureSerializer)
    def get(self, request: Request, erasure_id: UUID) -> Response:
        erasure = get_object_or_404(self.project.erasures, id=erasure_id)
        return Response(ErasureSerializer(erasure).data)
