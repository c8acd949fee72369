from typing import Any
from uuid import UUID

from django.db.models import Model, QuerySet
from django.http import HttpRequest
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed, NotAuthenticated
from rest_framework.request import Request

from profiles.models import ApiKey, Project, Subject
from profiles.models.subjects import subject_lookup
from profiles.prepared import Prepared, instances, slot
from profiles.projects import key_digest


def usable_key() -> QuerySet[ApiKey]:
    return ApiKey.objects.usable().filter(digest=slot("digest"))


KEY = Prepared(lambda: usable_key().select_related("project"))
KEY_AND_SUBJECT = Prepared(
    lambda: usable_key().select_related("project"),
    lambda: Subject.objects.in_use().filter(lookup=slot("lookup")),
)
# Assigning the relation would ask the database routers, on every call.
KEYS_PROJECT = ApiKey.project.field
# A key never changes its project, and a subject is found by a hash that includes the project.
_project_ids: dict[bytes, UUID] = {}


class ApiKeyAuthentication(BaseAuthentication):
    keyword = "Bearer"

    def authenticate(self, request: Request) -> tuple[None, ApiKey]:
        return None, find_key(secret_in(request, self.keyword))

    def authenticate_header(self, request: Request) -> str:
        return self.keyword


def secret_in(request: HttpRequest, keyword: str = "Bearer") -> str:
    scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
    if scheme.lower() != keyword.lower() or not secret:
        raise NotAuthenticated(f"Send an API key as `Authorization: {keyword} KEY`.")
    return str(secret.strip())


def find_key(secret: str) -> ApiKey:
    key: ApiKey = key_in(KEY.rows(digest=key_digest(secret)))[0]
    return key


def find_key_and_subject(secret: str, user_id: str) -> tuple[ApiKey, Subject | None]:
    """In one round trip, except on a process's first sight of the key."""
    digest = key_digest(secret)
    if digest not in _project_ids:
        _project_ids[digest] = find_key(secret).project_id
    lookup = subject_lookup(_project_ids[digest], user_id)
    key, subject = key_in(KEY_AND_SUBJECT.rows(digest=digest, lookup=lookup), Subject)
    return key, subject


def key_in(rows: list[tuple[Any, ...]], *others: type[Model]) -> list[Any]:
    if not rows:
        raise AuthenticationFailed("The API key is unknown, expired or revoked.")
    key, project, *rest = instances(rows[0], ApiKey, Project, *others)
    KEYS_PROJECT.set_cached_value(key, project)
    return [key, *rest]


class ApiKeyScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = ApiKeyAuthentication
    name = "ApiKey"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
