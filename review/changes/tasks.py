from celery import shared_task

from profiles.dispatch import send
from review.changes import chain, verifying


@shared_task
def chain_changes() -> None:
    if chain.extend():
        send("review.changes.tasks.chain_changes")


@shared_task
def verify_changes() -> None:
    if verifying.continue_daily_check():
        send("review.changes.tasks.verify_changes")
