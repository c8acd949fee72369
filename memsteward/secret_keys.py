"""The installation's secrets: read from the environment or the home, and made only once."""

import os
import secrets
import tempfile
from contextlib import suppress

import psycopg

from memsteward.connections import parameters_in
from memsteward.home import Home
from memsteward.refusal import Refusal, unreachable

MASTER_KEYS = "MEMSTEWARD_MASTER_KEYS"
LOOKUP_KEY = "MEMSTEWARD_LOOKUP_KEY"
SECRET_KEY = "MEMSTEWARD_SECRET_KEY"
NAMES = (MASTER_KEYS, LOOKUP_KEY, SECRET_KEY)
KEY_BYTES = 32


def generate() -> dict[str, str]:
    return {
        MASTER_KEYS: secrets.token_hex(KEY_BYTES),
        LOOKUP_KEY: secrets.token_hex(KEY_BYTES),
        SECRET_KEY: secrets.token_urlsafe(48),
    }


def as_env_file(values: dict[str, str]) -> str:
    return "".join(f"{name}={value}\n" for name, value in values.items())


def read(home: Home) -> dict[str, str]:
    """The secrets that are set. The environment wins over the home's file."""
    stored: dict[str, str] = {}
    with suppress(FileNotFoundError, NotADirectoryError):
        for line in home.secrets.read_text().splitlines():
            name, _, text = line.partition("=")
            stored[name.strip()] = text.strip()
    return {name: value for name in NAMES if (value := os.environ.get(name) or stored.get(name))}


def missing(home: Home) -> list[str]:
    known = read(home)
    return [name for name in NAMES if name not in known]


def ensure(home: Home, *, may_create: bool = True) -> None:
    """Make the secrets on a first start. Over existing data, new ones would open nothing."""
    if missing(home) and may_create and not _has_data(home):
        _create(home)
    if absent := missing(home):
        raise Refusal(
            f"The data of this installation needs {', '.join(absent)}, which neither the "
            f"environment nor {home.secrets} holds; put the original back."
        )


def _has_data(home: Home) -> bool:
    if home.postgres.exists() or (home.key_store.exists() and home.key_store.stat().st_size):
        return True
    if not (address := parameters_in("DATABASE_URL")):
        return False
    try:
        with psycopg.connect(**address) as database:
            return database.execute("SELECT to_regclass('installation')").fetchone() != (None,)
    except psycopg.Error as error:
        raise unreachable("DATABASE_URL", error) from error


def _create(home: Home) -> None:
    """Readable by the owner alone. Of two first starts at once, one wins and both use its file."""
    fresh = generate()
    with tempfile.NamedTemporaryFile("w", dir=home.path) as draft:
        draft.write(as_env_file({name: fresh[name] for name in missing(home)}))
        draft.flush()
        os.fsync(draft.fileno())
        with suppress(FileExistsError):
            os.link(draft.name, home.secrets)


def decode(name: str, text: str) -> bytes:
    with suppress(ValueError):
        if len(key := bytes.fromhex(text)) == KEY_BYTES:
            return key
    raise Refusal(f"A key in {name} must be 64 hex digits, as `openssl rand -hex 32` prints.")
