"""Keeps a set of processes running until it is told to stop."""

import signal
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

from memsteward.processes import Child

GRACE_SECONDS = 8
LONGEST_PAUSE_SECONDS = 30


@contextmanager
def started(children: Sequence[Child]) -> Iterator[None]:
    begun = []
    try:
        for child in children:
            child.start()
            begun.append(child)
        yield
    finally:
        # A second Ctrl-C must not cut the shutdown short.
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, signal.SIG_IGN)
        for child in begun:
            child.ask_to_stop()
        deadline = time.monotonic() + GRACE_SECONDS
        for child in begun:
            child.reap(max(0, deadline - time.monotonic()))


def record_pid(child: Child, folder: Path) -> None:
    (folder / f"{child.name}.pid").write_text(str(child.process.pid))


def watch(children: Sequence[Child], pid_folder: Path) -> NoReturn:
    """Restart whatever ends: at once the first time, then ever more slowly if it keeps ending."""
    pause = {child.name: 0.5 for child in children}
    not_before = {child.name: 0.0 for child in children}
    while True:
        for child in children:
            child.rotate_log()
            now = time.monotonic()
            if child.running or now < not_before[child.name]:
                continue
            print(f"The {child.name} process ended; restarting it ({child.log}).", file=sys.stderr)
            child.reap()
            child.start()
            record_pid(child, pid_folder)
            was_steady = now > not_before[child.name] + LONGEST_PAUSE_SECONDS
            doubled = min(pause[child.name] * 2, LONGEST_PAUSE_SECONDS)
            pause[child.name] = 0.5 if was_steady else doubled
            not_before[child.name] = now + pause[child.name]
        time.sleep(0.25)
