from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from privacy.api.erasures import ErasureSerializer
from privacy.erasure.requests import change_consents
from profiles.api.base import ApiView
from profiles.api.fields import BoundedList, UserQuerySerializer
from profiles.models import ApiKey


def categories(**options: Any) -> s.ListField:
    return BoundedList(child=s.CharField(max_length=40), max_length=100, **options)


class ConsentChangeSerializer(UserQuerySerializer):
    grant = categories(default=list)
    withdraw = categories(default=list, help_text="Each of these categories is erased.")


class ConsentsSerializer(s.Serializer[Any]):
    granted = categories()
    available = categories(help_text="Every category that needs consent.")
    erasures = ErasureSerializer(many=True, help_text="Those that this call started.")


@extend_schema(tags=["privacy"])
class Consents(ApiView):
    scopes = {"GET": ApiKey.Scope.READ, "POST": ApiKey.Scope.PRIVACY}

    @extend_schema(
        operation_id="get_consents", parameters=[UserQuerySerializer], responses=ConsentsSerializer
    )
    def get(self, request: Request) -> Response:
        return self.answer(self.query(UserQuerySerializer)["user_id"], [])

    @extend_schema(
        operation_id="change_consents",
        request=ConsentChangeSerializer,
        responses=ConsentsSerializer,
    )
    def post(self, request: Request) -> Response:
        """A grant frees what was waiting for it. A withdrawal erases the category."""
        given = self.body(ConsentChangeSerializer)
        erasures = change_consents(self.project, **given, actor=self.actor)
        return self.answer(given["user_id"], erasures)

    def answer(self, user_id: str, erasures: list[Any]) -> Response:
        subject = self.subject(user_id)
        self.answers_about = subject.id if subject else None
        consents = {
            "granted": subject.consents if subject else [],
            "available": list(self.project.policy.categories),
            "erasures": erasures,
        }
        return Response(ConsentsSerializer(consents).data)
