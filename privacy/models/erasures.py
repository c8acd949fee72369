from typing import Self
from uuid import uuid4

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from profiles.edits import Actor
from profiles.models import Change, Project, Subject
from profiles.sealing import SUBJECT_KEY, Sealed


class ErasureQuerySet(models.QuerySet["Erasure"]):
    def open(self) -> Self:
        return self.exclude(status__in=[Erasure.Status.COMPLETE, Erasure.Status.WITHDRAWN])

    def overdue(self) -> Self:
        return self.open().filter(due_at__lt=timezone.now())

    def runnable(self) -> Self:
        return self.filter(status__in=[Erasure.Status.QUEUED, Erasure.Status.FAILED])


class Erasure(models.Model):
    """One request to erase. It holds ids and counts only, and outlives what it erased."""

    class Scope(models.TextChoices):
        MEMORY = "memory", _("Chosen memories")
        FIELD = "field", _("One field")
        CATEGORY = "category", _("One category")
        SESSION = "session", _("One conversation")
        SUBJECT = "subject", _("Everything")

    class Channel(models.TextChoices):
        API = "api", _("API")
        PORTAL = "portal", _("The user's own page")
        CHAT = "chat", _("Asked in chat")
        CONSOLE = "console", _("Console")
        CONSENT = "consent", _("Consent withdrawn")
        RETENTION = "retention", _("Retention limit")

    class Status(models.TextChoices):
        UNCONFIRMED = "unconfirmed", _("Awaiting confirmation")
        QUEUED = "queued", _("In progress")
        HELD = "held", _("On legal hold")
        FAILED = "failed", _("Failed")
        COMPLETE = "complete", _("Complete")
        WITHDRAWN = "withdrawn", _("Withdrawn")

    class Step(models.TextChoices):
        RECORD = "record", _("Write the intent in the ledger")
        DELETE = "delete", _("Delete records, and redact copies of their words")
        KEYS = "keys", _("Destroy the keys")
        CACHES = "caches", _("Clear session state and caches")
        VECTORS = "vectors", _("Empty the vector partition")
        VERIFY = "verify", _("Search every store")
        SIGN = "sign", _("Sign the receipt")

    class Identity(models.TextChoices):
        UNCHECKED = "unchecked", _("Not checked yet")
        HOST = "host", _("Vouched for by the host app")
        ACCOUNT = "account", _("Signed in to their account")
        CONTACT = "contact", _("Replied from a known address or number")
        DOCUMENT = "document", _("Showed an identity document")
        NOT_NEEDED = "not_needed", _("Not needed: the operator's own decision")

    id = models.UUIDField(primary_key=True, default=uuid4)
    project = models.ForeignKey(Project, models.CASCADE, related_name="erasures", db_index=False)
    # The keyed hash of the user id, by which the request can still be found afterwards.
    lookup = models.BinaryField(db_index=True)
    scope = models.CharField(max_length=10, choices=Scope)
    # The field or category, for those scopes.
    target = models.CharField(max_length=60, blank=True)
    subject_ids = ArrayField(models.UUIDField(), default=list)
    memory_ids = ArrayField(models.UUIDField(), default=list)
    session_ids = ArrayField(models.UUIDField(), default=list)
    # The turns that the memories came from, and the one that asked.
    turn_ids = ArrayField(models.UUIDField(), default=list)
    question_id = models.UUIDField(null=True, unique=True)
    matched = models.BooleanField(default=True)
    channel = models.CharField(max_length=10, choices=Channel)
    actor_kind = models.CharField(max_length=10, choices=Change.ActorKind)
    actor_id = models.CharField(max_length=40, blank=True)
    identity = models.CharField(max_length=12, choices=Identity, default=Identity.HOST)
    status = models.CharField(max_length=12, choices=Status, default=Status.QUEUED)
    # The next step to take; empty when none is left.
    step = models.CharField(max_length=10, choices=Step, default=Step.RECORD, blank=True)
    # The ids, in hex, of the keys that a partial erasure destroys.
    retired_keys = ArrayField(models.CharField(max_length=32), default=list)
    counts = models.JSONField(default=dict)
    checks = models.JSONField(default=list)
    # Only while recipients have yet to be told whom to erase; see privacy.erasure.recipients.
    sealed_user_ids = models.BinaryField(default=b"")
    receipt = models.TextField(blank=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    error = models.CharField(max_length=60, blank=True)
    retry_at = models.DateTimeField(default=timezone.now)
    requested_at = models.DateTimeField(default=timezone.now)
    # What is said after this moment is new, and is left alone.
    cutoff = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField()
    verified_at = models.DateTimeField(null=True)
    completed_at = models.DateTimeField(null=True)

    objects = ErasureQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["project", "-requested_at"], name="erasure_recent"),
            models.Index(
                fields=["status", "retry_at"],
                condition=~Q(status="complete"),
                name="erasure_unfinished",
            ),
        ]
        constraints = [
            models.CheckConstraint(
                condition=~Q(status="complete", receipt=""), name="complete_has_a_receipt"
            )
        ]

    @property
    def is_whole(self) -> bool:
        return self.scope == self.Scope.SUBJECT

    @property
    def is_open(self) -> bool:
        return self.status not in (self.Status.COMPLETE, self.Status.WITHDRAWN)

    @property
    def is_overdue(self) -> bool:
        return self.is_open and self.due_at < timezone.now()

    @property
    def actor(self) -> Actor:
        return Actor(Change.ActorKind(self.actor_kind), self.actor_id)

    @property
    def receipt_url(self) -> str:
        """Public, and good from the start: it shows progress until there is a receipt."""
        return settings.BASE_URL + reverse("receipt", args=[self.id])

    def count(self, name: str, number: int) -> None:
        if number:
            self.counts[name] = self.counts.get(name, 0) + number


