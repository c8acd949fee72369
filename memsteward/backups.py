"""Backups keep the sealed data and the keys apart. The erasure ledger is in neither."""

from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.db import DatabaseError
from django.utils import timezone

from memsteward import connections, dumps, installation, key_backup_folder
from memsteward.refusal import Refusal, unreachable
from privacy.erasure import replay
from review.changes import anchors


def back_up(*, with_data: bool = True, with_keys: bool = True) -> list[Path]:
    if settings.DATA_BACKUP_DIR.resolve() == settings.KEY_BACKUP_DIR.resolve():
        raise Refusal("Backups of data and of keys must go to different folders.")
    installation.verify_key_backup_folder()
    moment = f"{timezone.now():%Y%m%dT%H%M%S.%fZ}"
    # Keys go second: one is committed before its ciphertext, so all the dump needs are there.
    wanted = [
        (with_data, "default", settings.DATA_BACKUP_DIR / f"data-{moment}.dump"),
        (with_keys, "keys", settings.KEY_BACKUP_DIR / f"keys-{moment}{dumps.suffix('keys')}"),
    ]
    files = {alias: file for chosen, alias, file in wanted if chosen}
    for alias, file in files.items():
        try:
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            dumps.dump(alias, file)
        except OSError as error:
            raise Refusal(f"Cannot write a backup to {file.parent} ({error.strerror}).") from error
    expire_key_backups()
    return list(files.values())


def expire_key_backups() -> None:
    """An erased key lives on in these files, so they are kept only for a short time."""
    oldest = timezone.now() - timedelta(days=settings.KEY_BACKUP_DAYS)
    for file in settings.KEY_BACKUP_DIR.glob("keys-????????T*"):
        if file.name < f"keys-{oldest:%Y%m%dT%H%M%S}":
            file.unlink(missing_ok=True)


def restore(*, data: Path | None, keys: Path | None) -> list[Path]:
    """Replace the database, the key store or both. Returns backups of what was replaced."""
    data_stamp = dumps.stamp_in("default", data) if data else installation.stamp_of("default")
    if data_stamp is None:
        raise Refusal("The database is empty; name a backup of it with --data as well.")
    keys_stamp = dumps.stamp_in("keys", keys) if keys else installation.stamp_of("keys")
    installation.verify_stamps(data_stamp, keys_stamp, str(keys or "the key store"))
    _require_all_stopped()
    if not installation.stamp_of("default") and not installation.stamp_of("keys"):
        key_backup_folder.mark(data_stamp)  # The installation begins again here.
    if data:
        # A damaged or outdated database may be past this, which is why it is being replaced.
        with suppress(DatabaseError):
            replay.record_outstanding()
    replaced = back_up(
        with_data=bool(data and installation.stamp_of("default")),
        with_keys=bool(keys and installation.stamp_of("keys")),
    )
    for alias, file in (("keys", keys), ("default", data)):
        if file:
            dumps.load(alias, file)
    if data:
        anchors.accept_restore()
    return replaced


def _require_all_stopped() -> None:
    """A process left running would lose what it acknowledges, and could serve erased memories."""
    try:
        count = connections.held_elsewhere()
    except DatabaseError as error:
        raise unreachable("DATABASE_URL", error) from error
    if count:
        raise Refusal(
            "Memsteward is still connected to this database; stop every web, worker and beat "
            "process first, on all hosts."
        )
