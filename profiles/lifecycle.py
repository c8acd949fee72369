"""What time does to memories. Each function does one bounded batch, and can run twice."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from profiles.decay import is_dormant
from profiles.edits import SCHEDULER, Edit, editing
from profiles.errors import Gone
from profiles.models import Change, Memory, Project
from profiles.reasons import Reason
from profiles.vocabulary import ADMITTED, LIVE, Hold, Status
from profiles.writes import expire, readmit

BATCH_SIZE = 500


def for_each(memories: Iterable[Memory], act: Callable[[Edit, Memory], None]) -> None:
    """One edit a subject. `act` gets each memory afresh under the lock, to check it again."""
    by_subject: dict[UUID, list[UUID]] = defaultdict(list)
    for memory in memories:
        by_subject[memory.subject_id].append(memory.id)
    for subject_id, memory_ids in by_subject.items():
        with suppress(Gone), editing(subject_id, SCHEDULER) as edit:
            for memory_id in memory_ids:
                with suppress(Gone):
                    act(edit, edit.memory(memory_id))


def batch_after(memories: QuerySet[Memory], after: UUID | None) -> list[Memory]:
    ordered = memories.defer("sealed").order_by("id")
    return list((ordered.filter(id__gt=after) if after else ordered)[:BATCH_SIZE])


def cursor_of(batch: Sequence[Memory]) -> UUID | None:
    return batch[-1].id if len(batch) == BATCH_SIZE else None


def expire_overdue(after: UUID | None = None) -> UUID | None:
    """Temporary memories, pending ones (the pool too) and long-dormant ones."""
    overdue = Memory.objects.visible().filter(status__in=LIVE, expires_at__lte=timezone.now())
    batch = batch_after(overdue, after)

    def act(edit: Edit, memory: Memory) -> None:
        if memory.status_at(edit.now) != memory.status:
            expire(edit, memory)

    for_each(batch, act)
    return cursor_of(batch)


def release_cooled(after: UUID | None = None) -> UUID | None:
    cooling = Memory.objects.pending().filter(hold=Hold.COOLDOWN)
    batch = batch_after(cooling.select_related("project", "session"), after)
    now = timezone.now()

    def has_cooled(memory: Memory) -> bool:
        limits = memory.project.policy.limits
        session_over = not memory.session or memory.session.last_at + limits.session_gap <= now
        return session_over and memory.said_at + limits.cooldown <= now

    def act(edit: Edit, memory: Memory) -> None:
        if memory.hold == Hold.COOLDOWN:
            readmit(
                edit, memory, Change.Action.RELEASED, Reason.COOLED_DOWN, lifted=[Hold.COOLDOWN]
            )

    for_each(filter(has_cooled, batch), act)
    return cursor_of(batch)


def decay(after: UUID | None = None) -> UUID | None:
    """Put faded memories to sleep, and wake those that a new policy no longer counts as faded."""
    admitted = Memory.objects.visible().filter(status__in=[Status.ACTIVE, Status.DORMANT])
    batch = batch_after(admitted, after)
    projects = Project.objects.in_bulk({memory.project_id for memory in batch})
    now = timezone.now()

    def is_misfiled(memory: Memory) -> bool:
        faded = is_dormant(memory, projects[memory.project_id].policy, now)
        return memory.status_at(now) == (Status.ACTIVE if faded else Status.DORMANT)

    def act(edit: Edit, memory: Memory) -> None:
        if is_misfiled(memory) and memory.status == Status.DORMANT:
            readmit(edit, memory, Change.Action.REVIVED, Reason.POLICY_CHANGED, lifted=ADMITTED)
        elif is_misfiled(memory):
            state = {"status": Status.DORMANT, "expires_at": now + edit.policy.limits.dormant_ttl}
            edit.change(memory, Change.Action.DORMANT, [Reason.DECAYED], state)

    for_each(filter(is_misfiled, batch), act)
    return cursor_of(batch)
