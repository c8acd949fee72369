from typing import Self
from uuid import UUID

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.utils import timezone

from profiles.ciphers import keyed_hash
from profiles.models.projects import Project
from profiles.sealing import SUBJECT_KEY, Sealed


def subject_lookup(project_id: UUID, user_id: str) -> bytes:
    return keyed_hash("subject", project_id, user_id)


class SubjectQuerySet(models.QuerySet["Subject"]):
    def in_use(self) -> Self:
        return self.filter(erased_at=None)

    def named(self, project: Project, user_id: str) -> Self:
        return self.in_use().filter(lookup=subject_lookup(project.id, user_id))


class Subject(Sealed):
    """One end user in one project. Content: `user_id`, and the topics they have `blocked`."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="subjects")
    lookup = models.BinaryField()
    # Rises with every change to what recall may show; caches check it.
    version = models.PositiveBigIntegerField(default=0)
    consents = ArrayField(models.CharField(max_length=40), default=list)
    learning_paused = models.BooleanField(default=False)
    use_paused = models.BooleanField(default=False)
    language = models.CharField(max_length=2, default="en")
    turn_count = models.PositiveBigIntegerField(default=0)
    # When the queued intakes are next to be processed; null when there are none.
    due_at = models.DateTimeField(null=True)
    # With the two below, recall knows from this row alone whether it has more to fetch.
    session_state_until = models.DateTimeField(null=True)
    has_unasked_questions = models.BooleanField(default=False)
    merged_into = models.ForeignKey("self", models.SET_NULL, null=True, related_name="guests")
    # Set when an erasure of everything starts; the user id is then free for a clean start.
    erased_at = models.DateTimeField(null=True)
    # When memories were last hidden. Earlier turns may hold them, so none is read as context.
    forgot_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now)
    last_seen_at = models.DateTimeField(default=timezone.now)

    objects = SubjectQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["lookup"], condition=Q(erased_at=None), name="one_subject_in_use"
            )
        ]
        indexes = [
            models.Index(fields=["due_at"], condition=Q(due_at__isnull=False), name="subject_due")
        ]

    @property
    def subject_id(self) -> UUID:  # type: ignore[override]
        return self.id

    @property
    def key_purpose(self) -> str:
        return SUBJECT_KEY

    @property
    def user_id(self) -> str:
        return str(self.content["user_id"])

    @property
    def blocked(self) -> list[str]:
        """Fields, sensitive categories or plain words."""
        return list(self.content.get("blocked", []))

    def with_merged(self) -> SubjectQuerySet:
        """The account and its guests, starting from any of them: an erasure covers them all."""
        account_id = self.merged_into_id or self.id
        return Subject.objects.filter(Q(id=account_id) | Q(merged_into=account_id))


class Session(Sealed):
    """Content, where the caller gave one: its `id`, which a project export has to carry."""

    subject = models.ForeignKey(Subject, models.CASCADE, related_name="sessions", db_index=False)
    # A keyed hash of the caller's session id; null where gaps in time mark the session.
    lookup = models.BinaryField(null=True)
    started_at = models.DateTimeField()
    last_at = models.DateTimeField()
    # Shopping for somebody else: nothing done here is a sighting of the user's own taste.
    for_others = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["subject", "lookup"], name="one_session")]

    @property
    def key_purpose(self) -> str:
        return SUBJECT_KEY


class Tombstone(models.Model):
    """Keeps what was erased from being learned again from a replay."""

    class Kind(models.TextChoices):
        SUBJECT = "subject"
        TURN = "turn"
        FACT = "fact"

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=10, choices=Kind)
    digest = models.BinaryField(db_index=True)
    # What is said after this moment is new, and may be learned.
    cutoff = models.DateTimeField()
    expires_at = models.DateTimeField(null=True, db_index=True)
