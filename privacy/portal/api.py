from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from privacy.portal.visits import mint_link
from profiles.api.base import ApiView
from profiles.api.fields import UserQuerySerializer
from profiles.models import ApiKey


class PortalLinks(ApiView):
    scopes = {"POST": ApiKey.Scope.PRIVACY}

    @extend_schema(
        operation_id="create_portal_link",
        tags=["privacy"],
        request=UserQuerySerializer,
        responses={
            201: inline_serializer(
                "PortalLink", {"url": s.URLField(), "expires_at": s.DateTimeField()}
            )
        },
    )
    def post(self, request: Request) -> Response:
        """A link to the user's my-memories page. It works once, within 15 minutes."""
        user_id = self.body(UserQuerySerializer)["user_id"]
        visit, url = mint_link(self.project, user_id, actor=self.actor)
        self.answers_about = visit.subject_id
        return Response({"url": url, "expires_at": visit.expires_at}, status=201)
