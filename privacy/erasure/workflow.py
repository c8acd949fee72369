"""Carry out an erasure. Every step can be repeated, so a crash costs only the step it was in."""

import logging
from collections.abc import Callable
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from privacy import catalogue
from privacy.erasure import deletion, ledger, partitions, receipts, recipients, verifier
from privacy.erasure.hooks import NotYet
from privacy.erasure.tokens import unverified
from privacy.models import Erasure, LedgerEntry, LegalHold
from profiles import locks
from profiles.dispatch import redis_client, send, send_on_commit
from profiles.keystore.models import Key
from profiles.sealing import KEYS_PER_QUERY

logger = logging.getLogger(__name__)

Status, Step = Erasure.Status, Erasure.Step

# After this many it shows as failed, and is still tried again every hour.
MAX_ATTEMPTS = 5
FIRST_RETRY = timedelta(seconds=2)
LAST_RETRY = timedelta(hours=1)
# How long a sent task is trusted to run before the sweep sends it again.
RESEND_AFTER = timedelta(seconds=10)


class NotVerified(Exception):
    """The verifier found something, or could not find its control."""


def destroy_keys(erasure: Erasure) -> None:
    whole = erasure.subject_ids if erasure.is_whole else []
    erasure.count("keys", destroy(whole, erasure.retired_keys))


def destroy(subject_ids: list[UUID], key_ids: list[str]) -> int:
    destroyed = Key.objects.filter(subject_id__in=subject_ids).delete()[0]
    for start in range(0, len(key_ids), KEYS_PER_QUERY):
        batch = map(bytes.fromhex, key_ids[start : start + KEYS_PER_QUERY])
        destroyed += Key.objects.filter(id__in=list(batch)).delete()[0]
    return destroyed


def clear_caches(erasure: Erasure) -> None:
    client = redis_client()
    for subject_id in erasure.subject_ids:
        names = list(client.scan_iter(f"*{subject_id}*", count=5000))
        if names:
            client.delete(*names)
        erasure.count("redis", len(names))


def empty_vectors(erasure: Erasure) -> None:
    numbers = partitions.partitions_of(erasure.subject_ids)
    for number in numbers:
        partitions.empty(number)
    erasure.counts["partitions"] = len(numbers)


def search(erasure: Erasure, *, thorough: bool = False) -> bool:
    """Notes the verifier's checks on the erasure, and returns whether all passed."""
    target = verifier.Target(
        subject_ids=erasure.subject_ids,
        whole=erasure.is_whole,
        ids=[*erasure.memory_ids, *erasure.session_ids],
        key_ids=set(map(bytes.fromhex, erasure.retired_keys)),
        kept_tables={entry.table for entry in catalogue.entries() if entry.kept},
        thorough=thorough,
    )
    erasure.checks, erasure.verified_at = verifier.verify(target), timezone.now()
    erasure.save(update_fields=["checks", "verified_at"])
    return all(check["passed"] for check in erasure.checks)


def verify(erasure: Erasure) -> None:
    if not search(erasure):
        raise NotVerified


def sign(erasure: Erasure) -> None:
    """An erasure has one receipt for good: the first that reached the ledger."""
    is_replay = bool(erasure.receipt)
    details = {
        "receipt": erasure.receipt or receipts.issue(erasure, timezone.now()),
        "subject_ids": erasure.subject_ids if erasure.is_whole else [],
        "retired_keys": erasure.retired_keys,
    }
    entry = unverified(ledger.append_once(ledger.Kind.COMPLETED, erasure, details).token)
    with transaction.atomic():
        erasure.receipt = entry["receipt"]
        erasure.completed_at = erasure.completed_at or timezone.now()
        erasure.status, erasure.step, erasure.error = Status.COMPLETE, "", ""
        erasure.save()
        if not is_replay:
            recipients.announce(recipients.COMPLETED, erasure)
        if erasure.is_whole:
            # Nothing is left for these to wait for.
            overtaken = Erasure.objects.filter(status=Status.UNCONFIRMED)
            overtaken.filter(subject_ids__overlap=erasure.subject_ids).update(status=Status.QUEUED)


