from typing import Any

from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from profiles.api.base import ApiView
from profiles.api.fields import user_id_field
from profiles.api.intakes import OutcomeSerializer
from profiles.merging import merge_users
from profiles.models import ApiKey


class MergeSerializer(s.Serializer[Any]):
    user_id = user_id_field(help_text="The guest.")
    into = user_id_field(help_text="The account.")


class UserMerge(ApiView):
    scopes = {"POST": ApiKey.Scope.WRITE}

    @extend_schema(
        operation_id="merge_users",
        tags=["users"],
        request=MergeSerializer,
        responses=inline_serializer("Merged", {"outcomes": OutcomeSerializer(many=True)}),
    )
    def post(self, request: Request) -> Response:
        """Fold a guest's profile into an account's. Erasing either id then erases both."""
        given = self.body(MergeSerializer)
        decisions = merge_users(self.project, given["user_id"], given["into"], actor=self.actor)
        return Response({"outcomes": [decision.outcome() for decision in decisions]})
