"""Rate limits for the API. Each web process counts by itself, so a call pays no round trip."""

import math
import threading
from collections.abc import Hashable
from time import monotonic

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase

from memsteward.failures import API_PATHS, problem_for
from memsteward.middleware import Handler
from profiles.errors import Busy
from profiles.projects import key_digest

MOST_CALLERS = 20_000
TOO_MANY_CALLS = "This key has made more than %d calls in a minute."
TOO_MANY_FAILURES = "This address has sent a wrong key more than %d times in a minute."


class Allowances:
    """A token bucket for each caller, kept as the moment at which it will be full again."""

    def __init__(self, per_minute: int, refusal: str) -> None:
        self._cost = 60 / per_minute
        self._refusal = refusal % per_minute
        self._full_at: dict[Hashable, float] = {}
        self._lock = threading.Lock()

    def __contains__(self, caller: Hashable) -> bool:
        return caller in self._full_at

    def require(self, caller: Hashable) -> None:
        wait = self._full_at.get(caller, 0) + self._cost - 60 - monotonic()
        if caller in self._full_at and wait > 0:
            raise Busy(self._refusal, code="rate_limited", wait=math.ceil(wait))

    def spend(self, caller: Hashable) -> None:
        with self._lock:
            # Taken out and put back, so that the first is the one idle for longest.
            full_at = max(self._full_at.pop(caller, 0), monotonic())
            self._full_at[caller] = full_at + self._cost
            if len(self._full_at) > MOST_CALLERS:
                del self._full_at[next(iter(self._full_at))]

    def forget(self, caller: Hashable) -> None:
        with self._lock:
            self._full_at.pop(caller, None)


def address_of(request: HttpRequest) -> str:
    """Only the entries that our own proxies added can be believed."""
    forwarded = request.META.get("HTTP_X_FORWARDED_FOR", "").split(",")
    proxies = settings.ALLAUTH_TRUSTED_PROXY_COUNT
    named = forwarded[-proxies].strip() if 0 < proxies <= len(forwarded) else ""
    return str(named[:50] or request.META.get("REMOTE_ADDR", ""))


def limit_rates(get_response: Handler) -> Handler:
    calls = Allowances(settings.CALLS_A_MINUTE, TOO_MANY_CALLS)
    failures = Allowances(settings.WRONG_KEYS_A_MINUTE, TOO_MANY_FAILURES)

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if not request.path_info.startswith(API_PATHS):
            return get_response(request)
        secret = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")[2].strip()
        key = key_digest(secret)
        # A key that has worked is not locked out by a neighbour at its address.
        has_worked = key in calls
        try:
            if has_worked:
                calls.require(key)
                calls.spend(key)
            else:
                failures.require(address_of(request))
        except Busy as busy:
            return problem_for(request, busy)
        response = get_response(request)
        if response.status_code == 401:
            calls.forget(key)
            failures.spend(address_of(request))
        elif secret and not has_worked and request.resolver_match:
            calls.spend(key)
        return response

    return middleware
