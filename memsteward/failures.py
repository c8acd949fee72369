"""Errors that no API view answers: programs get a problem detail, and people a page."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views import defaults
from rest_framework.exceptions import APIException, NotFound, ParseError

from profiles.api.encoding import dump_json
from profiles.api.problems import CONTENT_TYPE, handle_exception

API_PATHS = ("/api/", "/mem0/", "/mcp")


def problem_for(request: HttpRequest, error: Exception) -> HttpResponse:
    problem = handle_exception(error, {})
    assert problem is not None
    # mem0's client shows an error's `detail` only under the plain type.
    kind = "application/json" if request.path_info.startswith("/mem0/") else CONTENT_TYPE
    headers = {**problem.headers, "Content-Type": kind}
    return HttpResponse(dump_json(problem.data), status=problem.status_code, headers=headers)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if not request.path_info.startswith(API_PATHS):
        return defaults.bad_request(request, exception)
    detail = f"The request was refused as malformed ({type(exception).__name__})."
    return problem_for(request, ParseError(detail))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path_info == "/v1/ping/":  # The first call of mem0's clients.
        return JsonResponse({"detail": "Add /mem0 to the end of the client's `host`."}, status=404)
    if not request.path_info.startswith(API_PATHS):
        return defaults.page_not_found(request, exception)
    detail = "There is no such call; /docs lists them. Ids are UUIDs, and no path ends in a slash."
    return problem_for(request, NotFound(detail))


class Unexpected(APIException):
    default_code = "internal_error"
    default_detail = "Memsteward failed to do that; its log says why."


def server_error(request: HttpRequest) -> HttpResponse:
    if not request.path_info.startswith(API_PATHS):
        return defaults.server_error(request)
    return problem_for(request, Unexpected())
