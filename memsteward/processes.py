"""Child processes that never outlive the process that started them."""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from memsteward.refusal import Refusal

# Blocks on a pipe from the parent. However the parent ends, SIGKILL included, the pipe closes.
_GUARD = 'read _; kill -s "$1" -- "-$2"'
LOG_BYTES = 50 * 1024 * 1024
# -P keeps the working folder off the import path.
PYTHON_MODULE = (sys.executable, "-P", "-m")


def end_with_launcher() -> None:
    """`uv run` passes signals on, but cannot pass on its own SIGKILL. Treat that as ours."""
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os._exit(1)

    with suppress(KeyError, OSError):
        if Path(f"/proc/{parent}/exe").samefile(os.environ["UV"]):
            threading.Thread(target=watch, daemon=True).start()


@dataclass
class Child:
    """A program in a process group of its own, watched by a guard that ends it with us."""

    name: str
    command: Sequence[str | Path]
    log: Path
    stop_signal: signal.Signals = signal.SIGTERM
    orphan_signal: signal.Signals = signal.SIGKILL
    options: dict[str, Any] = field(default_factory=dict)

    def start(self) -> None:
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=0,
                **self.options,
            )
        orphan_signal = self.orphan_signal.name.removeprefix("SIG")
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", _GUARD, "memsteward-guard", orphan_signal, str(self.process.pid)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )

    @property
    def running(self) -> bool:
        return self.process.poll() is None

    def wait_until(self, ready: Callable[[], bool], seconds: float = 180) -> None:
        deadline = time.monotonic() + seconds
        while not ready():
            if not self.running or time.monotonic() > deadline:
                raise Refusal(f"The {self.name} process did not start; {self.log} says why.")
            time.sleep(0.05)

    def ask_to_stop(self) -> None:
        self.process.send_signal(self.stop_signal)

    def reap(self, seconds: float = 0) -> None:
        """Give the program time to end, then end whatever is left of its group."""
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(seconds)
        if self._guard.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self._guard.kill()
            self._guard.communicate()
        self.process.wait()

    def stop(self, seconds: float = 30) -> None:
        self.ask_to_stop()
        self.reap(seconds)

    def rotate_log(self) -> None:
        with suppress(FileNotFoundError):
            if self.log.stat().st_size > LOG_BYTES:
                shutil.copyfile(self.log, self.log.with_suffix(".log.1"))
                os.truncate(self.log, 0)
