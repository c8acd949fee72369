"""How the two databases are reached, and how their connections stay usable."""

import os
import select
import sys
from contextlib import suppress
from typing import Any

import psycopg
from django.db import connections
from psycopg.conninfo import conninfo_to_dict

from memsteward.embedded import postgres
from memsteward.home import Home
from memsteward.refusal import Refusal


def main_database(home: Home) -> dict[str, Any]:
    return _postgres(parameters_in("DATABASE_URL") or postgres.address(home))


def key_store(home: Home) -> dict[str, Any]:
    if parameters := parameters_in("KEYS_DATABASE_URL"):
        return _postgres(parameters)
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": str(home.key_store),
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            # In WAL mode, or without secure_delete, a destroyed key would stay on disk.
            "init_command": "PRAGMA secure_delete=ON; PRAGMA journal_mode=DELETE",
            "transaction_mode": "IMMEDIATE",
            "timeout": 60,
        },
    }


def parameters_in(variable: str) -> dict[str, Any]:
    """The URL in this variable, read as libpq reads it; empty if there is none."""
    if not (url := os.environ.get(variable)):
        return {}
    with suppress(psycopg.ProgrammingError):  # Its message would quote the password.
        if "dbname" in (parameters := conninfo_to_dict(url)):
            return {"connect_timeout": 5, **parameters}
    raise Refusal(f"{variable} must look like postgres://user:password@host:5432/database.")


def _postgres(parameters: dict[str, Any]) -> dict[str, Any]:
    names = {
        "NAME": "dbname",
        "USER": "user",
        "PASSWORD": "password",
        "HOST": "host",
        "PORT": "port",
    }
    return {
        "ENGINE": "django.db.backends.postgresql",
        **{setting: parameters.pop(name, "") for setting, name in names.items()},
        "CONN_MAX_AGE": None,
        # Bound on the server, a vector is never part of a statement's text.
        # Only the statements of profiles.prepared are ever prepared.
        "OPTIONS": {
            "server_side_binding": True,
            "prepare_threshold": sys.maxsize,
            "application_name": "memsteward",
            **parameters,
        },
    }


def held_elsewhere() -> int:
    """How many connections other Memsteward processes have to the database, from any host."""
    with connections["default"].cursor() as cursor:
        cursor.execute(
            "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() "
            "AND application_name = current_setting('application_name') "
            "AND pid <> pg_backend_pid()"
        )
        return int(cursor.fetchone()[0])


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
