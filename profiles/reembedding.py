"""Replace the vectors and offers that earlier models made. Until then, readers make their own."""

from contextlib import suppress
from uuid import UUID

from django.db.models import Q, QuerySet

from profiles import locks, vectors
from profiles.edits import SCHEDULER, editing
from profiles.encoder.runtime import encoder
from profiles.errors import Gone
from profiles.models import SealedVector

BATCH_SIZE = 100


def outdated() -> QuerySet[SealedVector]:
    name = vectors.models()
    # Unlike `<>`, two ranges use the index, so that finding none costs nothing.
    return SealedVector.objects.filter(Q(encoder__lt=name) | Q(encoder__gt=name))


def reembed(after: UUID | None = None) -> UUID | None:
    """One batch, a subject at a time. A run that meets an earlier one leaves the work to it."""
    with locks.holding("reembedding", wait=False) as mine:
        rows = outdated().filter(subject_id__gt=after or UUID(int=0))
        owners = rows.order_by("subject_id").values_list("subject_id", flat=True)[:BATCH_SIZE]
        room = BATCH_SIZE
        for subject_id in dict.fromkeys(owners if mine else ()):
            room -= reembed_subject(subject_id, room)
            if not room:
                return after or UUID(int=0)
            after = subject_id
        return after if mine and len(owners) == BATCH_SIZE else None


def reembed_subject(subject_id: UUID, most: int = BATCH_SIZE) -> int:
    """Returns how many were replaced. Under the lock, so that no erased vector comes back."""
    with suppress(Gone), editing(subject_id, SCHEDULER) as edit:
        ids = outdated().filter(subject=subject_id).values("memory_id")
        memories = edit.ring.open_all(edit.subject.memories.filter(id__in=ids)[:most])
        fresh = encoder().embed([memory.text for memory in memories])
        for memory, vector in zip(memories, fresh, strict=True):
            edit.ring.seal(memory).save(update_fields=["sealed"])
            vectors.store(edit.ring, memory, vector)
        return len(memories)
    return 0
