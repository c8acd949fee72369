from typing import Any
from uuid import uuid4

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from profiles.edits import Actor
from profiles.models import Change, Project
from transfers.faults import Place, Problem

PROBLEMS_KEPT = 1000
COUNTS = {
    "users": _("Users"),
    "messages": _("Messages in the file"),
    "memories": _("Memories in the file"),
    "records": _("Records in the file"),
    "undated": _("Without a time"),
    "others": _("Of other users, named in the file"),
    "added": _("Added"),
    "known": _("Already here"),
    "withheld": _("Left out: erased or paused"),
    "active": _("Memories made active"),
    "pending": _("Memories held"),
    "problems": _("Problems"),
}
FORMATS = {
    "chatgpt": "ChatGPT",
    "claude": "Claude",
    "openai": "OpenAI",
    "sharegpt": "ShareGPT",
    "memsteward": "Memsteward",
    "csv": "CSV",
    "json": "JSON",
}


class Import(models.Model):
    """One file's way in, and its report. Neither the file's words nor its name are here."""

    class Status(models.TextChoices):
        RECEIVING = "receiving", _("Uploading")
        READING = "reading", _("Reading the file")
        RUNNING = "running", _("Importing")
        PAUSED = "paused", _("Paused")
        DONE = "done", _("Done")
        FAILED = "failed", _("Failed")
        CANCELLED = "cancelled", _("Cancelled")

    UNREAD = (Status.RECEIVING, Status.READING)
    UNDER_WAY = (Status.READING, Status.RUNNING)
    UNFINISHED = (*UNREAD, Status.RUNNING, Status.PAUSED)

    id = models.UUIDField(primary_key=True, default=uuid4)
    project = models.ForeignKey(Project, models.CASCADE, related_name="imports")
    status = models.CharField(max_length=10, choices=Status, default=Status.RECEIVING)
    dry_run = models.BooleanField(default=False)
    format = models.CharField(max_length=12, blank=True)
    size = models.PositiveBigIntegerField(default=0)
    # A keyed hash of the file and its options, by which the command finds one to resume.
    digest = models.BinaryField(default=b"")
    # Of an upload, until it has been read: its options, sealed under the file's key.
    options = models.BinaryField(default=b"")
    counts = models.JSONField(default=dict)
    # Entries to apply, and how many of them have been.
    total = models.PositiveBigIntegerField(default=0)
    settled = models.PositiveBigIntegerField(default=0)
    # Each is a code and a place, as is `error`.
    row_problems = models.JSONField(default=list)
    error = models.JSONField(default=list)
    attempts = models.PositiveSmallIntegerField(default=0)
    actor_kind = models.CharField(max_length=10, choices=Change.ActorKind)
    actor_id = models.CharField(max_length=40, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(auto_now=True)

    @property
    def actor(self) -> Actor:
        return Actor(Change.ActorKind(self.actor_kind), self.actor_id)

    @property
    def format_name(self) -> str:
        return FORMATS.get(self.format, self.format)

    @property
    def is_unfinished(self) -> bool:
        return self.status in self.UNFINISHED

    @property
    def problems(self) -> list[Problem]:
        return list(map(problem_from, self.row_problems))

    @property
    def failure(self) -> Problem | None:
        return problem_from(self.error) if self.error else None

    @property
    def tally(self) -> list[tuple[str, int]]:
        return [
            (str(label), self.counts[key]) for key, label in COUNTS.items() if key in self.counts
        ]

    def count(self, name: str, number: int = 1) -> None:
        if number:
            self.counts[name] = self.counts.get(name, 0) + number

    def note(self, problem: Problem) -> None:
        self.count("problems")
        if len(self.row_problems) < PROBLEMS_KEPT:
            self.row_problems.append(problem_json(problem))


def problem_json(problem: Problem) -> list[Any]:
    return [problem.code, *(problem.place or ())]


def problem_from(stored: list[Any]) -> Problem:
    return Problem(stored[0], Place(*stored[1:]) if stored[1:] else None)


class Piece(models.Model):
    """A mebibyte of an upload, sealed. It is here so that a worker on any host can read it."""

    job = models.ForeignKey(Import, models.CASCADE, related_name="pieces", db_index=False)
    number = models.PositiveIntegerField()
    ciphertext = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job", "number"], name="one_piece")]


class Parcel(models.Model):
    """A few of one user's entries that wait their turn, sealed under a key for that user alone."""

    job = models.ForeignKey(Import, models.CASCADE, related_name="parcels", db_index=False)
    # The keyed hash of the user id, whose subject may not exist yet.
    lookup = models.BinaryField(db_index=True)
    # Parcels are applied oldest first, whatever the order of the file.
    at = models.DateTimeField()
    size = models.PositiveIntegerField()
    ciphertext = models.BinaryField()
    # Set while its messages, already accepted, wait for extraction.
    intake_id = models.UUIDField(null=True)

    class Meta:
        indexes = [models.Index(fields=["job", "at", "id"], name="parcel_in_order")]
