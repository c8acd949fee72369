"""Carry news up to the apps that `profiles` may not import.

settings.OUTBOX_CONSUMERS maps a topic to the dotted paths of functions that take an
OutboxMessage. They run in the transaction that deletes it, so their own rows are written once.
settings.OUTBOX_FOLLOWERS does the same for the projects that have asked for news.
"""

import logging
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.module_loading import import_string

from profiles.dispatch import send_on_commit
from profiles.models import OutboxMessage

logger = logging.getLogger(__name__)

MEMORY_CHANGED = "memory.changed"  # edit_id
EDIT_UNDONE = "edit.undone"  # edit_id
QUESTION_RAISED = "question.raised"  # question_id
DELETION_ASKED = "deletion.asked"  # question_id: asked in chat, hidden, not yet confirmed
DELETION_CONFIRMED = "deletion.confirmed"  # question_id
DELETION_WITHDRAWN = "deletion.withdrawn"  # question_id
MEMORIES_DELETED = "memories.deleted"  # memory_ids, actor_kind, actor_id: hidden, to be erased
REVIEW_DECIDED = "review.decided"  # review_id, memory_id, kind, action
KEYS_UNNEEDED = "keys.unneeded"  # purposes
URGENT = {DELETION_ASKED, DELETION_CONFIRMED, DELETION_WITHDRAWN, MEMORIES_DELETED}

BATCH_SIZE = 200
RETRY_AFTER = timedelta(seconds=30)


def listeners(topic: str, *, followed: bool = True) -> list[str]:
    followers = settings.OUTBOX_FOLLOWERS.get(topic, ()) if followed else ()
    return [*settings.OUTBOX_CONSUMERS.get(topic, ()), *followers]


def announce(
    topic: str, project_id: UUID, subject_id: UUID | None, *, followed: bool = True, **details: Any
) -> None:
    if not listeners(topic, followed=followed):
        return
    urgent = topic in URGENT
    OutboxMessage.objects.create(
        project_id=project_id, subject_id=subject_id, topic=topic, urgent=urgent, details=details
    )
    if urgent:
        send_on_commit("profiles.tasks.deliver_outbox", queue="erasure")


@transaction.atomic
def deliver_batch() -> bool:
    """Deliver the next messages, urgent ones first. Returns whether more may be waiting."""
    now = timezone.now()
    due = OutboxMessage.objects.filter(retry_at__lte=now).order_by("-urgent", "id")
    messages = list(due.select_for_update(skip_locked=True)[:BATCH_SIZE])
    delivered = []
    for message in messages:
        try:
            with transaction.atomic():
                for consumer in listeners(message.topic):
                    import_string(consumer)(message)
            delivered.append(message.id)
        except Exception:
            logger.exception("Outbox message %s was not delivered", message.id)
            message.retry_at = now + RETRY_AFTER
            message.save(update_fields=["retry_at"])
    OutboxMessage.objects.filter(id__in=delivered).delete()
    return len(messages) == BATCH_SIZE
