"""Postgres advisory locks, by name. They end with their process, so a crash leaves none."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection


@contextmanager
def holding(name: str, *, wait: bool = True) -> Iterator[bool]:
    """Yields whether the lock was taken, which it always is with `wait`."""
    number = int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], signed=True)
    function = "pg_advisory_lock" if wait else "pg_try_advisory_lock"
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {function}(%s::bigint)", [number])
        taken = wait or cursor.fetchone()[0]
        try:
            yield taken
        finally:
            if taken:
                cursor.execute("SELECT pg_advisory_unlock(%s::bigint)", [number])
