"""Proof that every host sees the same folder of key backups.

A worker expires only the backups that it sees, and receipts promise that all of them expire. So an
installation marks one folder when it begins, and no other will do.
"""

from pathlib import Path

from django.conf import settings

from memsteward.refusal import Refusal


def mark(stamp: str) -> None:
    try:
        settings.KEY_BACKUP_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
        _marker(stamp).touch()
    except OSError as error:
        raise _unusable(error) from error


def require_marked(stamp: str) -> None:
    try:
        if _marker(stamp).exists():
            if not _is_the_default():
                _note_of_another().touch()
            return
        # So that deleting backups/ does not stop an installation that has only ever had one home.
        if _is_the_default() and not _note_of_another().exists():
            return
    except OSError as error:
        raise _unusable(error) from error
    raise Refusal(
        f"{settings.KEY_BACKUP_DIR} is not this installation's folder of key backups, so an erased "
        "key could outlast its receipt; name the same shared folder in MEMSTEWARD_KEY_BACKUP_DIR "
        f"on every host or, if it is lost, put an empty file {_marker(stamp).name} in a new one."
    )


def _is_the_default() -> bool:
    """With the folder and the key store in the home, whoever can open the one sees the other."""
    in_sqlite = settings.DATABASES["keys"]["ENGINE"] == "django.db.backends.sqlite3"
    return in_sqlite and settings.KEY_BACKUP_DIR == settings.HOME / "backups" / "keys"


def _note_of_another() -> Path:
    return settings.HOME / "key-backups-elsewhere"


def _marker(stamp: str) -> Path:
    return settings.KEY_BACKUP_DIR / f"installation-{stamp.partition(':')[0]}"


def _unusable(error: OSError) -> Refusal:
    return Refusal(f"Cannot use {settings.KEY_BACKUP_DIR} for key backups ({error.strerror}).")
