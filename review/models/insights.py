"""What the insights pages read. All of it is derived, and none of it holds anybody's words."""

from uuid import uuid4

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q

from profiles.models import Holdout, Project, Subject


class Tally(models.Model):
    """One day's count of one thing.

    Ten or more users share an anonymous row. Fewer have a row each, which is erased with them.
    So the distinct users of any set of rows are either known exactly or known to be enough.
    """

    project = models.ForeignKey(Project, models.CASCADE, related_name="tallies", db_index=False)
    subject = models.ForeignKey(
        Subject, models.CASCADE, null=True, related_name="+", db_index=False
    )
    day = models.DateField()
    # Empty for every scene together, and for every language.
    scene = models.CharField(max_length=100, blank=True)
    language = models.CharField(max_length=2, blank=True)
    metric = models.CharField(max_length=20)
    key = models.CharField(max_length=160, blank=True)
    # 0 for what belongs to no known user.
    users = models.PositiveIntegerField()
    count = models.PositiveBigIntegerField()
    # What the counted things add up to: tokens, seconds, or those with a good outcome.
    amount = models.FloatField()

    class Meta:
        indexes = [
            models.Index(
                fields=["project", "scene", "language", "metric", "day"], name="tally_by_filter"
            ),
            models.Index(fields=["project", "day"], name="tally_by_day"),
            models.Index(
                fields=["subject"], condition=Q(subject__isnull=False), name="tally_by_subject"
            ),
        ]


class Freshness(models.Model):
    """How far a project's tallies have got."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    checked_at = models.DateTimeField(null=True)
    stale_days = ArrayField(models.DateField(), default=list)
    # Counts by origin follow each memory for life, so they are redone whole, and less often.
    origins_stale = models.BooleanField(default=False)
    origins_due_at = models.DateTimeField(null=True)


class Finding(models.Model):
    """A holdout's two arms, in sum. It is final once the holdout has ended."""

    holdout = models.OneToOneField(
        Holdout, models.CASCADE, primary_key=True, related_name="finding"
    )
    # "given" and "withheld" -> the arm's `entered` users, and the `size`, `mean` and
    # `variance` of those with an outcome.
    arms = models.JSONField()
    # How many holdouts share the error rate.
    family = models.PositiveIntegerField()
    days_needed = models.PositiveIntegerField(null=True)
    is_final = models.BooleanField()
    measured_at = models.DateTimeField()


class Suggestion(models.Model):
    """One week's advice on thresholds and the recall cut-off. It does nothing until applied."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    project = models.ForeignKey(Project, models.CASCADE, related_name="suggestions", db_index=False)
    # Its Monday.
    week = models.DateField()
    # Each has a `setting` (a dotted path into the policy), `current`, `proposed` and `evidence`.
    changes = models.JSONField(default=list)
    applied_version = models.PositiveIntegerField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "week"], name="one_suggestion")]
