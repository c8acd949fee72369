from uuid import uuid4

import orjson
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from profiles import ciphers
from profiles.models import Project, Subject


class Webhook(models.Model):
    class Event(models.TextChoices):
        MEMORY_CHANGED = "memory.changed", _("A memory changed")
        QUESTION_RAISED = "question.raised", _("There is a question for a user")
        REVIEW_DECIDED = "review.decided", _("A review was decided")
        ERASURE_REQUESTED = "erasure.requested", _("An erasure was requested")
        ERASURE_COMPLETED = "erasure.completed", _("An erasure is complete")

    id = models.UUIDField(primary_key=True, default=uuid4)
    project = models.ForeignKey(Project, models.CASCADE, related_name="webhooks")
    # Public: a receipt's page lists its recipients by this.
    name = models.CharField(max_length=100)
    url = models.CharField(max_length=1000)
    events = ArrayField(models.CharField(max_length=20, choices=Event))
    # The signing secret, and the one before it, wrapped by the master key.
    sealed_secrets = models.BinaryField()
    old_secret_until = models.DateTimeField(null=True)
    paused = models.BooleanField(default=False)
    # Rounds in a row that found the receiver down, and how long it is left alone for that.
    outages = models.PositiveIntegerField(default=0)
    resting_until = models.DateTimeField(default=timezone.now)
    created_at = models.DateTimeField(default=timezone.now)

    @property
    def secrets_binding(self) -> bytes:
        return b"webhook" + self.id.bytes

    @property
    def secrets(self) -> list[str]:
        """Those that sign now, newest first."""
        stored = orjson.loads(ciphers.unwrap(bytes(self.sealed_secrets), self.secrets_binding))
        overlapping = self.old_secret_until and self.old_secret_until > timezone.now()
        return list(stored if overlapping else stored[:1])

    @property
    def secret(self) -> str:
        return self.secrets[0]

    def seal_secrets(self, secrets: list[str]) -> None:
        self.sealed_secrets = ciphers.wrap(orjson.dumps(secrets), self.secrets_binding)


class Delivery(models.Model):
    """One event for one webhook. It holds our own ids only: the user's is read when sending."""

    class Status(models.TextChoices):
        PENDING = "pending", _("Waiting")
        DELIVERED = "delivered", _("Delivered")
        FAILED = "failed", _("Failed")

    class Error(models.TextChoices):
        REJECTED = "rejected", _("The receiver answered with an error")
        REDIRECTED = "redirected", _("The receiver redirected, and redirects are not followed")
        TIMEOUT = "timeout", _("No answer in time")
        UNREACHABLE = "unreachable", _("Could not connect")
        UNKNOWN_HOST = "unknown_host", _("The host name does not resolve")
        PRIVATE_ADDRESS = "private_address", _("The address is private")
        NOT_HTTPS = "not_https", _("The address is public but not https")

    id = models.UUIDField(primary_key=True, default=uuid4)
    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries", db_index=False)
    # Null for news of an erasure, which must outlive its subject.
    subject = models.ForeignKey(Subject, models.CASCADE, null=True, related_name="+")
    event = models.CharField(max_length=20)
    details = models.JSONField(default=dict)
    # News of an erasure, and tests, go ahead of any backlog.
    urgent = models.BooleanField(default=False)
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING)
    # One {at, status_code, error, ms} for each try. No answer's body is kept.
    attempts = models.JSONField(default=list)
    due_at = models.DateTimeField(default=timezone.now)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        indexes = [
            models.Index(fields=["webhook", "created_at"], name="delivery_by_webhook"),
            models.Index(
                fields=["webhook", "-urgent", "due_at"],
                condition=Q(status="pending"),
                name="delivery_due",
            ),
        ]

    @property
    def last_error(self) -> str:
        code = self.attempts[-1]["error"] if self.attempts else None
        return str(self.Error(code).label) if code else ""
