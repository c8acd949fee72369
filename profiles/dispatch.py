"""Hand work to Celery. Postgres holds the truth of it, so a lost message only delays it."""

import logging
from functools import cache, partial

import redis
from celery import current_app
from django.conf import settings
from django.db import transaction
from kombu.exceptions import OperationalError

logger = logging.getLogger(__name__)


@cache
def redis_client() -> redis.Redis:
    return redis.Redis.from_url(settings.REDIS_URL, socket_timeout=1, socket_connect_timeout=1)


def send(task: str, *ids: object, queue: str = "default") -> bool:
    try:
        current_app.send_task(task, [str(each) for each in ids], queue=queue, retry=False)
    except (OperationalError, redis.RedisError):
        logger.warning("The broker is unreachable; a sweep will send %s later", task)
        return False
    return True


def send_on_commit(task: str, *ids: object, queue: str = "default") -> None:
    transaction.on_commit(partial(send, task, *ids, queue=queue))
