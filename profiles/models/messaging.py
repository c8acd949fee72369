from django.db import models
from django.utils import timezone

from profiles.models.projects import Project
from profiles.models.subjects import Subject
from profiles.sealing import Sealed, day_key


class OutboxMessage(models.Model):
    """News for the apps above, written in the transaction that it tells of. Ids only."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    subject_id = models.UUIDField(null=True)
    topic = models.CharField(max_length=40)
    urgent = models.BooleanField()
    details = models.JSONField(default=dict)
    created_at = models.DateTimeField(default=timezone.now)
    retry_at = models.DateTimeField(default=timezone.now)


class StoredAnswer(Sealed):
    """The answer to a POST with an Idempotency-Key. Content: its `body`.

    `sealed` is emptied when anything of its subject is deleted. An answer about no subject is
    wrapped by the master key instead.
    """

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    subject = models.ForeignKey(Subject, models.CASCADE, null=True, related_name="stored_answers")
    lookup = models.BinaryField(unique=True)
    request_digest = models.BinaryField()
    status_code = models.PositiveSmallIntegerField()
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    @property
    def key_purpose(self) -> str:
        return day_key(self.created_at)

    @property
    def master_binding(self) -> bytes | None:
        return None if self.subject_id else self.id.bytes
