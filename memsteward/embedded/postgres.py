import os
import pwd
import shutil
import signal
import subprocess
from pathlib import Path
from typing import Any

import psycopg

from memsteward.embedded.programs import program
from memsteward.home import Home, cache_folder
from memsteward.processes import Child
from memsteward.refusal import Refusal, first_line

USER = "memsteward"

SETTINGS = {
    # The only way in is a socket inside the data folder, which no other user can open.
    "listen_addresses": "",
    "port": "5432",
    "unix_socket_directories": ".",
    # Statements, their parameters and an error's details can all hold vectors.
    "log_statement": "none",
    "log_min_error_statement": "panic",
    "log_parameter_max_length": "0",
    "log_parameter_max_length_on_error": "0",
    "log_error_verbosity": "terse",
    "log_checkpoints": "off",
    "shared_buffers": "128MB",
    "max_locks_per_transaction": "256",
    "random_page_cost": "1.1",
    "jit": "off",
    "io_method": "sync",
    "timezone": "UTC",
}
DISPOSABLE = {"fsync": "off", "synchronous_commit": "off", "shared_buffers": "32MB"}


def address(home: Home) -> dict[str, Any]:
    host = str(home.postgres_sockets)
    return {"host": host, "port": SETTINGS["port"], "user": USER, "dbname": "postgres"}


def is_ready(home: Home) -> bool:
    try:
        psycopg.connect(**address(home)).close()
    except psycopg.OperationalError:
        return False
    return True


def server(home: Home, *, durable: bool = True) -> Child:
    """The home's Postgres, initialised if need be and not yet started."""
    if not (home.postgres / "PG_VERSION").exists():
        _initialise(home, durable=durable)
    settings = SETTINGS if durable else SETTINGS | DISPOSABLE
    data, options = _launch_in(home.postgres)
    return Child(
        "postgres",
        [program("postgres"), "-D", data, *(f"--{k}={v}" for k, v in settings.items())],
        log=home.logs / "postgres.log",
        stop_signal=signal.SIGINT,
        orphan_signal=signal.SIGINT,
        options=options,
    )


def _initialise(home: Home, *, durable: bool) -> None:
    if any(home.postgres.glob("*")):
        raise Refusal(f"{home.postgres} is damaged; move it away and use `memsteward restore`.")
    # Built aside and renamed, so that an interrupted first start leaves no half-made cluster.
    draft = home.path / "postgres.new"
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(mode=0o700)
    data, options = _launch_in(draft)
    command = [str(program("initdb")), "-D", data, "-U", USER, "--auth=trust", "--encoding=UTF8"]
    command += ["--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
    if not durable:
        command.append("--no-sync")
    try:
        subprocess.run(command, check=True, capture_output=True, text=True, **options)
    except PermissionError as error:
        raise Refusal(
            f"Postgres does not run as root, and no other user can reach {cache_folder()}; "
            "set MEMSTEWARD_CACHE to a folder that all users can read."
        ) from error
    except subprocess.CalledProcessError as error:
        cause = first_line(error.stderr)
        raise Refusal(f"Postgres could not create its files in {home.path} ({cause}).") from error
    draft.rename(home.postgres)


def _launch_in(folder: Path) -> tuple[str, dict[str, Any]]:
    """How Postgres should name its data folder, and the options to start it with."""
    options: dict[str, Any] = {"cwd": folder, "env": {"PATH": os.defpath, "LC_ALL": "C"}}
    if os.geteuid() != 0:
        return str(folder), options
    # Postgres refuses root. Another user cannot walk through the private home, so the process
    # enters its folder before it changes user, and from there on names it by way of /proc.
    user = pwd.getpwnam("nobody")
    if folder.stat().st_uid != user.pw_uid:
        for path in (*folder.rglob("*"), folder):
            os.lchown(path, user.pw_uid, user.pw_gid)
    options |= {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
    return "/proc/self/cwd", options
