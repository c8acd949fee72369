from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from profiles.api.base import ApiView
from profiles.dispatch import send
from profiles.models import ApiKey
from profiles.policy.parsing import PolicyError
from profiles.projects import publish_policy


class PolicySerializer(s.Serializer[Any]):
    version = s.IntegerField(required=False, help_text="In a PUT, the one last read; 409 if stale.")
    yaml = s.CharField(max_length=200_000, trim_whitespace=False)


@extend_schema(tags=["policy"])
class PolicyDetail(ApiView):
    scopes = {"GET": ApiKey.Scope.ADMIN, "PUT": ApiKey.Scope.ADMIN}

    @extend_schema(operation_id="get_policy", responses=PolicySerializer)
    def get(self, request: Request) -> Response:
        current = self.project.policy_versions.get(number=self.project.policy_version)
        return Response({"version": current.number, "yaml": current.source})

    @extend_schema(
        operation_id="publish_policy", request=PolicySerializer, responses=PolicySerializer
    )
    def put(self, request: Request) -> Response:
        """Publish the next version. A bad policy is refused with each fault's line and cause."""
        given = self.body(PolicySerializer)
        try:
            publish_policy(
                self.project,
                given["yaml"],
                author=self.key.name,
                expected_version=given.get("version"),
            )
        except PolicyError as error:
            raise s.ValidationError({"yaml": [str(fault) for fault in error.faults]}) from None
        return self.get(request)


class Reevaluation(ApiView):
    scopes = {"POST": ApiKey.Scope.ADMIN}

    @extend_schema(operation_id="reevaluate", tags=["policy"], request=None, responses={202: None})
    def post(self, request: Request) -> Response:
        """Read old memories again now. Findings go to review as proposals."""
        send("profiles.tasks.reevaluate", self.project.id)
        return Response(status=202)
