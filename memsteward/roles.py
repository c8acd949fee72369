"""The command lines of the three kinds of process: web, worker and beat."""

import os
import socket
from pathlib import Path
from typing import NoReturn

from django.conf import settings

from memsteward.embedded.locks import is_locked
from memsteward.processes import PYTHON_MODULE
from memsteward.refusal import Refusal

_CELERY = [*PYTHON_MODULE, "celery", "--quiet", "--app=memsteward.celery"]


def web(host: str, port: int) -> list[str]:
    return [
        *(*PYTHON_MODULE, "granian", "memsteward.wsgi:application", "--interface=wsgi", "--no-ws"),
        *(f"--host={host}", f"--port={port}", "--workers-kill-timeout=5"),
        # Each thread keeps its own connections to the databases.
        *("--blocking-threads=8", "--blocking-threads-idle-timeout=600"),
        *("--backpressure-timeout=10000", "--log-level=error"),
        f"--log-config={Path(__file__).with_name('granian-logs.json')}",
    ]


def worker(concurrency: int, queue: str | None = None) -> list[str]:
    return [
        # Where they share a processor, recall comes before extraction.
        *("nice", "-n", "5", *_CELERY, "worker"),
        f"--concurrency={concurrency}",
        *([f"--queues={queue}"] if queue else []),
        *("--without-gossip", "--without-mingle", "--without-heartbeat"),
    ]


def beat() -> list[str]:
    return [*_CELERY, "beat", f"--schedule={settings.HOME / 'run' / 'beat-schedule'}"]


def environment() -> dict[str, str]:
    defaults = {
        # Idle threads and spare heaps would only take memory; the encoder has its own threads.
        "OPENBLAS_NUM_THREADS": "1",
        "MALLOC_ARENA_MAX": "2",
        "CELERY_SKIP_CHECKS": "1",
    }
    return defaults | dict(os.environ) | {"MEMSTEWARD_HOME": str(settings.HOME)}


def become(command: list[str]) -> NoReturn:
    """Replace this process with the role's, so that signals reach it directly."""
    if is_locked(settings.HOME / "run" / "ready.lock") or (
        os.environ.get("DATABASE_URL") and os.environ.get("REDIS_URL")
    ):
        os.execvpe(command[0], command, environment())
    raise Refusal("Set DATABASE_URL and REDIS_URL to run this process alone, or use `up`.")


def require_free_port(host: str, port: int) -> None:
    # The web server would share a port with another of its kind, and they would split requests.
    if not 0 < port < 65536:
        raise Refusal(f"{port} is not a port; choose one from 1 to 65535.")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "Unknown host"
        raise Refusal(
            f"Cannot listen on port {port} of {host} ({cause.lower()}); choose another with --port."
        ) from error
