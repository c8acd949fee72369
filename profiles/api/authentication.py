from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed, NotAuthenticated
from rest_framework.request import Request

from profiles.models import ApiKey
from profiles.projects import key_digest


class ApiKeyAuthentication(BaseAuthentication):
    keyword = "Bearer"

    def authenticate(self, request: Request) -> tuple[None, ApiKey]:
        scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
        if scheme.lower() != self.keyword.lower() or not secret:
            raise NotAuthenticated(f"Send an API key as `Authorization: {self.keyword} KEY`.")
        return None, find_key(secret.strip())

    def authenticate_header(self, request: Request) -> str:
        return self.keyword


def find_key(secret: str) -> ApiKey:
    try:
        return ApiKey.objects.usable().select_related("project").get(digest=key_digest(secret))
    except ApiKey.DoesNotExist:
        raise AuthenticationFailed("The API key is unknown, expired or revoked.") from None


class ApiKeyScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = ApiKeyAuthentication
    name = "ApiKey"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
