from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from profiles.api.base import ApiView
from profiles.api.fields import Choice
from profiles.models import ApiKey, Feedback
from profiles.recall.feedback import give_feedback


class FeedbackSerializer(s.Serializer[Any]):
    recall_id = s.UUIDField()
    signal = Choice(Feedback.Signal.values)
    memory_id = s.UUIDField(
        required=False, allow_null=True, help_text="Without it, the signal is about the reply."
    )
    at = s.DateTimeField(read_only=True)


class FeedbackView(ApiView):
    scopes = {"POST": ApiKey.Scope.WRITE}

    @extend_schema(
        operation_id="give_feedback",
        tags=["recall"],
        request=FeedbackSerializer,
        responses={201: FeedbackSerializer},
    )
    def post(self, request: Request) -> Response:
        """Say how a reply went. A negative signal on a memory lowers that memory at once."""
        feedback = give_feedback(self.project, **self.body(FeedbackSerializer), actor=self.actor)
        return Response(FeedbackSerializer(feedback).data, status=201)
