from uuid import UUID

from celery import shared_task

from profiles.dispatch import send
from review.home import intakes


@shared_task
def retry_intakes(project_id: str, after: str) -> None:
    if cursor := intakes.retry_batch(UUID(project_id), UUID(after)):
        send("review.home.tasks.retry_intakes", project_id, cursor)
