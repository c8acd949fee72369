"""Turn the outbox's news into deliveries, and a delivery into the body that is sent."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import connection
from django.urls import reverse

from memsteward.integrations.models import Delivery, Webhook
from privacy.erasure import recipients
from privacy.models import Erasure
from profiles.api.encoding import dump_json
from profiles.ciphers import keyed_hash
from profiles.dispatch import send
from profiles.models import Change, OutboxMessage, Project, Question, Subject
from profiles.presenting import change_header_json, user_ids

Event = Webhook.Event
TEST_EVENT = "webhook.test"
ERASURE_EVENTS = (Event.ERASURE_REQUESTED, Event.ERASURE_COMPLETED)


def hear(message: OutboxMessage) -> None:
    """An outbox topic has the name of its event."""
    urgent = message.topic in ERASURE_EVENTS
    webhooks = Webhook.objects.filter(project=message.project_id, events__contains=[message.topic])
    # A paused receiver still holds what it was told, so news of an erasure waits for it.
    wanted = list(webhooks if urgent else webhooks.filter(paused=False))
    if not wanted or (details := details_of(message)) is None:
        return
    Delivery.objects.bulk_create(
        Delivery(
            webhook=webhook,
            subject_id=message.subject_id,
            event=message.topic,
            details=details,
            urgent=urgent,
            created_at=message.created_at,
        )
        for webhook in wanted
    )
    wake_sender()


def details_of(message: OutboxMessage) -> dict[str, Any] | None:
    """None if an erasure has overtaken the news."""
    subject_id, details = message.subject_id, message.details
    if subject_id and not Subject.objects.in_use().filter(id=subject_id).exists():
        return None
    if message.topic == Event.MEMORY_CHANGED:
        changes = Change.objects.filter(edit_id=details["edit_id"]).order_by("id")
        return {"changes": list(map(change_header_json, changes))}
    if message.topic == Event.QUESTION_RAISED:
        question = Question.objects.filter(id=details["question_id"]).first()
        return {**details, "kind": question.kind} if question else None
    return dict(details)


def wake_sender() -> None:
    """Once for a transaction, however many deliveries it made."""
    if all(waiting[1] is not _send for waiting in connection.run_on_commit):
        connection.on_commit(_send)


def _send() -> None:
    send("memsteward.integrations.tasks.send_webhooks")


def bodies_of(deliveries: Sequence[Delivery]) -> dict[UUID, bytes]:
    """Leaves out the deliveries whose subject has been erased since."""
    names = user_ids({delivery.subject_id for delivery in deliveries if delivery.subject_id})
    bodies = {}
    for delivery in deliveries:
        data = delivery.details
        if delivery.event in ERASURE_EVENTS:
            data = erasure_data(delivery)
        elif delivery.subject_id:
            if delivery.subject_id not in names:
                continue
            data = {"user_id": names[delivery.subject_id], "subject_id": delivery.subject_id} | data
        body = {"type": delivery.event, "timestamp": delivery.created_at, "data": data}
        bodies[delivery.id] = dump_json(body)
    return bodies


def erasure_data(delivery: Delivery) -> dict[str, Any]:
    erasure = Erasure.objects.get(id=delivery.details["erasure_id"])
    data = {
        "erasure_id": erasure.id,
        "scope": erasure.scope,
        "subject_ids": erasure.subject_ids,
        "memory_ids": erasure.memory_ids,
    }
    if delivery.event == Event.ERASURE_COMPLETED:
        return data | {"receipt_url": settings.BASE_URL + reverse("receipt", args=[erasure.id])}
    ids = (erasure.id, delivery.webhook_id)
    path = reverse("acknowledge_erasure", args=[*ids, acknowledgement_proof(*ids)])
    return data | {
        "user_ids": recipients.user_ids_of(erasure),
        "acknowledge_url": settings.BASE_URL + path,
    }


def acknowledgement_proof(erasure_id: UUID, webhook_id: UUID) -> str:
    """Lets a receiver acknowledge for itself alone, with no API key."""
    return keyed_hash("acknowledgement", erasure_id, webhook_id).hex()


def erasure_recipients(project: Project) -> list[tuple[str, str]]:
    told = project.webhooks.filter(events__contains=[Event.ERASURE_REQUESTED])
    return [(str(webhook.id), webhook.name) for webhook in told.order_by("created_at")]
