"""Tell a worker of imports. One message at most is queued, so they never crowd out live work."""

from contextlib import suppress

import redis

from profiles.dispatch import redis_client, send

SENT = "imports-sent"
RESEND_SECONDS = 60


def wake_worker() -> None:
    with suppress(redis.RedisError):
        if redis_client().set(SENT, 1, nx=True, ex=RESEND_SECONDS):
            send("transfers.tasks.advance_imports")
