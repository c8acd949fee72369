"""Record what each recall showed."""

from profiles.models import Recall


def record(entry: Recall) -> None:
    entry.save(force_insert=True)


def flush() -> None:
    """Write what this process still holds."""