STEPS: dict[str, Callable[[Erasure], None]] = {
    Step.RECORD: ledger.record,
    Step.DELETE: deletion.delete,
    Step.KEYS: destroy_keys,
    Step.CACHES: clear_caches,
    Step.VECTORS: empty_vectors,
    Step.VERIFY: verify,
    Step.SIGN: sign,
}


def run(erasure_id: UUID, *, wait: bool = False) -> None:
    with locks.holding(f"erasure:{erasure_id}", wait=wait) as mine:
        erasure = Erasure.objects.filter(id=erasure_id).first()
        if not mine or erasure is None:
            return
        if erasure.status in (Status.UNCONFIRMED, Status.WITHDRAWN):
            ledger.record(erasure)
        elif erasure.status in (Status.QUEUED, Status.FAILED):
            try:
                _take_steps(erasure)
            except deletion.OnHold:
                Erasure.objects.filter(id=erasure.id).update(status=Status.HELD)
            except NotYet:
                return
            except Exception as error:
                logger.exception("Erasure %s stopped at step %s", erasure.id, erasure.step)
                _note_failure(erasure, error)


def _take_steps(erasure: Erasure) -> None:
    names = list(STEPS)
    for name in names[names.index(erasure.step) :]:
        erasure.step = name
        erasure.save(update_fields=["step", "counts"])
        STEPS[name](erasure)


def _note_failure(erasure: Erasure, error: Exception) -> None:
    attempts = min(erasure.attempts + 1, MAX_ATTEMPTS)
    gave_up = attempts == MAX_ATTEMPTS
    Erasure.objects.filter(id=erasure.id).runnable().update(
        attempts=attempts,
        error=type(error).__name__[:60],
        status=Status.FAILED if gave_up else Status.QUEUED,
        retry_at=timezone.now() + (LAST_RETRY if gave_up else FIRST_RETRY * 4**erasure.attempts),
        # What a request in flight left behind is deleted by going round again.
        step=Step.DELETE if isinstance(error, NotVerified) else erasure.step,
    )


def retry(erasure: Erasure) -> None:
    """Start again from the deleting; a complete erasure keeps its receipt."""
    resumable = [Status.QUEUED, Status.FAILED, Status.HELD, Status.COMPLETE]
    Erasure.objects.filter(id=erasure.id, status__in=resumable).update(
        status=Status.QUEUED, step=Step.RECORD, attempts=0, error="", retry_at=timezone.now()
    )
    send_on_commit("privacy.tasks.run_erasure", erasure.id, queue="erasure")


def resume_released() -> None:
    for erasure in Erasure.objects.filter(status=Status.HELD):
        if not LegalHold.objects.filter(subject__in=erasure.subject_ids).exists():
            retry(erasure)


def unrecorded() -> list[UUID]:
    """Chat requests, and withdrawals of them, that a crash kept out of the ledger."""
    found: list[UUID] = []
    for status, kind in ((Status.UNCONFIRMED, "asked"), (Status.WITHDRAWN, "withdrawn")):
        entry = LedgerEntry.objects.filter(erasure_id=OuterRef("id"), kind=kind)
        found += Erasure.objects.filter(~Exists(entry), status=status).values_list("id", flat=True)
    return found


def sweep() -> None:
    """Send what has come due, and whatever the broker or a dead worker lost."""
    resume_released()
    now = timezone.now()
    due = Erasure.objects.runnable().filter(retry_at__lte=now).order_by("retry_at")
    ids = list(due.values_list("id", flat=True)[:50])
    Erasure.objects.filter(id__in=ids).update(retry_at=now + RESEND_AFTER)
    for erasure_id in (*ids, *unrecorded()):
        send("privacy.tasks.run_erasure", erasure_id, queue="erasure")
