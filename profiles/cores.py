"""While API calls overlap, keep their Python on one core and let their networks use any.

Only one thread runs Python at a time, so a second core adds nothing to it. But the kernel wakes
each thread on whichever core is idle, and then every hand-over pays for a wake-up and cold caches.
"""

import ctypes
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from time import monotonic
from typing import TypeVar, TypeVarTuple

Given = TypeVarTuple("Given")
Result = TypeVar("Result")

# Seconds until the home core is chosen again, so that two processes never share one for long.
LEASE = 1.0
# Empty where threads cannot be placed, as on macOS.
ALLOWED: set[int] = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set()
_libc = ctypes.PyDLL(None)


class _Thread(threading.local):
    core: int | None = None


@dataclass
class _Home:
    core: int = 0
    until: float = 0


_thread, _home = _Thread(), _Home()
_calls: list[None] = []


@contextmanager
def api_call() -> Iterator[None]:
    """The thread stays where this puts it, and so wakes there for its next call."""
    _place(_home_core() if _calls and len(ALLOWED) > 1 else None)
    _calls.append(None)
    try:
        yield
    finally:
        _calls.pop()


def _home_core() -> int | None:
    if monotonic() >= _home.until:
        if is_home():
            return None
        # This thread was free, so the kernel woke it where there is room.
        _home.core, _home.until = _libc.sched_getcpu(), monotonic() + LEASE
    return _home.core


def _place(core: int | None) -> None:
    if core != _thread.core:
        _thread.core = core
        _confine(ALLOWED if core is None else {core})


def _confine(cores: set[int]) -> None:
    # Only a hint: the system may lack it, a sandbox forbid it, or a container have lost the core.
    with suppress(OSError, AttributeError):
        os.sched_setaffinity(0, cores)


def is_home() -> bool:
    return _thread.core is not None


def roam() -> None:
    """For longer work that lets go of the interpreter, and so can use a core of its own."""
    _place(None)


# One for each other core. More would take turns in those cores' caches.
HELPERS = ThreadPoolExecutor(max(len(ALLOWED) - 1, 1), "helper", _confine, (ALLOWED,))


def aside(work: Callable[[*Given], Result], *given: *Given) -> Result:
    """For brief work that lets go of the interpreter. It must leave the home core to others."""
    return HELPERS.submit(work, *given).result() if is_home() else work(*given)
