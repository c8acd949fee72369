"""What is unsettled about memories: conflicts, proposals, and questions for the user."""

from typing import Self
from uuid import uuid4

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q

from profiles.models.memories import Memory, PartOfMemory
from profiles.models.projects import Project
from profiles.models.subjects import Subject
from profiles.reasons import Reason


class ConflictQuerySet(models.QuerySet["Conflict"]):
    def open(self) -> Self:
        return self.filter(closed_at=None)


class Conflict(models.Model):
    """`old` stands, possibly outdated, while `new` is pending."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    project = models.ForeignKey(Project, models.CASCADE, related_name="conflicts")
    subject = models.ForeignKey(Subject, models.CASCADE, related_name="conflicts")
    old = models.ForeignKey(Memory, models.CASCADE, related_name="conflicts_as_old")
    new = models.ForeignKey(Memory, models.CASCADE, related_name="conflicts_as_new")
    reason = models.CharField(max_length=40)
    resolution = models.CharField(max_length=20, blank=True)
    created_at = models.DateTimeField()
    closed_at = models.DateTimeField(null=True)

    objects = ConflictQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["old", "new"], condition=Q(closed_at=None), name="one_open_conflict"
            )
        ]
        indexes = [
            models.Index(
                fields=["project", "created_at"], condition=Q(closed_at=None), name="conflict_open"
            )
        ]


class ProposalQuerySet(models.QuerySet["Proposal"]):
    def open(self) -> Self:
        return self.filter(closed_at=None)

    def disputes(self) -> Self:
        return self.filter(reason=Reason.DISPUTED)


class Proposal(PartOfMemory):
    """A doubt about an active memory, which stays as it is until reviewed.

    It comes from its user, a re-evaluation, an audit or feedback. Content, if any: a `comment`.
    """

    project = models.ForeignKey(Project, models.CASCADE, related_name="proposals")
    subject = models.ForeignKey(Subject, models.CASCADE, related_name="proposals")
    memory = models.ForeignKey(Memory, models.CASCADE, related_name="proposals")
    reason = models.CharField(max_length=40)
    # Where to move the memory; empty to take it out of use.
    field = models.CharField(max_length=60, blank=True)
    created_at = models.DateTimeField()
    closed_at = models.DateTimeField(null=True)

    objects = ProposalQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["memory", "reason", "field"],
                condition=Q(closed_at=None),
                name="one_open_proposal",
            )
        ]
        indexes = [
            models.Index(
                fields=["project", "created_at"], condition=Q(closed_at=None), name="proposal_open"
            )
        ]


class QuestionQuerySet(models.QuerySet["Question"]):
    def open(self) -> Self:
        return self.filter(closed_at=None)

    def unasked(self) -> Self:
        return self.open().filter(asked_at=None)


class Question(models.Model):
    """Something only the user can settle. Its wording is made on reading, never stored."""

    class Kind(models.TextChoices):
        CONFLICT = "conflict"
        CONFIRMATION = "confirmation"
        GOAL = "goal"
        CONSENT = "consent"
        FORGET = "forget"
        ERASE = "erase"

    id = models.UUIDField(primary_key=True, default=uuid4)
    subject = models.ForeignKey(Subject, models.CASCADE, related_name="questions")
    kind = models.CharField(max_length=12, choices=Kind)
    memory = models.ForeignKey(Memory, models.CASCADE, null=True, related_name="questions")
    conflict = models.ForeignKey(Conflict, models.CASCADE, null=True, related_name="questions")
    category = models.CharField(max_length=40, blank=True)
    # What a request to forget has hidden, and the turn that asked.
    hidden_ids = ArrayField(models.UUIDField(), default=list)
    turn_id = models.UUIDField(null=True)
    answer = models.CharField(max_length=20, blank=True)
    created_at = models.DateTimeField()
    asked_at = models.DateTimeField(null=True)
    closed_at = models.DateTimeField(null=True)

    objects = QuestionQuerySet.as_manager()
