"""When the scheduler last sent a task, and when each queue's worker last started one.

Sweeps go to every queue every few seconds, so silence means that something has stopped.
"""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

import redis
from django.conf import settings
from django.utils import timezone

from profiles.dispatch import redis_client

KEY = "heartbeats"
SCHEDULER = "scheduler"
# Longer than a task that waits out a language model's timeout.
SILENT_AFTER = timedelta(minutes=2)


@dataclass(frozen=True)
class Pulse:
    # SCHEDULER, or a queue's name.
    name: str
    at: datetime | None

    @property
    def is_alive(self) -> bool:
        return self.at is not None and timezone.now() - self.at < SILENT_AFTER


def record(name: str) -> None:
    with suppress(redis.RedisError):
        redis_client().hset(KEY, name, timezone.now().isoformat())


def pulses() -> list[Pulse]:
    """Raises RedisError when Redis is down."""
    names = [*sorted(settings.CELERY_TASK_QUEUES), SCHEDULER]
    stamps = redis_client().hmget(KEY, names)
    return [
        Pulse(name, datetime.fromisoformat(stamp.decode()) if isinstance(stamp, bytes) else None)
        for name, stamp in zip(names, stamps, strict=True)
    ]
