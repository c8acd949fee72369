"""The installation's secrets: read from the environment or the home, and made only once."""

import base64
import os
import secrets
import tempfile
from contextlib import suppress

from memsteward.home import Home
from memsteward.refusal import Refusal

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
            name, _, value = line.partition("=")
            stored[name.strip()] = value.strip()
    return {name: value for name in NAMES if (value := os.environ.get(name) or stored.get(name))}


def missing(home: Home) -> list[str]:
    known = read(home)
    return [name for name in NAMES if name not in known]


def create(home: Home) -> None:
    """Write the missing secrets, readable by the owner alone. An existing file is left as it is."""
    fresh = generate()
    with tempfile.NamedTemporaryFile("w", dir=home.path) as draft:
        draft.write(as_env_file({name: fresh[name] for name in missing(home)}))
        draft.flush()
        os.fsync(draft.fileno())
        with suppress(FileExistsError):
            os.link(draft.name, home.secrets)


def decode(name: str, text: str) -> bytes:
    with suppress(ValueError):
        if len(key := base64.b16decode(text.strip(), casefold=True)) == KEY_BYTES:
            return key
    raise Refusal(f"A key in {name} must be 64 hex digits, as `openssl rand -hex 32` prints.")
