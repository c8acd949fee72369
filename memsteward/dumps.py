"""Copies one database to a file and back: Postgres with its own tools, SQLite with its API."""

import os
import re
import sqlite3
import subprocess
import tempfile
from contextlib import closing, suppress
from pathlib import Path
from typing import IO

from django.db import connections
from psycopg.conninfo import make_conninfo

from memsteward.embedded.programs import program
from memsteward.installation import sqlite_file
from memsteward.refusal import Refusal, first_line

_STAMP = re.compile(r"^[0-9a-f]{32}:[0-9a-f]{64}$", re.MULTILINE)


def suffix(alias: str) -> str:
    return ".sqlite3" if sqlite_file(alias) else ".dump"


def dump(alias: str, file: Path) -> None:
    """The file appears only once it is whole and on disk."""
    draft = file.with_name(f"{file.name}.partial")
    draft.touch(mode=0o600)
    try:
        if live := sqlite_file(alias):
            _copy_sqlite(live, draft)
        else:
            # The unlogged tables are the working copy of the vectors, which is not sealed.
            options = ["--format=custom", "--no-unlogged-table-data", f"--file={draft}"]
            _run(["pg_dump", *options, _address(alias)], alias)
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        draft.rename(file)
    finally:
        draft.unlink(missing_ok=True)


def stamp_in(alias: str, file: Path) -> str:
    """The stamp of the installation that a backup of this database was taken from."""
    if not file.is_file():
        raise Refusal(f"There is no file {file}.")
    with suppress(sqlite3.Error, Refusal):
        if sqlite_file(alias):
            with closing(_read_only(file)) as backup:
                if backup.execute("PRAGMA quick_check").fetchone() == ("ok",):
                    return str(backup.execute("SELECT stamp FROM installation").fetchone()[0])
        else:
            rows = ["pg_restore", "--data-only", "--table=installation", "--file=-", str(file)]
            contents = _run(["pg_restore", "--list", str(file)], alias)
            holds_data = " profiles_" in contents
            if holds_data == (alias == "default") and (found := _STAMP.search(_run(rows, alias))):
                return found[0]
    kind = "database" if alias == "default" else "key store"
    raise Refusal(f"{file} is damaged, or is not a backup of this kind of {kind}.")


def load(alias: str, file: Path) -> None:
    """Replace the database's whole contents in one transaction, or change nothing."""
    connections[alias].close()
    if live := sqlite_file(alias):
        live.touch(mode=0o600)
        _copy_sqlite(file, live)
        return
    with tempfile.NamedTemporaryFile() as script, tempfile.TemporaryFile() as dumped:
        _run(["pg_restore", "--no-owner", "--no-acl", "--file=-", str(file)], alias, into=dumped)
        dumped.seek(0)
        script.write(b"DROP SCHEMA public CASCADE; CREATE SCHEMA public;\n")
        # Servers before version 17 do not know this setting.
        script.writelines(line for line in dumped if line != b"SET transaction_timeout = 0;\n")
        script.flush()
        options = ["--no-psqlrc", "--single-transaction", "--set=ON_ERROR_STOP=1", "--quiet"]
        options += ["--command=SET client_min_messages=error", f"--file={script.name}"]
        _run(["psql", *options, _address(alias)], alias)
    with connections[alias].cursor() as cursor:
        cursor.execute("ANALYZE")


def _read_only(file: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True, timeout=60)


def _copy_sqlite(source: Path, target: Path) -> None:
    with closing(_read_only(source)) as old, closing(sqlite3.connect(target)) as new:
        old.backup(new)


def _address(alias: str) -> str:
    parameters = connections[alias].get_connection_params()
    plain = {k: str(v) for k, v in parameters.items() if isinstance(v, str | int)}
    plain.pop("password", None)
    plain.pop("prepare_threshold", None)  # An option of psycopg, which libpq refuses.
    return f"--dbname={make_conninfo(**plain)}"


def _run(command: list[str], alias: str, into: IO[bytes] | None = None) -> str:
    # In the environment, the password stays out of the list of processes.
    password = {"PGPASSWORD": connections[alias].settings_dict["PASSWORD"]}
    done = subprocess.run(
        [str(program(command[0])), *command[1:]],
        env=os.environ | password,
        stdout=into or subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
    if done.returncode:
        cause = first_line(done.stderr)
        raise Refusal(f"{command[0]} failed, and nothing was changed ({cause}).")
    return done.stdout
