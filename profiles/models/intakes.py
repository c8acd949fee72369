from datetime import datetime, timedelta
from datetime import timezone as tz
from uuid import uuid4

from django.db import models
from django.db.models import Q
from django.utils import timezone

from profiles.models.projects import Project
from profiles.models.subjects import Session, Subject
from profiles.sealing import SUBJECT_KEY, Sealed, day_key


class Intake(models.Model):
    """One accepted call's worth of work. It holds no content: that is in its turns."""

    class Status(models.TextChoices):
        QUEUED = "queued"
        DONE = "done"
        FAILED = "failed"

    id = models.UUIDField(primary_key=True, default=uuid4)
    project = models.ForeignKey(Project, models.CASCADE, related_name="intakes", db_index=False)
    # Null when the call was ignored because its user had been erased.
    subject = models.ForeignKey(Subject, models.CASCADE, null=True, related_name="intakes")
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    scene = models.CharField(max_length=100, blank=True)
    agent = models.CharField(max_length=100, blank=True)
    imported = models.BooleanField(default=False)
    outcomes = models.JSONField(default=list)
    extractor = models.CharField(max_length=100, blank=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    # Attempts that a worker began and has not ended; see profiles.intake.crashes.
    starts = models.PositiveSmallIntegerField(default=0)
    error = models.CharField(max_length=60, blank=True)
    retry_at = models.DateTimeField(null=True)
    received_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["project", "-received_at"], name="intake_recent"),
            models.Index(
                fields=["subject", "status"], condition=~Q(status="done"), name="intake_unfinished"
            ),
        ]


class Turn(Sealed):
    """A message or an event's body, with secrets masked; emptied when its time is up.

    A message's content is `text` and `utc_offset` in seconds, with the caller's `id` and any
    `metadata` and `until` for its memories, and what a masked question `asks`; an event's is what
    was posted.
    """

    class Role(models.TextChoices):
        USER = "user"
        ASSISTANT = "assistant"
        EVENT = "event"

    subject = models.ForeignKey(Subject, models.CASCADE, related_name="turns", db_index=False)
    intake = models.ForeignKey(Intake, models.CASCADE, related_name="turns")
    session = models.ForeignKey(Session, models.CASCADE, related_name="turns")
    # Its place among all the subject's turns, in order of arrival.
    position = models.PositiveBigIntegerField()
    role = models.CharField(max_length=10, choices=Role)
    fingerprint = models.BinaryField(db_index=True)
    at = models.DateTimeField()
    received_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["subject", "position"], name="one_turn")]
        indexes = [models.Index(fields=["received_at"], condition=~Q(sealed=b""), name="turn_kept")]

    @property
    def key_purpose(self) -> str:
        return day_key(self.received_at)

    @property
    def text(self) -> str:
        return str(self.content.get("text", ""))

    @property
    def local_time(self) -> datetime:
        """As the sender stamped it, which is what "yesterday" and "the weekend" go by."""
        return self.at.astimezone(tz(timedelta(seconds=self.content["utc_offset"])))


class Event(Sealed):
    """The lasting record that an event arrived. Content: the caller's `id` for it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="events", db_index=False)
    subject = models.ForeignKey(Subject, models.CASCADE, related_name="events")
    intake = models.OneToOneField(Intake, models.CASCADE, related_name="event")
    lookup = models.BinaryField()
    type = models.CharField(max_length=60)
    sequence = models.PositiveBigIntegerField(null=True)
    at = models.DateTimeField()
    received_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["lookup", "subject"], name="one_event")]
        indexes = [models.Index(fields=["project", "received_at"], name="event_by_receipt")]

    @property
    def key_purpose(self) -> str:
        return SUBJECT_KEY


class Reconciliation(models.Model):
    """What the latest check found missing among a project's events."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True)
    checked_at = models.DateTimeField()
    # Inclusive [first, last] ranges of sequence numbers that never arrived.
    gaps = models.JSONField(default=list)
    unapplied_intakes = models.JSONField(default=list)
