from datetime import datetime
from hashlib import blake2b
from typing import Self
from uuid import UUID, uuid4

from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from profiles.models.projects import Project


class HoldoutQuerySet(models.QuerySet["Holdout"]):
    def running(self) -> Self:
        return self.filter(stopped_at=None, ends_at__gt=timezone.now())

    def during(self, start: datetime, end: datetime) -> Self:
        not_yet_over = Q(stopped_at=None, ends_at__gte=start) | Q(stopped_at__gte=start)
        return self.filter(not_yet_over, started_at__lt=end)


class Holdout(models.Model):
    """A randomised experiment. All of it is fixed at the start; it can only be stopped."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    project = models.ForeignKey(Project, models.CASCADE, related_name="holdouts")
    # "*" for all memory.
    field = models.CharField(max_length=60)
    # The share of users who go without.
    share = models.FloatField()
    # The business event that is the outcome; empty for the helpful rate.
    event_type = models.CharField(max_length=60, blank=True)
    fewer_is_better = models.BooleanField(default=False)
    # The smallest difference in the outcome's rate that would matter.
    margin = models.FloatField()
    started_by = models.CharField(max_length=254, blank=True)
    started_at = models.DateTimeField()
    ends_at = models.DateTimeField()
    stopped_at = models.DateTimeField(null=True)

    objects = HoldoutQuerySet.as_manager()

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(share__gt=0, share__lte=0.5, margin__gt=0, ends_at__gt=F("started_at")),
                name="holdout_is_sound",
            )
        ]

    @property
    def until(self) -> datetime:
        return self.stopped_at or self.ends_at

    @property
    def is_running(self) -> bool:
        return self.stopped_at is None and timezone.now() < self.ends_at

    def holds_out(self, subject_id: UUID) -> bool:
        """The same for a user throughout, and independent of every other holdout."""
        digest = blake2b(subject_id.bytes, key=self.id.bytes, digest_size=8).digest()
        return int.from_bytes(digest) < self.share * 2**64
