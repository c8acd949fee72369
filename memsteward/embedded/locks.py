"""File locks, which the system frees however their holder ends."""

import fcntl
from pathlib import Path
from typing import IO


def try_lock(path: Path, mode: int = fcntl.LOCK_EX) -> IO[str] | None:
    """The open lock, held until it is closed here and in every child that inherits it."""
    lock = path.open("a")
    try:
        fcntl.flock(lock, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        lock.close()
        return None
    return lock


def wait_for_lock(path: Path) -> IO[str]:
    lock = path.open("a")
    fcntl.flock(lock, fcntl.LOCK_EX)
    return lock


def is_locked(path: Path) -> bool:
    if lock := try_lock(path, fcntl.LOCK_SH):
        lock.close()
    return lock is None
