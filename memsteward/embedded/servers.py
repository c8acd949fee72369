"""Who runs a home's servers: `up` while it is running, and otherwise one command at a time.

Three locks say so. `up.lock` is held by `up`, and `ready.lock` too once the databases are
prepared. `servers.lock` is held by whoever started the servers and by the servers themselves,
so it is free only when the last of them has gone.
"""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import IO

from memsteward.embedded import postgres, valkey
from memsteward.embedded.locks import is_locked, try_lock, wait_for_lock
from memsteward.home import Home
from memsteward.processes import Child
from memsteward.refusal import Refusal

PATIENCE_SECONDS = 300


def _embedded() -> list[tuple[Callable[[Home], Child], Callable[[Home], bool]]]:
    kinds: dict[str, tuple[Callable[[Home], Child], Callable[[Home], bool]]] = {
        "DATABASE_URL": (postgres.server, postgres.is_ready),
        "REDIS_URL": (valkey.server, valkey.is_ready),
    }
    return [kind for variable, kind in kinds.items() if not os.environ.get(variable)]


@contextmanager
def alone(home: Home, *, or_else: str) -> Iterator[IO[str]]:
    """Hold the home against `up` and every other command; yields the servers' lock."""
    if not (up := try_lock(home.run / "up.lock")):
        raise Refusal(f"Memsteward is already running in {home.path}; {or_else}.")
    with up:
        lock = _wait_for_servers_lock(home, unless=lambda: False)
        assert lock
        with lock:
            yield lock


def announce_ready(home: Home) -> IO[str]:
    return wait_for_lock(home.run / "ready.lock")


@contextmanager
def running(home: Home, lock: IO[str]) -> Iterator[list[Child]]:
    """Start those servers that no URL replaces."""
    # With the lock in hand this file is stale, even if its process id has been given out again.
    (home.postgres / "postmaster.pid").unlink(missing_ok=True)
    children = []
    with ExitStack() as cleanup:
        for make, is_ready in _embedded():
            child = make(home)
            child.options["pass_fds"] = [lock.fileno()]
            child.start()
            cleanup.callback(child.stop)
            child.wait_until(partial(is_ready, home))
            children.append(child)
        yield children


@contextmanager
def borrowed(home: Home) -> Iterator[bool]:
    """Servers for one command's duration; yields whether they had to be started for it."""
    up_is_ready = partial(is_locked, home.run / "ready.lock")
    if _embedded() and (lock := _wait_for_servers_lock(home, unless=up_is_ready)):
        with lock, running(home, lock):
            yield True
    else:
        yield False


def _wait_for_servers_lock(home: Home, *, unless: Callable[[], bool]) -> IO[str] | None:
    for tenth in range(PATIENCE_SECONDS * 10):
        if unless():
            return None
        if lock := try_lock(home.run / "servers.lock"):
            return lock
        if tenth == 50:
            print(f"Waiting for another command that is using {home.path}…", file=sys.stderr)
        time.sleep(0.1)
    raise Refusal(f"Another command is still using {home.path}; try again when it has finished.")
