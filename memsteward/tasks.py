from celery import shared_task

from memsteward import backups


@shared_task
def expire_key_backups() -> None:
    backups.expire_key_backups()
