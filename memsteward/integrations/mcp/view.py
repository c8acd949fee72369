from django.core.exceptions import RequestDataTooBig
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_POST
from rest_framework.exceptions import AuthenticationFailed

from memsteward.integrations.mcp.tokens import find_token
from profiles.api.encoding import dump_json
from profiles.api.problems import CONTENT_TYPE, handle_exception


@require_POST
def endpoint(request: HttpRequest) -> HttpResponse:
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    try:
        token = find_token(secret.strip()) if scheme.lower() == "bearer" else None
        if token is None:
            raise AuthenticationFailed(
                "Send a user's MCP token as `Authorization: Bearer TOKEN`. An API key is not one."
            )
        from memsteward.integrations.mcp.server import serve

        return serve(request, token)
    except (AuthenticationFailed, RequestDataTooBig, OperationalError, InterfaceError) as error:
        problem = handle_exception(error, {})
    assert problem is not None
    headers = {**problem.headers, "Content-Type": CONTENT_TYPE}
    return HttpResponse(dump_json(problem.data), status=problem.status_code, headers=headers)
