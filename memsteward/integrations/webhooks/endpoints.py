"""Add, change and remove a project's webhooks. The page and the API both come through here."""

import base64
import os
from collections.abc import Collection
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from memsteward.integrations.models import Delivery, Webhook
from memsteward.integrations.webhooks.addresses import checked_url
from memsteward.integrations.webhooks.events import TEST_EVENT, wake_sender
from profiles.errors import NotAllowed, Refusal
from profiles.models import Project

MAX_WEBHOOKS = 20
SECRET_PREFIX = "whsec_"
SECRET_OVERLAP = timedelta(hours=24)


def new_secret() -> str:
    return SECRET_PREFIX + base64.b64encode(os.urandom(32)).decode()


def add_webhook(project: Project, *, name: str, url: str, events: Collection[str]) -> Webhook:
    webhook = Webhook(project=project, name=name, url=checked_url(url), events=sorted({*events}))
    webhook.seal_secrets([new_secret()])
    with transaction.atomic():
        # This also locks the project, so that the count holds.
        Project.objects.filter(id=project.id).update(is_followed=True)
        if project.webhooks.count() >= MAX_WEBHOOKS:
            message = _("A project can have at most %(limit)d webhooks.") % {"limit": MAX_WEBHOOKS}
            raise Refusal(message, field="url", code="too_many")
        webhook.save(force_insert=True)
    return webhook


def change_webhook(webhook: Webhook, **changes: Any) -> None:
    """Takes any of `name`, `url`, `events` and `paused`."""
    if changes.get("url", webhook.url) != webhook.url:
        changes["url"] = checked_url(changes["url"])
    if "events" in changes:
        changes["events"] = sorted({*changes["events"]})
    Webhook.objects.filter(id=webhook.id).update(**changes)
    try_now(webhook)
    webhook.refresh_from_db()


@transaction.atomic
def remove_webhook(webhook: Webhook) -> None:
    project = Project.objects.select_for_update(no_key=True).get(id=webhook.project_id)
    webhook.delete()
    project.is_followed = project.webhooks.exists()
    project.save(update_fields=["is_followed"])


@transaction.atomic
def rotate_secret(webhook: Webhook) -> None:
    """For a day, deliveries carry a signature from the old secret as well."""
    webhook.refresh_from_db(from_queryset=Webhook.objects.select_for_update(no_key=True))
    webhook.seal_secrets([new_secret(), webhook.secret])
    webhook.old_secret_until = timezone.now() + SECRET_OVERLAP
    webhook.save(update_fields=["sealed_secrets", "old_secret_until"])


def send_test(webhook: Webhook) -> Delivery:
    require_running(webhook)
    delivery = webhook.deliveries.create(event=TEST_EVENT, urgent=True)
    try_now(webhook)
    return delivery


def resend(delivery: Delivery) -> None:
    require_running(delivery.webhook)
    delivery.status, delivery.due_at = Delivery.Status.PENDING, timezone.now()
    Delivery.objects.filter(id=delivery.id).update(status=delivery.status, due_at=delivery.due_at)
    try_now(delivery.webhook)


def require_running(webhook: Webhook) -> None:
    if webhook.paused:
        raise NotAllowed(_("This webhook is paused. Resume it first."))


def try_now(webhook: Webhook) -> None:
    Webhook.objects.filter(id=webhook.id).update(resting_until=timezone.now())
    wake_sender()
