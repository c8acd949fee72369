"""The credentials for /mcp. A token fixes the user, and is no API key."""

import secrets
from datetime import timedelta
from typing import Any, cast
from uuid import UUID

from django.conf import settings
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from memsteward.integrations.models import McpToken
from profiles.api.base import ApiView
from profiles.api.fields import UserQuerySerializer, user_id_field
from profiles.api.schema import CURSOR, page_of
from profiles.edits import PIPELINE, editing_user
from profiles.models import ApiKey, Project, Subject
from profiles.prepared import Prepared, instances, slot
from profiles.projects import key_digest

DEFAULT_AGENT = "mcp"
MAX_SECONDS = 10 * 365 * 24 * 3600
TOKEN = Prepared(
    lambda: (
        McpToken.objects.usable().select_related("subject__project").filter(digest=slot("digest"))
    )
)


def issue_token(
    project: Project,
    user_id: str,
    *,
    agent: str = DEFAULT_AGENT,
    read_only: bool = False,
    expires_in: int | None = None,
) -> tuple[McpToken, str]:
    """Return the token and its secret, which is not stored and cannot be shown again."""
    secret = f"msm_{secrets.token_hex(32)}"
    with editing_user(project, user_id, PIPELINE) as edit:
        token = McpToken.objects.create(
            subject=edit.subject,
            agent=agent,
            read_only=read_only,
            digest=key_digest(secret),
            expires_at=edit.now + timedelta(seconds=expires_in) if expires_in else None,
        )
    return token, secret


def find_token(secret: str) -> McpToken | None:
    if not (rows := TOKEN.rows(digest=key_digest(secret))):
        return None
    token, subject, project = instances(rows[0], McpToken, Subject, Project)
    token.subject, subject.project = subject, project
    return cast(McpToken, token)


class McpTokenSerializer(s.Serializer[Any]):
    id = s.UUIDField(read_only=True)
    user_id = user_id_field(write_only=True)
    agent = s.CharField(max_length=100, default=DEFAULT_AGENT, help_text="Names it in evidence.")
    read_only = s.BooleanField(default=False)  # type: ignore[assignment]
    expires_in = s.IntegerField(
        min_value=1, max_value=MAX_SECONDS, required=False, write_only=True, help_text="Seconds."
    )
    created_at = s.DateTimeField(read_only=True)
    expires_at = s.DateTimeField(read_only=True, allow_null=True)


class IssuedMcpTokenSerializer(McpTokenSerializer):
    token = s.CharField(read_only=True, help_text="It is shown only here.")
    url = s.URLField(read_only=True)


def token_json(token: McpToken) -> dict[str, Any]:
    shown = ("id", "agent", "read_only", "created_at", "expires_at")
    return {name: getattr(token, name) for name in shown}


@extend_schema(tags=["mcp"])
class TokenList(ApiView):
    # Like a portal link, a token hands one user's memories to somebody without a key.
    scopes = {"GET": ApiKey.Scope.PRIVACY, "POST": ApiKey.Scope.PRIVACY}

    @extend_schema(
        operation_id="list_mcp_tokens",
        parameters=[UserQuerySerializer, CURSOR],
        responses=page_of(McpTokenSerializer),
    )
    def get(self, request: Request) -> Response:
        subject = self.subject(self.query(UserQuerySerializer)["user_id"])
        tokens = McpToken.objects.usable().filter(subject=subject)
        return self.page(tokens, lambda rows: list(map(token_json, rows)))

    @extend_schema(
        operation_id="issue_mcp_token",
        request=McpTokenSerializer,
        responses={201: IssuedMcpTokenSerializer},
    )
    def post(self, request: Request) -> Response:
        """A credential for /mcp that reaches this user only. Erasing the user ends it."""
        token, secret = issue_token(self.project, **self.body(McpTokenSerializer))
        self.answers_about = token.subject_id
        issued = {"token": secret, "url": f"{settings.BASE_URL}/mcp"}
        return Response(token_json(token) | issued, status=201)


@extend_schema(tags=["mcp"])
class TokenDetail(ApiView):
    scopes = {"DELETE": ApiKey.Scope.PRIVACY}

    @extend_schema(operation_id="revoke_mcp_token", responses={204: None})
    def delete(self, request: Request, token_id: UUID) -> Response:
        get_object_or_404(McpToken, subject__project=self.project, id=token_id).delete()
        return Response(status=204)
