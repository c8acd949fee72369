"""Bring a restored database or key store up to the ledger, before anything is served from it."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import count
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Count, Max

from privacy.erasure import chat, holds, ledger, recipients, scopes, signing, tokens, workflow
from privacy.erasure.ledger import Kind
from privacy.erasure.tokens import Claims, NotGenuine
from privacy.models import Erasure, LedgerEntry
from profiles import forgetting, outbox, tombstones
from profiles.edits import SCHEDULER, Edit
from profiles.errors import NotAllowed
from profiles.keystore.models import LedgerMark
from profiles.models import Evidence, Project, Subject, Tombstone
from profiles.sealing import Keyring

Status, Step = Erasure.Status, Erasure.Step
HOLD_RESTORED = "Placed again after a restore: the ledger says that this request was on hold."


class LedgerMissing(Exception):
    """The storage lacks entries that the database knows of, so it may lack later ones too."""

    def __init__(self) -> None:
        super().__init__("its newest entries are missing")


def catch_up(*, starting: bool = False) -> int:
    """Returns how many erasures had to be carried out again. Raises if the ledger is not whole."""
    with ledger.locked():
        require_ledger(list_files=starting)
        replayed = {id_ for each in list(_unapplied()) if (id_ := _take_in(*each))}
        if starting:
            # A first entry, so that the loss of the ledger shows even before any erasure.
            ledger.signing_key()
    due = Erasure.objects.runnable().filter(id__in=replayed).order_by("cutoff")
    ids = list(due.values_list("id", flat=True))
    # Recipients may not have heard of an unfinished one. A finished one is not news, and its
    # user may since have come back to them.
    for erasure in due.filter(receipt="", recipients=None):
        subjects = Keyring().open_all(Subject.objects.filter(id__in=erasure.subject_ids))
        recipients.enlist(erasure, [subject.user_id for subject in subjects])
    for erasure_id in ids:
        workflow.run(erasure_id, wait=True)
    _destroy_restored_keys()
    return len(ids)


def is_behind() -> bool:
    """Cheap enough for a health check."""
    last = LedgerEntry.objects.aggregate(last=Max("sequence"))["last"] or 0
    if ledger.read(last + 1) is None:
        return False
    # An entry being written has its file a moment before its row.
    with ledger.locked():
        return not LedgerEntry.objects.filter(sequence=last + 1).exists()


def record_outstanding() -> None:
    """Before a database is replaced: whatever only it knows of goes in the ledger."""
    while outbox.deliver_batch():
        pass
    for erasure in Erasure.objects.exclude(status=Status.COMPLETE):
        ledger.record(erasure)


def require_ledger(*, list_files: bool) -> None:
    last = LedgerEntry.objects.order_by("sequence").last()
    stored = ledger.read(last.sequence) if last else None
    if last and stored is None:
        raise LedgerMissing
    if last and stored != last.token:
        raise NotGenuine(f"ledger entry {last.sequence} is not the one that the database took in")
    if list_files and (gap := ledger.first_gap()):
        raise NotGenuine(f"ledger entry {gap} is missing")


def _unapplied() -> Iterator[tuple[str, Claims]]:
    known = LedgerEntry.objects.aggregate(count=Count("*"), last=Max("sequence"))
    first, applied = known["count"] + 1, set()
    if known["count"] != (known["last"] or 0):
        applied = set(LedgerEntry.objects.values_list("sequence", flat=True))
        first = next(number for number in count(1) if number not in applied)
    if not (stored := list(ledger.stored(first))):
        return
    keys = signing.public_keys() + signing.announced_in(stored)
    before = LedgerEntry.objects.filter(sequence=first - 1).first()
    previous = tokens.digest(before.token) if before else ""
    for token, entry in tokens.chained(stored, keys, first=first, previous=previous):
        if entry["sequence"] not in applied:
            yield token, entry


@transaction.atomic
def _take_in(token: str, entry: Claims) -> str | None:
    """Use stops in the same transaction that marks the entry as applied."""
    kind, erasure_id = entry["kind"], entry["erasure_id"]
    LedgerEntry.objects.create(
        sequence=entry["sequence"], kind=kind, erasure_id=erasure_id, token=token
    )
    erasure = Erasure.objects.filter(id=erasure_id).first() if erasure_id else None
    if kind in (Kind.ASKED, Kind.INTENT):
        _request_again(erasure, entry)
    elif erasure and kind == Kind.WITHDRAWN:
        with suppress(NotAllowed):
            chat.withdraw(erasure, SCHEDULER)
    elif erasure and kind == Kind.COMPLETED and erasure.status != Status.COMPLETE:
        erasure.receipt = entry["receipt"]
        erasure.completed_at = datetime.fromisoformat(entry["at"])
        erasure.retired_keys = sorted({*erasure.retired_keys, *entry["retired_keys"]})
        erasure.status, erasure.step = Status.QUEUED, Step.DELETE
        erasure.save()
        holds.drop_restored(erasure)
    return str(erasure_id) if erasure_id else None


def _request_again(known: Erasure | None, entry: Claims) -> None:
    if known and known.status != Status.UNCONFIRMED:
        return
    if not Project.objects.filter(id=entry["project_id"]).exists():
        return
    lookups = [bytes.fromhex(lookup) for lookup in entry["lookups"]]
    erasure = known or Erasure(id=UUID(entry["erasure_id"]), lookup=lookups[0])
    for column in ledger.INTENT_COLUMNS:
        setattr(erasure, column, _parsed(column, entry[column]))
    with scopes.editing_all(erasure.subject_ids, erasure.actor) as edits:
        if entry["kind"] == Kind.ASKED:
            erasure.status = Status.UNCONFIRMED
            for edit in edits:
                named = edit.subject.memories.filter(id__in=erasure.memory_ids, hidden_at=None)
                forgetting.hide(edit, edit.ring.open_all(named))
        else:
            erasure.status = Status.QUEUED
            _stop_again(erasure, edits, lookups)
            if entry["held"] and edits:
                holds.place_on(edits[-1], HOLD_RESTORED, placed_by=str(erasure.id))
        # The request may have been taken down under another id, from the restored outbox.
        Erasure.objects.filter(question_id=erasure.question_id or UUID(int=0)).exclude(
            id=erasure.id
        ).delete()
        erasure.save()


def _parsed(column: str, value: Any) -> Any:
    if value is None:
        return None
    if column.endswith("_ids"):
        return [UUID(each) for each in value]
    if column in ("project_id", "question_id"):
        return UUID(value)
    is_time = column.endswith("_at") or column == "cutoff"
    return datetime.fromisoformat(value) if is_time else value


def _stop_again(erasure: Erasure, edits: list[Edit], lookups: list[bytes]) -> None:
    buried = Tombstone.objects.bulk_create(ledger.tombstones_of(erasure))
    if erasure.is_whole:
        scopes.bury(erasure, Tombstone.Kind.SUBJECT, lookups)
    # Here the same fact can have another id: a guest's, from before a merge.
    facts = {bytes(each.digest) for each in buried if each.kind == Tombstone.Kind.FACT}
    for edit in edits if facts else ():
        memories = edit.subject.memories.filter(said_at__lte=erasure.cutoff)
        if len(erasure.subject_ids) == 1:
            quoting = Evidence.objects.filter(turn_id__in=erasure.turn_ids)
            known = memories.filter(id__in=erasure.memory_ids).exists()
            memories = (
                memories.none() if known else memories.filter(id__in=quoting.values("memory"))
            )
        erasure.memory_ids += [
            memory.id
            for memory in edit.ring.open_all(memories)
            if tombstones.fact_digest(edit.subject, memory.value) in facts
        ]
    scopes.stop_use(erasure, edits)


def _destroy_restored_keys() -> None:
    """A backup of the key store brings destroyed keys back, whatever the database knows."""
    mark = LedgerMark.objects.first() or LedgerMark(id=1, sequence=0)
    completed = LedgerEntry.objects.filter(kind=Kind.COMPLETED, sequence__gt=mark.sequence)
    unfinished = set(Erasure.objects.open().values_list("id", flat=True))
    reached, blocked = mark.sequence, False
    for entry in completed.order_by("sequence").iterator():
        # One that is still to be run needs the old keys, to reseal what survives it.
        if entry.erasure_id in unfinished:
            blocked = True
            continue
        claims = tokens.unverified(entry.token)
        workflow.destroy(claims["subject_ids"], claims["retired_keys"])
        reached = reached if blocked else entry.sequence
    if reached != mark.sequence:
        mark.sequence = reached
        mark.save()
