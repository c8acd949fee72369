"""Celery's entry points. Each takes ids only, and can run twice."""

from uuid import UUID

from celery import shared_task

from privacy.erasure import audit, inactivity, ledger, partitions, recipients, replay, workflow
from privacy.models import Erasure
from profiles.dispatch import send


@shared_task
def run_erasure(erasure_id: str) -> None:
    workflow.run(UUID(erasure_id))


@shared_task
def sweep_erasures() -> None:
    workflow.sweep()
    replay.catch_up()


@shared_task
def verify_again(erasure_id: str) -> None:
    if erasure := Erasure.objects.filter(id=erasure_id, status=Erasure.Status.COMPLETE).first():
        workflow.search(erasure, thorough=True)


@shared_task
def erase_inactive() -> None:
    inactivity.erase_inactive()


@shared_task
def tend_ledger() -> None:
    ledger.drop_expired_hashes()
    recipients.drop_user_ids()
    audit.audit()


@shared_task
def tend_vectors() -> None:
    for number in partitions.take_emptied():
        send("privacy.tasks.refill_vectors", UUID(int=0), number)
    if partitions.claim_tending():
        send("privacy.tasks.rewrite_partition", 0)


@shared_task
def rewrite_partition(number: str) -> None:
    """Clears out what the policy's own deletions left in the file, then goes on to the next."""
    try:
        partitions.rewrite(int(number))
    finally:
        if int(number) + 1 < partitions.PARTITIONS:
            send("privacy.tasks.rewrite_partition", int(number) + 1)
        else:
            send("privacy.tasks.refill_vectors")


@shared_task
def refill_vectors(after: str | None = None, partition: str | None = None) -> None:
    number = None if partition is None else int(partition)
    if cursor := partitions.refill(UUID(after) if after else None, number):
        ids = [cursor] if number is None else [cursor, number]
        send("privacy.tasks.refill_vectors", *ids)
