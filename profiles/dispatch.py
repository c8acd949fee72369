"""Hand work to Celery. Postgres holds the truth of it, so a lost message only delays it."""

import logging
from contextlib import suppress
from datetime import timedelta
from functools import cache, partial

import redis
from celery import current_app
from django.conf import settings
from django.db import transaction
from kombu.exceptions import OperationalError

logger = logging.getLogger(__name__)

# How long a sent task is trusted to run before it may be sent again.
RESEND_AFTER = timedelta(seconds=30)


@cache
def redis_client() -> redis.Redis:
    return redis.Redis.from_url(settings.REDIS_URL, socket_timeout=1, socket_connect_timeout=1)


def send(task: str, *ids: object, queue: str = "default", delay: float | None = None) -> bool:
    try:
        current_app.send_task(
            task, [str(each) for each in ids], queue=queue, countdown=delay, retry=False
        )
    except (OperationalError, redis.RedisError):
        logger.warning("The broker is unreachable; a sweep will send %s later", task)
        return False
    return True


def send_on_commit(task: str, *ids: object, queue: str = "default") -> None:
    transaction.on_commit(partial(send, task, *ids, queue=queue))


def send_once(task: str, *ids: object, delay: float | None = None) -> None:
    """Unless it is on its way with these ids already. The task must begin with `arrived`."""
    with suppress(redis.RedisError):
        is_first = redis_client().set(sent_key(task, *ids), 1, nx=True, ex=RESEND_AFTER)
        if is_first and not send(task, *ids, delay=delay):
            arrived(task, *ids)


def arrived(task: str, *ids: object) -> None:
    with suppress(redis.RedisError):
        redis_client().delete(sent_key(task, *ids))


def sent_key(task: str, *ids: object) -> str:
    return ":".join(map(str, ("sent", task, *ids)))
