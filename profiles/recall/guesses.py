"""Pending guesses, for a caller who asks. They are marked, and stay out of the context."""

from collections.abc import Callable

from profiles import vectors
from profiles.models import Memory
from profiles.recall.items import Item
from profiles.recall.portrait import Hit, Portrait, Viewpoint
from profiles.recall.queries import Query
from profiles.recall.reading import Reading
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
    subject, kept, ring = reading.subject, reading.kept, Keyring()
    if subject is None or subject.use_paused:
        return []
    waiting = Memory.objects.pending().consented().filter(subject=subject.id, source__in=GUESSES)
    opened = ring.open_all(waiting.filter(hold__in=[Hold.POOL, Hold.DOUBT]))
    embeddings = vectors.load(ring, subject.id, [memory.id for memory in opened], only=True)
    items = [
        Item.of(memory, vector, kept.policy, reading.now)
        for memory, vector in zip(opened, embeddings, strict=True)
        if vector is not None and memory.id not in reading.overlay.hides
    ]
    return (
        Portrait(kept.snapshot, items, kept.policy, viewpoint)
        .rank(query, limit, cut_off, only)
        .hits
    )
