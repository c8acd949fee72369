from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils.translation import gettext_lazy as _

from profiles.models.projects import Project
from profiles.models.subjects import Subject


class Recall(models.Model):
    """What one recall put before the assistant. It holds no words: not even the query."""

    id = models.UUIDField(primary_key=True)
    project = models.ForeignKey(Project, models.CASCADE, related_name="recalls", db_index=False)
    # Null for a user of whom nothing is known.
    subject = models.ForeignKey(
        Subject, models.CASCADE, null=True, related_name="recalls", db_index=False
    )
    # Equal to the session's `lookup`; empty where the caller named no session.
    session_lookup = models.BinaryField(default=b"")
    scene = models.CharField(max_length=100, blank=True)
    agent = models.CharField(max_length=100, blank=True)
    language = models.CharField(max_length=2)
    first_turn = models.BooleanField(default=False)
    policy_version = models.PositiveIntegerField(default=1)
    # The answer's `memories`, best first, with their scores.
    returned_ids = ArrayField(models.UUIDField(), default=list)
    returned_fields = ArrayField(models.CharField(max_length=60), default=list)
    scores = ArrayField(models.FloatField(), default=list)
    # What `context` would have held without a holdout, and what it did hold.
    eligible_ids = ArrayField(models.UUIDField(), default=list)
    injected_ids = ArrayField(models.UUIDField(), default=list)
    eligible_fields = ArrayField(models.CharField(max_length=60), default=list)
    injected_fields = ArrayField(models.CharField(max_length=60), default=list)
    # Injected field -> the tokens that it took.
    field_tokens = models.JSONField(default=dict)
    # What a holdout kept from this user: fields, or "*" for all memory.
    withheld = ArrayField(models.CharField(max_length=60), default=list)
    injected_outdated = models.BooleanField(default=False)
    at = models.DateTimeField()

    class Meta:
        indexes = [
            models.Index(fields=["project", "at"], name="recall_by_project"),
            models.Index(fields=["subject", "session_lookup", "at"], name="recall_by_subject"),
        ]


class Feedback(models.Model):
    """One signal about a reply, or about one memory that was recalled for it."""

    class Signal(models.TextChoices):
        HELPFUL = "helpful", _("Helpful")
        UNHELPFUL = "unhelpful", _("Not helpful")
        COPIED = "copied", _("Copied")
        CLICKED = "clicked", _("Clicked")
        ASKED_AGAIN = "asked_again", _("Asked again")
        CORRECTED = "corrected", _("Corrected")
        BLOCKED = "blocked", _("Blocked")
        TIMED_OUT = "timed_out", _("Timed out")

    project = models.ForeignKey(Project, models.CASCADE, related_name="feedback", db_index=False)
    subject = models.ForeignKey(Subject, models.CASCADE, null=True, related_name="feedback")
    recall = models.ForeignKey(Recall, models.CASCADE, related_name="feedback", db_index=False)
    # A plain id: session state has no row, and a memory can be erased.
    memory_id = models.UUIDField(null=True)
    field = models.CharField(max_length=60, blank=True)
    signal = models.CharField(max_length=12, choices=Signal)
    at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["recall", "signal", "memory_id"], nulls_distinct=False, name="one_signal"
            )
        ]
        indexes = [models.Index(fields=["project", "at"], name="feedback_by_project")]


# What a signal says for or against a memory. The host's own faults say nothing.
SIGNAL_WEIGHTS: dict[str, float] = {
    Feedback.Signal.HELPFUL: 1,
    Feedback.Signal.COPIED: 0.5,
    Feedback.Signal.CLICKED: 0.5,
    Feedback.Signal.BLOCKED: 0,
    Feedback.Signal.TIMED_OUT: 0,
    Feedback.Signal.ASKED_AGAIN: -0.5,
    Feedback.Signal.UNHELPFUL: -1,
    Feedback.Signal.CORRECTED: -1,
}
