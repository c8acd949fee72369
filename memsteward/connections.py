import select
from typing import Any

from django.db import connections


def drop_dead_connections(**kwargs: Any) -> None:
    """Let go of connections that Postgres has closed, without the round trip of a health check.

    An idle connection has nothing to read, unless the server has hung up.
    """
    for database in connections.all(initialized_only=True):
        if database.vendor != "postgresql" or database.connection is None:
            continue
        if not database.connection.closed:
            socket = select.poll()
            socket.register(database.connection.fileno(), select.POLLIN)
            if not socket.poll(0):
                continue
        database.close()
