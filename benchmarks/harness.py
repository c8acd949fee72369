"""What every benchmark shares: a throwaway installation, an HTTP client, and timings.

Importing this module sets Django up in a new home, so import it before any model:

    from benchmarks import harness, population

    with harness.installation() as site:
        population.load(site.project, subjects=100, memories=50)
        print(harness.timed(lambda _: site.client().get("profile", user_id="user-0"), range(200)))
"""

import atexit
import http.client
import os
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, TypeVar
from urllib.parse import urlencode

import django
import orjson
from django.db import connections

from memsteward import secret_keys
from memsteward.home import Home
from tests.support.stack import Stack

T = TypeVar("T")
# A benchmark fills its databases with sample data, so it must never inherit real ones.
SHARED = {"MEMSTEWARD_CACHE", "MEMSTEWARD_CONDA_CHANNEL", "MEMSTEWARD_ENCODER_DIR"}


def _set_up_django() -> Path:
    for name in list(os.environ):
        ours = name.startswith("MEMSTEWARD_") or name.endswith(("DATABASE_URL", "REDIS_URL"))
        if ours and name not in SHARED:
            del os.environ[name]
    folder = Path(tempfile.mkdtemp(prefix="memsteward-bench-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    home = Home(folder / "home")
    home.create()
    secret_keys.ensure(home)
    os.environ.update(MEMSTEWARD_HOME=str(home.path), DJANGO_SETTINGS_MODULE="memsteward.settings")
    django.setup()
    return home.path


HOME = _set_up_django()

from privacy.erasure import partitions  # noqa: E402
from profiles.models import Project  # noqa: E402
from profiles.projects import ensure_project, issue_key  # noqa: E402


class Client:
    """JSON over one kept-alive connection. Give each thread its own."""

    def __init__(self, port: int, key: str = "", prefix: str = "/api/v1/") -> None:
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
        self.headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        self.prefix, self.used_at = prefix, 0.0

    def get(self, path: str, **query: Any) -> Any:
        return self.send("GET", f"{path}?{urlencode(query)}")

    def post(self, path: str, **body: Any) -> Any:
        return self.send("POST", path, orjson.dumps(body))

    def send(self, method: str, path: str, body: bytes | None = None) -> Any:
        """Raises for any status but 2xx, so that no error is ever timed as an answer."""
        if time.monotonic() - self.used_at > 20:
            self.connection.close()  # The server hangs up on one that is idle for 30 seconds.
        self.used_at = time.monotonic()
        self.connection.request(method, self.prefix + path, body, self.headers)
        response = self.connection.getresponse()
        answer = response.read()
        if response.status >= 300:
            raise RuntimeError(f"{method} {path}: {response.status} {answer[:300]!r}")
        return orjson.loads(answer) if answer else None


@dataclass(frozen=True)
class Site:
    stack: Stack
    project: Project
    key: str

    def client(self) -> Client:
        return Client(self.stack.port, self.key)


@contextmanager
def installation(**env: str) -> Iterator[Site]:
    """`up` with its default settings. This process's ORM reaches the same databases."""
    with Stack(HOME, **env) as stack:
        stack.start()
        partitions.claim_tending()  # Or the day's rewrite of every partition would be timed too.
        project = ensure_project("Benchmark", is_sample=True)
        try:
            yield Site(stack, project, issue_key(project, name="benchmark")[1])
        finally:
            connections.close_all()


def settle() -> None:
    """Do now the one-off work that follows a bulk load, or it would fall among the timings."""
    with connections["default"].cursor() as cursor:
        cursor.execute("VACUUM")
        cursor.execute("CHECKPOINT")


def data_files() -> Iterator[BinaryIO]:
    for path in (*(HOME / "postgres" / "base").glob("*/*"), HOME / "keys.sqlite3"):
        with suppress(FileNotFoundError), path.open("rb", buffering=0) as file:
            yield file


def cache_files() -> None:
    """Or whatever was written last would be in memory, and the rest perhaps on disk."""
    scratch = bytearray(1 << 20)
    for file in data_files():
        while file.readinto(scratch):
            pass


def evict_files() -> None:
    for file in data_files():
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


@dataclass
class Timings:
    """In milliseconds."""

    samples: list[float] = field(default_factory=list)

    @contextmanager
    def measure(self) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.samples.append((time.perf_counter() - started) * 1000)

    @property
    def median(self) -> float:
        return statistics.median(self.samples)

    def percentile(self, rank: float) -> float:
        ordered = sorted(self.samples)
        return ordered[min(int(len(ordered) * rank / 100), len(ordered) - 1)]

    def __str__(self) -> str:
        count = len(self.samples)
        return f"median {self.median:.2f} ms, p99 {self.percentile(99):.2f} ms (n={count})"


def timed(call: Callable[[T], object], inputs: Iterable[T], into: Timings | None = None) -> Timings:
    timings = into or Timings()
    for each in inputs:
        with timings.measure():
            call(each)
    return timings


def print_table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, ready for the docs."""
    for row in (heads, ["---"] * len(heads), *rows):
        cells = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |")
    print(flush=True)
