"""What every view of the REST API shares: keys, scopes, idempotency and paging."""

import base64
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any, ClassVar, TypeVar, cast
from uuid import UUID

import orjson
from django.db.models import Model, Q, QuerySet
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from profiles import ciphers
from profiles.api import idempotency
from profiles.api.authentication import ApiKeyAuthentication
from profiles.api.encoding import AlwaysJson, JsonParser, JsonRenderer, dump_json
from profiles.api.problems import handle_exception
from profiles.edits import Actor
from profiles.models import ApiKey, Change, Project, Subject

PAGE_SIZE = 100
Row = TypeVar("Row", bound=Model)
Entry = TypeVar("Entry")


class ApiView(APIView):
    authentication_classes = [ApiKeyAuthentication]
    permission_classes = []
    parser_classes = [JsonParser]
    renderer_classes = [JsonRenderer]
    content_negotiation_class = AlwaysJson
    metadata_class = None

    # The scope that each method needs.
    scopes: ClassVar[dict[str, ApiKey.Scope]]
    # A POST that changes nothing, so that a stale stored answer can be made afresh.
    only_reads = False
    read_version: int | None = None
    # A POST whose answer holds a user's words sets this, so that erasure reaches the stored copy.
    answers_about: UUID | None = None

    @property
    def key(self) -> ApiKey:
        return cast("ApiKey", self.request.auth)

    @property
    def project(self) -> Project:
        return self.key.project

    @property
    def actor(self) -> Actor:
        return Actor(Change.ActorKind.API, str(self.key.id))

    def get_exception_handler(self) -> Callable[..., Response | None]:
        return handle_exception

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        scope = self.scopes.get("GET" if request.method == "HEAD" else request.method or "")
        if scope and scope not in self.key.scopes:
            raise PermissionDenied(f"This call needs a key with the `{scope}` scope.")
        if scope and request.method == "POST" and request.headers.get(idempotency.HEADER):
            handle = partial(self.post, request, *args, **kwargs)  # type: ignore[has-type]
            self.post = lambda *_, **__: idempotency.answer_once(
                request,
                self.project,
                handle,
                lambda: self.answers_about,
                only_reads=self.only_reads,
                read_version=lambda: self.read_version,
            )

    def body(self, serializer: type[serializers.Serializer[Any]]) -> dict[str, Any]:
        return validated(serializer, self.request.data)

    def query(self, serializer: type[serializers.Serializer[Any]]) -> dict[str, Any]:
        return validated(serializer, self._listing["query"])

    def subject(self, user_id: str) -> Subject | None:
        return Subject.objects.named(self.project, user_id).first()

    def page(
        self,
        rows: QuerySet[Row],
        present: Callable[[list[Row]], Sequence[Any]],
        *,
        by: str = "created_at",
    ) -> Response:
        """One page in rising order of `by`. The next one's URL hides the query, user id and all."""
        if after := self.after:
            rows = rows.filter(Q(**{f"{by}__gt": after[0]}) | Q(**{by: after[0]}, pk__gt=after[1]))
        found = list(rows.order_by(by, "pk")[: PAGE_SIZE + 1])
        return self.page_from(found, present, lambda row: [getattr(row, by), row.pk])

    @property
    def after(self) -> list[Any] | None:
        """The position of the previous page's last entry."""
        return self._listing.get("after")

    def page_from(
        self,
        found: list[Entry],
        present: Callable[[list[Entry]], Sequence[Any]],
        position: Callable[[Entry], list[Any]],
    ) -> Response:
        """Give it one entry more than a page, where there is one."""
        shown, following = found[:PAGE_SIZE], None
        if len(found) > PAGE_SIZE:
            listing = self._listing | {"after": position(shown[-1])}
            sealed = ciphers.wrap(dump_json(listing), self._cursor_binding)
            cursor = base64.urlsafe_b64encode(sealed).decode().rstrip("=")
            following = self.request.build_absolute_uri(f"{self.request.path}?cursor={cursor}")
        return Response({"results": present(shown), "next": following})

    @property
    def _cursor_binding(self) -> bytes:
        return self.project.id.bytes + self.request.path.encode()

    @cached_property
    def _listing(self) -> dict[str, Any]:
        cursor = self.request.query_params.get("cursor")
        if not cursor:
            return {"query": self.request.query_params.dict()}
        try:
            sealed = base64.urlsafe_b64decode(cursor + "==")
            return dict(orjson.loads(ciphers.unwrap(sealed, self._cursor_binding)))
        except (ValueError, ciphers.WrongMasterKey):
            raise ValidationError(
                {"cursor": "Follow a `next` URL exactly as it was given."}
            ) from None


def validated(serializer: type[serializers.Serializer[Any]], data: Any) -> dict[str, Any]:
    checked = serializer(data=data)
    checked.is_valid(raise_exception=True)
    return dict(checked.validated_data)
