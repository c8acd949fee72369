from collections.abc import Callable
from functools import partial

import redis
from django.db import DatabaseError, Error, connections
from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe

from privacy.erasure import replay
from profiles.dispatch import redis_client


def _query(alias: str) -> None:
    with connections[alias].cursor() as cursor:
        cursor.execute("SELECT 1 FROM django_migrations LIMIT 1")


def _require_replayed() -> None:
    if replay.is_behind():
        raise DatabaseError("The database is behind the erasure ledger.")


def _state(probe: Callable[[], object]) -> str:
    try:
        probe()
    except (Error, OSError, redis.RedisError):
        return "down"
    return "ok"


def store_states() -> dict[str, str]:
    return {
        "database": _state(partial(_query, "default")),
        "key_store": _state(partial(_query, "keys")),
        "redis": _state(redis_client().ping),
        "ledger": _state(_require_replayed),
    }


@require_safe
def liveness(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"status": "ok"})


@require_safe
def readiness(request: HttpRequest) -> JsonResponse:
    checks = store_states()
    if "down" in checks.values():
        body = {"status": "unavailable", "checks": checks}
        return JsonResponse(body, status=503, headers={"Retry-After": "1"})
    return JsonResponse({"status": "ok", "checks": checks})
