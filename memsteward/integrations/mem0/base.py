from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from rest_framework import serializers as s
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from memsteward.integrations.mem0.shapes import ENTITIES
from privacy.erasure import requests as erasures
from profiles.api.authentication import ApiKeyAuthentication
from profiles.api.base import ApiView, validated
from profiles.api.problems import handle_exception
from profiles.errors import Gone
from profiles.models import ApiKey, Memory
from profiles.presenting import Json
from profiles.previews import write_previewed

Scope = ApiKey.Scope
OWNERS = ("user_id", *ENTITIES)
# Clients send these to describe themselves, or to choose among mem0's answer formats.
INCIDENTAL = {"org_id", "project_id", "source", "output_format", "version", "api_version"}
MAX_PAGE_SIZE = 1000


class TokenAuthentication(ApiKeyAuthentication):
    keyword = "Token"


class PageSerializer(s.Serializer[Any]):
    page = s.IntegerField(min_value=1, max_value=10**9, default=1)
    page_size = s.IntegerField(min_value=1, max_value=MAX_PAGE_SIZE, default=100)


def as_plain_json(error: Exception, context: dict[str, Any]) -> Response | None:
    """The client shows an error's `detail` only under this content type."""
    if response := handle_exception(error, context):
        response.content_type = "application/json"
    return response


def refuse_options(given: Collection[str], names: Collection[str]) -> None:
    """For options that could not be ignored without doing something else than was asked."""
    if refused := [name for name in given if name in names]:
        raise s.ValidationError({refused[0][:60]: ["Memsteward does not support this option."]})


def as_uuid(given: str) -> UUID:
    try:
        return UUID(given)
    except ValueError:
        raise Gone from None


class Mem0View(ApiView):
    authentication_classes = [TokenAuthentication]
    schema = None

    def get_exception_handler(self) -> Callable[..., Response | None]:
        return as_plain_json

    @property
    def options_given(self) -> Json:
        """The body, in which null means the same as absent."""
        if not isinstance(self.request.data, dict):
            raise s.ValidationError({"body": ["It must be a JSON object."]})
        return {name: value for name, value in self.request.data.items() if value is not None}

    def memory(self, memory_id: str) -> Memory:
        write_previewed(self.project.id, [as_uuid(memory_id)])
        theirs = Memory.objects.visible().filter(project=self.project)
        if found := theirs.filter(id=as_uuid(memory_id)).first():
            return found
        raise Gone

    def erase(self, user_id: str, scope: erasures.Scope) -> UUID:
        return erasures.request_erasure(
            self.project, user_id, scope, actor=self.actor, channel=erasures.Channel.API
        ).id

    def numbered_page(
        self,
        rows: QuerySet[Any] | Sequence[Any],
        present: Callable[[list[Any]], list[Json]],
        asked: Mapping[str, Any],
    ) -> Json:
        given = validated(PageSerializer, asked)
        number, size = given["page"], given["page_size"]
        count = rows.count() if isinstance(rows, QuerySet) else len(rows)
        # From the bare path, so that no user id is copied into a URL.
        url = self.request.build_absolute_uri(f"{self.request.path}?page_size={size}")
        return {
            "count": count,
            "next": f"{url}&page={number + 1}" if number * size < count else None,
            "previous": f"{url}&page={number - 1}" if number > 1 else None,
            "results": present(list(rows[(number - 1) * size : number * size])),
        }


class Ping(Mem0View):
    scopes = {}

    def get(self, request: Request) -> Response:
        # The client may report this address to its makers, so it is nobody's.
        ids = dict.fromkeys(["org_id", "project_id"], self.project.id)
        return Response({"status": "ok", "user_email": "memsteward", **ids})


class Unsupported(Mem0View):
    scopes = {}

    def get(self, request: Request, rest: str) -> Response:
        raise NotFound(
            "Memsteward does not serve this mem0 call. Projects, webhooks and exports are "
            "managed in its console and under /api/v1/."
        )

    post = put = patch = delete = get
