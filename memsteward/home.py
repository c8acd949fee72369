"""Where things are kept: one home for each installation, and a download cache that homes share."""

import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import platformdirs

from memsteward.refusal import Refusal

# A socket's path holds about 100 bytes, and ours also have to pass through URLs unquoted.
_FITS_A_SOCKET = re.compile(r"[\w/.-]{1,70}", re.ASCII)


def cache_folder() -> Path:
    if named := os.environ.get("MEMSTEWARD_CACHE"):
        return Path(named).expanduser().resolve()
    # Under root, Postgres runs as another user, who cannot reach programs in root's home.
    if os.geteuid() == 0:
        return Path("/var/cache/memsteward")
    return platformdirs.user_cache_path("memsteward")


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def from_environment(cls) -> Self:
        named = os.environ.get("MEMSTEWARD_HOME") or platformdirs.user_data_dir("memsteward")
        return cls(Path(named).expanduser().resolve())

    @property
    def secrets(self) -> Path:
        return self.path / "secrets.env"

    @property
    def key_store(self) -> Path:
        return self.path / "keys.sqlite3"

    @property
    def postgres(self) -> Path:
        return self.path / "postgres"

    @property
    def logs(self) -> Path:
        return self.path / "logs"

    @property
    def run(self) -> Path:
        """Locks, sockets and other files that mean nothing once everything has stopped."""
        return self.path / "run"

    @property
    def address(self) -> Path:
        """Holds the URL at which `up` last served, for the links that other commands mint."""
        return self.run / "address"

    @property
    def short_path(self) -> Path:
        """The home itself or, where no socket could be named under it, a link to it."""
        if _FITS_A_SOCKET.fullmatch(str(self.path)):
            return self.path
        digest = hashlib.sha256(os.fsencode(self.path)).hexdigest()[:16]
        return Path(f"/tmp/memsteward-{os.geteuid()}") / digest

    @property
    def postgres_sockets(self) -> Path:
        return self.short_path / "postgres"

    @property
    def valkey_socket(self) -> Path:
        return self.short_path / "run" / "valkey.sock"

    def base_url(self) -> str:
        if named := os.environ.get("MEMSTEWARD_BASE_URL"):
            if not named.startswith(("http://", "https://")):
                raise Refusal("MEMSTEWARD_BASE_URL must begin with http:// or https://.")
            return named.rstrip("/")
        return self.address.read_text() if self.address.exists() else "http://127.0.0.1:8000"

    def create(self) -> None:
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            # A folder with other things in it is not ours to close.
            if not any(self.path.iterdir()) and self.path.stat().st_uid == os.geteuid():
                self.path.chmod(0o700)
            for folder in (self.logs, self.run):
                folder.mkdir(mode=0o700, exist_ok=True)
            self._link_short_path()
        except OSError as error:
            raise Refusal(
                f"Cannot use {error.filename} ({error.strerror}); "
                "set MEMSTEWARD_HOME to a folder you can write to."
            ) from error

    def _link_short_path(self) -> None:
        link = self.short_path
        if link == self.path:
            return
        link.parent.mkdir(mode=0o700, exist_ok=True)
        if link.parent.lstat().st_uid != os.geteuid():
            raise Refusal(f"{link.parent} belongs to another user; remove it and start again.")
        if not link.is_symlink():
            link.symlink_to(self.path)
