"""One JSON object a line, and nothing in it that a user could have written.

Logging is closed by default. A line keeps its message's template, and of the arguments only
numbers, our own ids and enum members; an exception keeps its type and stack, never its message.
To add a name that is known to be harmless, pass `extra={"fields": {...}}`.
"""

import logging
import traceback
from collections.abc import Mapping
from datetime import UTC, datetime
from enum import Enum
from typing import Any
from uuid import UUID

import orjson

# These loggers put outside text in the template itself.
_PREFORMATTED = ("django.security", "py.warnings", "celery.redirected", "asyncio", "psycopg")
# What Celery says of a task, beside its arguments and its result.
_TASK_KEYS = {"name", "id", "description"}


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": _message(record),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and record.exc_info[1] is not None:
            line["exceptions"] = _chain(record.exc_info[1])
        return orjson.dumps(line, default=_harmless).decode()


def _harmless(value: object) -> object:
    if value is None or isinstance(value, int | float | UUID | Enum):
        return value
    return f"<{type(value).__name__}>"


def _message(record: logging.LogRecord) -> str:
    if not isinstance(record.msg, str) or record.name.startswith(_PREFORMATTED):
        return f"<withheld, from {record.module}:{record.lineno}>"
    arguments: object
    if isinstance(record.args, Mapping):
        kept = _TASK_KEYS if record.name == "celery.app.trace" else set()
        arguments = {k: v if k in kept else _harmless(v) for k, v in record.args.items()}
    else:
        arguments = tuple(map(_harmless, record.args or ()))
    try:
        text = record.msg % arguments if arguments else record.msg
    except (TypeError, ValueError):
        text = record.msg
    # Later lines are where libraries paste a traceback or a message's body.
    return text.strip().partition("\n")[0].encode(errors="replace").decode()


def _chain(error: BaseException | None) -> list[dict[str, Any]]:
    """The exception and its causes, each with the codes that drivers and the system give."""
    chain: list[dict[str, Any]] = []
    while error is not None and len(chain) < 10:
        frames = traceback.walk_tb(error.__traceback__)
        entry: dict[str, Any] = {
            "type": f"{type(error).__module__}.{type(error).__qualname__}",
            "stack": [f"{f.f_code.co_filename}:{line} {f.f_code.co_name}" for f, line in frames],
        }
        for code in ("errno", "sqlstate", "sqlite_errorname"):
            if value := getattr(error, code, None):
                entry[code] = value
        chain.append(entry)
        error = error.__cause__ or error.__context__
    return chain
