"""One action over many items: frozen at the preview, with a result for each, and undoable."""

from contextlib import suppress
from datetime import timedelta
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from profiles.dispatch import send_on_commit
from profiles.edits import Actor
from profiles.errors import Gone, Refusal, Stale
from profiles.models import Change, Project
from review.access.permissions import GRANTS, Permission, role_in
from review.models import Action, Batch, BatchEntry, Harm, Kind
from review.queue import deciding
from review.queue.lanes import Filters, lanes
from review.queue.waiting import first_of

MOST_ITEMS = 10_000
PREVIEW_LIFE = timedelta(days=1)
UNDER_WAY = (Batch.State.RUNNING, Batch.State.UNDOING)
Result = BatchEntry.Result


@transaction.atomic
def preview(project: Project, filters: Filters, batch: Batch) -> Batch:
    """Freeze what matches now. Disputes, audits and high-harm approvals each need a look."""
    chosen = [
        lane
        for lane in lanes(project, filters)
        if lane.kind not in (Kind.AUDIT, Kind.DISPUTE)
        and not (batch.action == Action.APPROVE and lane.harm == Harm.HIGH)
    ]
    batch.project = project
    batch.save()
    BatchEntry.objects.bulk_create(
        BatchEntry(
            batch=batch,
            subject_id=item.subject_id,
            item_id=item.id,
            memory_id=item.memory_id,
            version=item.version,
        )
        for item in first_of(project, chosen, MOST_ITEMS)
        if item.memory_id
    )
    return batch


def start(batch: Batch, reviewer: User, *, undo: bool) -> None:
    """Does the first few at once, so that a small batch needs no worker."""
    ready = [Batch.State.RUNNING, Batch.State.DONE] if undo else [Batch.State.PREVIEW]
    state = Batch.State.UNDOING if undo else Batch.State.RUNNING
    if Batch.objects.filter(id=batch.id, state__in=ready).update(state=state, reviewer=reviewer):
        advance(batch.id, 15)


def advance(batch_id: UUID, steps: int = 200) -> None:
    if all(step(batch_id) for _ in range(steps)):
        send_on_commit("review.tasks.advance_batch", batch_id)


@transaction.atomic
def step(batch_id: UUID) -> bool:
    """One entry and its result in one transaction. Returns whether there may be another."""
    under_way = Batch.objects.filter(id=batch_id, state__in=UNDER_WAY)
    batch = under_way.select_related("project").select_for_update(of=["self"], no_key=True).first()
    if batch is None:
        return False
    running = batch.state == Batch.State.RUNNING
    due = batch.entries.filter(result=Result.WAITING if running else Result.DONE)
    entry = due.order_by("id" if running else "-id").first()
    role = role_in(batch.project, batch.reviewer) if batch.reviewer else None
    granted = GRANTS[role] if role else set()
    if entry is None or Permission.REVIEW not in granted:
        finished = Batch.State.UNDONE if not running and entry is None else Batch.State.DONE
        under_way.update(state=finished)
        return False
    actor = Actor(Change.ActorKind.STAFF, str(batch.reviewer_id))
    if running:
        result = apply(batch, entry, actor, senior=Permission.MANAGE in granted)
    else:
        result = take_back(batch, entry, actor)
    due.filter(id=entry.id).update(result=result)
    return True


def apply(batch: Batch, entry: BatchEntry, actor: Actor, *, senior: bool) -> Result:
    choice = deciding.Choice(action=batch.action, version=entry.version, reason=batch.reason)
    try:
        deciding.decide(batch.project, entry.item_id, choice, actor, senior=senior, batch=batch)
    except (Stale, deciding.Settled, Gone):
        return Result.CHANGED
    except deciding.Leased:
        return Result.LEASED
    except Refusal:
        return Result.REFUSED
    return Result.DONE


def take_back(batch: Batch, entry: BatchEntry, actor: Actor) -> Result:
    ruling = batch.rulings.get(item_id=entry.item_id)
    with suppress(Refusal):
        if not ruling.undone_at:
            deciding.undo(ruling, actor)
        return Result.UNDONE
    return Result.KEPT


def drop_old_previews() -> None:
    cutoff = timezone.now() - PREVIEW_LIFE
    Batch.objects.filter(state=Batch.State.PREVIEW, created_at__lte=cutoff).delete()