class Recipient(models.Model):
    """A downstream system that has to erase its own copy, and whether it has said so."""

    erasure = models.ForeignKey(Erasure, models.CASCADE, related_name="recipients")
    # The id by which its owner, such as a webhook endpoint, knows it.
    reference = models.CharField(max_length=64)
    # Shown on the public receipt.
    label = models.CharField(max_length=200)
    acknowledged_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["label", "id"]
        constraints = [
            models.UniqueConstraint(fields=["erasure", "reference"], name="one_recipient")
        ]


class LegalHold(Sealed):
    """While it stands, erasures of its subject stop use but destroy nothing. Content: `reason`."""

    subject = models.OneToOneField(Subject, models.CASCADE, related_name="legal_hold")
    placed_by = models.CharField(max_length=40, blank=True)
    placed_at = models.DateTimeField(default=timezone.now)

    @property
    def key_purpose(self) -> str:
        return SUBJECT_KEY


class ErasureRules(models.Model):
    """A project's own limits. Without a row, the defaults apply."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    # Null for one calendar month.
    due_days = models.PositiveSmallIntegerField(null=True, blank=True)
    # Null to keep inactive subjects for good.
    inactive_days = models.PositiveSmallIntegerField(null=True, blank=True)

    @classmethod
    def of(cls, project: Project) -> "ErasureRules":
        return cls.objects.filter(project=project).first() or cls(project=project)


class LedgerEntry(models.Model):
    """An entry of the ledger that this database has taken in. A restored one lacks the newest."""

    sequence = models.PositiveBigIntegerField(primary_key=True)
    kind = models.CharField(max_length=10, db_index=True)
    erasure_id = models.UUIDField(null=True, db_index=True)
    token = models.TextField()


class Control(models.Model):
    """Planted by the verifier, which must find it. It belongs to nobody."""

    subject_id = models.UUIDField(primary_key=True)
    memory_id = models.UUIDField()
    sealed = models.BinaryField()
