"""A change takes its id before its transaction commits, so a lower id can turn up after a higher.

To miss nothing: note the highest id, outwait the writers, then read up to that id.
"""

import time

from django.db import connection

from profiles.models import Change

# An INSERT takes this lock before it draws an id, and holds it until its commit is visible.
WRITERS = """
    SELECT virtualtransaction FROM pg_locks
    WHERE relation = %s::regclass AND mode = 'RowExclusiveLock'
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
      AND pid IS DISTINCT FROM pg_backend_pid()
"""


def open_writers() -> set[str]:
    with connection.cursor() as cursor:
        cursor.execute(WRITERS, [Change._meta.db_table])
        return {writer for (writer,) in cursor.fetchall()}


def wait_for_writers(seconds: float) -> bool:
    """Outwait the transactions that are logging changes now. None of them is held up."""
    deadline, earlier = time.monotonic() + seconds, open_writers()
    while earlier and time.monotonic() < deadline:
        time.sleep(0.005)
        earlier &= open_writers()
    return not earlier
