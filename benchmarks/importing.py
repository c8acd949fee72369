"""Imports beside the native call, the project export, and peak memory on a large file."""

import argparse
import csv
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import count, islice
from pathlib import Path
from typing import Any

import httpx2

from benchmarks import harness
from transfers.models import Import

FOLDER = harness.HOME.parent
START = datetime(2024, 3, 1, tzinfo=UTC)
# Sample data.
ASKED = ("I never eat cilantro", "What is a good gift?", "我住在杭州", "Thanks, that helps", "好的")
REPLY = "Here are a few things to consider before you decide, in order of importance. " * 10

Json = dict[str, Any]


def conversations(prefix: str) -> Iterator[Json]:
    """Ten messages each, and twenty conversations a user."""
    for number in count():
        at = (START + timedelta(minutes=number)).isoformat()
        pairs = ((("user", asked), ("assistant", REPLY)) for asked in ASKED)
        said = enumerate(message for pair in pairs for message in pair)
        yield {
            "user_id": f"{prefix}-{number // 20}",
            "session_id": f"s{number}",
            "messages": [{"role": r, "content": c, "id": str(i), "at": at} for i, (r, c) in said],
        }


def write(layout: str, chats: Iterator[Json], megabytes: float = float("inf")) -> Path:
    path = FOLDER / f"chats.{layout}"
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        file.write({"csv": "user_id,session_id,role,content,message_id,at\n"}.get(layout, ""))
        for number, chat in enumerate(chats):
            if layout == "csv":
                owner = chat["user_id"], chat["session_id"]
                table.writerows((*owner, *message.values()) for message in chat["messages"])
            else:
                before = "" if layout == "jsonl" else "," if number else "["
                file.write(f"{before}{json.dumps(chat)}\n")
            if number % 100 == 0 and file.tell() > megabytes * 1e6:
                break
        file.write("]" if layout == "json" else "")
    return path


def command(*arguments: object, stop_after: int = 0) -> tuple[float, float]:
    """Seconds and peak megabytes. It is interrupted once `stop_after` messages are applied."""
    started, stopped = time.perf_counter(), False
    line = [sys.executable, "-m", "memsteward", *map(str, arguments)]
    process = subprocess.Popen(line, stdout=subprocess.DEVNULL)
    running = Import.objects.filter(status=Import.Status.RUNNING, settled__gte=stop_after)
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        if stop_after and not stopped and running.exists():
            stopped = True
            process.send_signal(signal.SIGINT)
        time.sleep(0.05)
    if os.waitstatus_to_exitcode(ended[1]) != (130 if stop_after else 0):
        raise RuntimeError(f"{arguments} failed")
    return time.perf_counter() - started, ended[2].ru_maxrss / 1024


def uploaded(site: harness.Site, path: Path) -> float:
    started, client = time.perf_counter(), site.client()
    with path.open("rb") as file:
        job = httpx2.post(
            f"http://127.0.0.1:{site.stack.port}/api/v1/imports",
            headers={"Authorization": f"Bearer {site.key}"},
            files={"file": file},
            trust_env=False,
        ).json()
    while job["status"] in Import.UNDER_WAY:
        time.sleep(0.02)
        job = client.get(f"imports/{job['id']}")
    if job["status"] != Import.Status.DONE or job["problems"]:
        raise RuntimeError(job)
    return time.perf_counter() - started


def speeds(site: harness.Site, size: int) -> list[object]:
    client = site.client()
    chats = islice(conversations(f"native{size}"), size)
    native = harness.timed(lambda chat: client.post("messages", wait=True, **chat), chats)
    path = write("jsonl", islice(conversations(f"upload{size}"), size))
    first, again = uploaded(site, path), uploaded(site, path)
    export = FOLDER / f"export-{size}.jsonl"
    return [
        *(size * 10, sum(native.samples) / 1000, first, again),
        command("import_chats", path, "--project", f"a{size}")[0],
        command("export_project", export, "--project", f"a{size}")[0],
        command("import_chats", export, "--project", f"b{size}")[0],
    ]


def peaks(megabytes: float) -> Iterator[list[object]]:
    for layout in ("jsonl", "json", "csv"):
        for size in (megabytes / 100, megabytes):
            path = write(layout, conversations("large"), size)
            arguments = ("import_chats", path, "--project", f"{layout}{size}")
            yield [layout, size, "dry run", *command(*arguments, "--dry-run")]
            if layout == "jsonl":
                yield [layout, size, "read, then 300 applied", *command(*arguments, stop_after=300)]
            path.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--conversations", type=int, default=200)
    parser.add_argument("--megabytes", type=float, default=500, help="50 or more; 0 to skip")
    given = parser.parse_args()
    with harness.installation() as site:
        site.client().post("messages", wait=True, **next(conversations("warm")))
        uploaded(site, write("jsonl", islice(conversations("warm-worker"), 1)))
        heads = ["Messages", "POST messages, s", "Upload", "Again", "Command", "Export", "Restore"]
        harness.print_table(heads, [speeds(site, size) for size in (1, given.conversations)])
        if given.megabytes:
            harness.print_table(["File", "MB", "Run", "s", "Peak MB"], peaks(given.megabytes))


if __name__ == "__main__":
    main()
