"""Every error as an RFC 9457 problem detail that names the field and the cause."""

from collections.abc import Iterator
from http import HTTPStatus
from typing import Any

import redis
from django.core.exceptions import RequestDataTooBig
from django.db import InterfaceError, OperationalError
from django.http import Http404
from rest_framework import exceptions, serializers
from rest_framework.response import Response

from profiles.errors import Gone, Refusal
from profiles.sealing import KeyDestroyed

CONTENT_TYPE = "application/problem+json"


class TooLarge(exceptions.APIException):
    status_code = 413
    default_code = "too_large"
    default_detail = "The body is over the limit of 2 MB."


class Unavailable(exceptions.APIException):
    status_code = 503
    default_code = "unavailable"
    default_detail = "A store cannot be reached; try again shortly."
    wait = 2


class FieldErrorSerializer(serializers.Serializer[Any]):
    field = serializers.CharField()
    code = serializers.CharField()
    detail = serializers.CharField()


class ProblemSerializer(serializers.Serializer[Any]):
    type = serializers.CharField()
    title = serializers.CharField()
    status = serializers.IntegerField()
    code = serializers.CharField()
    detail = serializers.CharField()
    errors = FieldErrorSerializer(many=True)  # type: ignore[assignment]


def problem(
    status: int, code: str, detail: str, errors: list[dict[str, str]] | None = None
) -> Response:
    body = {
        "type": "about:blank",
        "title": HTTPStatus(status).phrase,
        "status": status,
        "code": code,
        "detail": detail,
        "errors": errors or [],
    }
    return Response(body, status=status, content_type=CONTENT_TYPE)


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Http404 | KeyDestroyed):
        error = Gone()
    elif isinstance(error, RequestDataTooBig):
        error = TooLarge()
    elif isinstance(error, OperationalError | InterfaceError | redis.RedisError):
        error = Unavailable()

    if isinstance(error, exceptions.ValidationError):
        errors = list(field_errors(error.detail))[:20]
        detail = " ".join(f"{each['field']}: {each['detail']}" for each in errors)
        return problem(400, "invalid", detail, errors)
    if isinstance(error, Refusal):
        named = [{"field": error.field, "code": error.code, "detail": str(error)}]
        response = problem(error.status, error.code, str(error), named if error.field else None)
    elif isinstance(error, exceptions.APIException):
        response = problem(error.status_code, error.default_code, str(error.detail))
    else:
        return None
    if response.status_code == HTTPStatus.UNAUTHORIZED:
        response["WWW-Authenticate"] = "Bearer"
    if wait := getattr(error, "wait", None):
        response["Retry-After"] = str(wait)
    return response


def field_errors(detail: Any, path: tuple[str, ...] = ()) -> Iterator[dict[str, str]]:
    if isinstance(detail, dict):
        for key, inner in detail.items():
            yield from field_errors(inner, path if key == "non_field_errors" else (*path, str(key)))
    elif isinstance(detail, list):
        for index, inner in enumerate(detail):
            yield from field_errors(inner, path if isinstance(inner, str) else (*path, str(index)))
    else:
        yield {"field": ".".join(path) or "body", "code": detail.code, "detail": str(detail)}
