from collections.abc import Collection
from datetime import datetime
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from profiles.models.projects import Project
from profiles.models.subjects import Session, Subject, subject_lookup
from profiles.recall import offers
from profiles.sealing import Sealed, memory_key
from profiles.vocabulary import LIVE, Hold, Lifetime, Polarity, Source, Status

if TYPE_CHECKING:
    from profiles.vectors import Vector


# Compact JSON holds no line break.
END_OF_CONTENT = b"\n"
CONTENT_KEYS = ("text", "value", "metadata", "dated")
# The columns that a change records beside the content, and that an undo restores.
STATE_COLUMNS = (
    *("field", "exclusive", "polarity", "status", "hold", "cleared", "lifetime", "source"),
    *("confidence", "adjustments", "language", "scene", "visible_to", "sensitivity", "rule_id"),
    *("said_at", "replaced_at", "confirmed_at", "valid_until", "expires_at", "hidden_at"),
)


class MemoryQuerySet(models.QuerySet["Memory"]):
    def visible(self) -> Self:
        """Leaves out what is on its way to being erased."""
        return self.filter(hidden_at=None, subject__erased_at=None)

    def of_user(self, project: Project, user_id: str) -> Self:
        return self.visible().filter(subject__lookup=subject_lookup(project.id, user_id))

    def in_status(self, statuses: Collection[str]) -> Self:
        """By `Memory.status_at`. What waited in vain for consent is as good as deleted."""
        overdue = Q(status__in=LIVE, expires_at__isnull=False, expires_at__lte=timezone.now())
        wanted = Q(status__in=statuses) & ~overdue
        if Status.EXPIRED in statuses:
            wanted |= overdue & ~Q(hold=Hold.CONSENT)
        return self.filter(wanted)

    def unexpired(self) -> Self:
        return self.filter(Q(expires_at=None) | Q(expires_at__gt=timezone.now()))

    def live(self) -> Self:
        """What a new claim may repeat or contradict."""
        return self.visible().filter(status__in=LIVE).unexpired()

    def pending(self) -> Self:
        return self.visible().filter(status=Status.PENDING).unexpired()

    def consented(self) -> Self:
        return self.filter(Q(sensitivity="") | Q(subject__consents__contains=[F("sensitivity")]))

    def open_to(self, agent: str) -> Self:
        return self.filter(Q(visible_to=[]) | Q(visible_to__contains=[agent]))

    def recallable(self) -> Self:
        """The only definition of what may reach a prompt."""
        usable = self.visible().filter(status=Status.ACTIVE, subject__use_paused=False)
        return usable.unexpired().consented()


