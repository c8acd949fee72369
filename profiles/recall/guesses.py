"""Pending guesses, for a caller who asks. They are marked, and stay out of the context."""

from collections.abc import Callable

from profiles.models import Memory
from profiles.recall.items import items_of
from profiles.recall.portrait import Hit, Portrait, Viewpoint
from profiles.recall.queries import Query
from profiles.recall.reading import Reading
from profiles.recall.table import Table
from profiles.sealing import Keyring
from profiles.vocabulary import GUESSES, Hold


def pending_guesses(
    reading: Reading,
    viewpoint: Viewpoint,
    query: Query,
    limit: int,
    cut_off: float,
    only: Callable[[Memory], bool] | None,
) -> list[Hit]:
    subject, kept = reading.subject, reading.kept
    if subject is None or subject.use_paused:
        return []
    waiting = Memory.objects.pending().consented().filter(subject=subject.id, source__in=GUESSES)
    waiting = waiting.filter(hold__in=[Hold.POOL, Hold.DOUBT]).exclude(id__in=reading.overlay.hides)
    items = items_of(Keyring().open_all(waiting), kept.policy, reading.now)
    return (
        Portrait(kept.snapshot, Table.of(items), kept.policy, viewpoint)
        .rank(query, limit, cut_off, only)
        .hits
    )
