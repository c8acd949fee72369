"""Fetches the servers' programs from conda-forge into the shared cache, once."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from memsteward.embedded.locks import wait_for_lock
from memsteward.home import cache_folder
from memsteward.processes import PYTHON_MODULE
from memsteward.refusal import Refusal, first_line

# A data folder opens only under the major version that made it.
POSTGRES_MAJOR = 18
PACKAGES = (f"postgresql {POSTGRES_MAJOR}.*", "pgvector >=0.8", "valkey-server >=8")


def program(name: str) -> Path:
    prefix = cache_folder() / f"servers-{POSTGRES_MAJOR}"
    if not (prefix / "complete").exists():
        try:
            _install(prefix)
        except PermissionError as error:
            raise Refusal(
                f"Cannot write to {error.filename}; set MEMSTEWARD_CACHE to another folder."
            ) from error
    return prefix / "bin" / name


def _install(prefix: Path) -> None:
    # Under root these programs are run by another user, whatever root's umask is.
    umask = os.umask(0o022)
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with wait_for_lock(prefix.with_suffix(".lock")):
            if (prefix / "complete").exists():
                return
            print("Fetching Postgres, pgvector and Valkey (about 55 MB, once)…", file=sys.stderr)
            shutil.rmtree(prefix, ignore_errors=True)
            _download(prefix)
            (prefix / "complete").touch()
    finally:
        os.umask(umask)


def _download(prefix: Path) -> None:
    channel = os.environ.get("MEMSTEWARD_CONDA_CHANNEL") or "conda-forge"
    command = [*PYTHON_MODULE, "memsteward.embedded.download", channel, str(prefix), *PACKAGES]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        raise Refusal(
            f"Could not fetch Postgres and Valkey from {channel} ({first_line(done.stdout)}); "
            "check the connection, or set DATABASE_URL and REDIS_URL to servers of your own."
        )