class Memory(Sealed):
    """One edge of a subject's preference graph. Content: `text`, `value`, `metadata`, `dated`."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="memories", db_index=False)
    subject = models.ForeignKey(Subject, models.CASCADE, related_name="memories", db_index=False)
    field = models.CharField(max_length=60)
    # Its field held a single value when this was written.
    exclusive = models.BooleanField(default=False)
    polarity = models.CharField(max_length=10, choices=Polarity)
    status = models.CharField(max_length=12, choices=Status)
    hold = models.CharField(max_length=12, choices=Hold, blank=True)
    # Holds that somebody has lifted, so that they do not apply again.
    cleared = ArrayField(models.CharField(max_length=12, choices=Hold), default=list)
    lifetime = models.CharField(max_length=10, choices=Lifetime)
    source = models.CharField(max_length=10, choices=Source)
    confidence = models.FloatField()
    # [name, amount] pairs that add up to the confidence.
    adjustments = models.JSONField(default=list)
    language = models.CharField(max_length=2)
    scene = models.CharField(max_length=100, blank=True)
    # The agents that may recall it; empty for all.
    visible_to = ArrayField(models.CharField(max_length=100), default=list)
    sensitivity = models.CharField(max_length=40, blank=True)
    rule_id = models.CharField(max_length=40, blank=True)
    extractor = models.CharField(max_length=100, blank=True)
    version = models.PositiveIntegerField(default=1)
    # The subject's version at this memory's last change.
    profile_version = models.PositiveBigIntegerField(default=0)
    use_count = models.PositiveIntegerField(default=0)
    last_used_at = models.DateTimeField(null=True)
    # The time of the latest message that bore it out: order and decay go by this.
    said_at = models.DateTimeField()
    # When, and in which session, it replaced another value: the cooldown goes by these.
    replaced_at = models.DateTimeField(null=True)
    session = models.ForeignKey(Session, models.SET_NULL, null=True, related_name="+")
    confirmed_at = models.DateTimeField(null=True)
    # When the fact itself stops being true.
    valid_until = models.DateTimeField(null=True)
    # When its status runs out: at `valid_until`, or when it has been pending or dormant too long.
    expires_at = models.DateTimeField(null=True)
    hidden_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField()
    updated_at = models.DateTimeField()

    objects = MemoryQuerySet.as_manager()

    # Never changed in place, so instances can share this.
    content: dict[str, Any] = {}
    # What recall ranks it by. It shares the content's seal, and so its erasure.
    offer = b""

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["subject", "field", "scene"],
                condition=Q(status="active", exclusive=True, hidden_at=None),
                name="one_active_single_value",
            ),
            models.CheckConstraint(
                condition=(Q(status="pending") & ~Q(hold="")) | (~Q(status="pending") & Q(hold="")),
                name="pending_has_a_hold",
            ),
            models.CheckConstraint(
                condition=Q(confidence__range=(0, 1)), name="confidence_is_a_probability"
            ),
        ]
        indexes = [
            models.Index(fields=["subject", "status", "field"], name="memory_by_subject"),
            models.Index(fields=["project", "id"], name="memory_by_project"),
            models.Index(
                fields=["expires_at"],
                condition=Q(expires_at__isnull=False, status__in=["pending", "active", "dormant"]),
                name="memory_expiring",
            ),
            models.Index(fields=["said_at"], condition=Q(hold="cooldown"), name="memory_cooling"),
            # The review queue reads the head of each of its lanes from these.
            models.Index(
                fields=["project", "hold", "created_at"],
                condition=Q(status="pending"),
                name="memory_waiting",
            ),
            models.Index(
                fields=["project", "hold", "field"],
                condition=Q(status="pending"),
                name="memory_waiting_by_field",
            ),
            models.Index(
                fields=["project", "hold", "created_at"],
                condition=Q(status="pending") & ~Q(sensitivity=""),
                name="memory_waiting_sensitive",
            ),
        ]

    @property
    def key_purpose(self) -> str:
        return memory_key(self.id)

    def current_offer(self) -> bytes:
        self.offer = offers.packed(self.text, self.offer)
        return self.offer

    def encode(self) -> bytes:
        return super().encode() + END_OF_CONTENT + self.current_offer()

    def decode(self, clear: bytes) -> None:
        content, _, self.offer = clear.partition(END_OF_CONTENT)
        super().decode(content)

    @property
    def text(self) -> str:
        return str(self.content["text"])

    @property
    def value(self) -> str:
        return str(self.content["value"])

    @property
    def metadata(self) -> dict[str, Any]:
        return dict(self.content.get("metadata") or {})

    def state(self) -> dict[str, Any]:
        return self.content | {column: getattr(self, column) for column in STATE_COLUMNS}

    def assign(self, state: dict[str, Any]) -> Self:
        """Take on any part of a state, also one that has been through JSON. Saves nothing."""
        self.content = self.content | {key: state[key] for key in CONTENT_KEYS if key in state}
        for column, value in state.items():
            if column not in CONTENT_KEYS:
                field = self._meta.get_field(column)
                is_time = isinstance(field, models.DateTimeField) and isinstance(value, str)
                setattr(self, column, datetime.fromisoformat(value) if is_time else value)
        return self

    def status_at(self, now: datetime) -> str:
        """Expiry counts from its moment, whether or not the scheduler has been round."""
        overdue = self.status in LIVE and self.expires_at is not None and self.expires_at <= now
        return Status.EXPIRED if overdue else self.status


class PartOfMemory(Sealed):
    """Sealed under its memory's key, and so erased with it."""

    subject = models.ForeignKey(Subject, models.CASCADE, related_name="+")
    memory = models.ForeignKey(Memory, models.CASCADE, related_name="%(class)s_set")

    class Meta:
        abstract = True

    @property
    def key_purpose(self) -> str:
        return memory_key(self.memory_id)


class SealedVector(PartOfMemory):
    """The lasting copy of a memory's embedding; pgvector holds only a working copy."""

    encoder = models.CharField(max_length=120, db_index=True)

    vector: "Vector"

    class Meta:
        constraints = [models.UniqueConstraint(fields=["memory"], name="one_vector")]

    def encode(self) -> bytes:
        return self.vector.astype("<f4").tobytes()

    def decode(self, clear: bytes) -> None:
        self.vector = np.frombuffer(clear, "<f4")


class Evidence(PartOfMemory):
    """Content: the `quote`."""

    source = models.CharField(max_length=10, choices=Source)
    speaker = models.CharField(max_length=100)
    session = models.ForeignKey(Session, models.SET_NULL, null=True, related_name="evidence")
    turn_id = models.UUIDField(null=True, db_index=True)
    extractor = models.CharField(max_length=100, blank=True)
    said_at = models.DateTimeField()

    class Meta:
        ordering = ["said_at"]

    @property
    def quote(self) -> str:
        return str(self.content["quote"])
