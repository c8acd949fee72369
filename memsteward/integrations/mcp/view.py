from django.core.exceptions import RequestDataTooBig
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_POST
from rest_framework.exceptions import APIException, AuthenticationFailed

from memsteward.failures import problem_for
from memsteward.integrations.mcp.tokens import find_token
from profiles.api.encoding import parse_json


@require_POST
def endpoint(request: HttpRequest) -> HttpResponse:
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    try:
        token = find_token(secret.strip()) if scheme.lower() == "bearer" else None
        if token is None:
            raise AuthenticationFailed(
                "Send a user's MCP token as `Authorization: Bearer TOKEN`. An API key is not one."
            )
        parse_json(request.body)  # For its limits on size and nesting.
        from memsteward.integrations.mcp.server import serve

        return serve(request, token)
    except (APIException, RequestDataTooBig, OperationalError, InterfaceError) as error:
        return problem_for(request, error)
