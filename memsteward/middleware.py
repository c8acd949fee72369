from collections.abc import Callable

from django.conf import settings
from django.core.handlers.base import BaseHandler
from django.core.handlers.exception import convert_exception_to_response
from django.http import HttpRequest, HttpResponse, HttpResponseBase

Handler = Callable[[HttpRequest], HttpResponseBase]


class _ViewsOnly(BaseHandler):
    """Resolves the URL and calls the view, with no middleware hooks."""

    _view_middleware = _template_response_middleware = _exception_middleware = ()


def machine_shortcut(get_response: Handler) -> Handler:
    """Sends calls from programs straight to their views, past the middleware that pages need."""
    call_view = convert_exception_to_response(_ViewsOnly()._get_response)  # type: ignore[attr-defined]
    prefixes = tuple(settings.MACHINE_PATHS)

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if not request.path_info.startswith(prefixes):
            return get_response(request)
        response: HttpResponseBase = call_view(request)
        if isinstance(response, HttpResponse):
            response.headers.setdefault("Content-Length", str(len(response.content)))
        return response

    return middleware
