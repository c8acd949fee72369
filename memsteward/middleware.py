import logging
import time
from collections.abc import Callable
from typing import cast

from django.conf import settings
from django.core.handlers.base import BaseHandler
from django.core.handlers.exception import convert_exception_to_response
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils import translation

from memsteward.metrics import REQUEST_SECONDS
from profiles import cores

logger = logging.getLogger("memsteward.request")

PROBES = {"healthz", "livez", "metrics"}
METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}

Handler = Callable[[HttpRequest], HttpResponseBase]


class _ViewsOnly(BaseHandler):
    """Resolves the URL and calls the view, with no middleware hooks."""

    _view_middleware = _template_response_middleware = _exception_middleware = ()


def machine_shortcut(get_response: Handler) -> Handler:
    """Sends calls from programs straight to their views, past the middleware that pages need."""
    views: Handler = _ViewsOnly()._get_response  # type: ignore[attr-defined]
    call_view = cast(Handler, convert_exception_to_response(views))
    prefixes = tuple(settings.MACHINE_PATHS)

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if not request.path_info.startswith(prefixes):
            cores.roam()
            # Or a page's language would stay with this thread, and word the next API error.
            with translation.override(settings.LANGUAGE_CODE):
                return get_response(request)
        with cores.api_call():
            response = call_view(request)
        if isinstance(response, HttpResponse):
            response.headers.setdefault("Content-Length", str(len(response.content)))
        return response

    return middleware


def observe(get_response: Handler) -> Handler:
    """Times and logs each request under its route's pattern: a path may hold an id or a token."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        started = time.perf_counter()
        response = get_response(request)
        seconds = time.perf_counter() - started
        route = request.resolver_match.route if request.resolver_match else "other"
        if route not in PROBES:
            method = request.method if request.method in METHODS else "other"
            status = response.status_code
            REQUEST_SECONDS.labels(method, route, status).observe(seconds)
            fields = {"method": method, "route": route, "status": status}
            logger.info("request", extra={"fields": fields | {"ms": round(seconds * 1000, 1)}})
        return response

    return middleware


def never_store(get_response: Handler) -> Handler:
    """Pages show personal data, so no browser or proxy keeps one unless its view says it may."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    return middleware
