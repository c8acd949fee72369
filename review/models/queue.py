"""What reviewers add to the queue. Its items are memories, conflicts, proposals and samples."""

from typing import Self
from uuid import uuid4

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from profiles.models import Memory, Project, Subject, Turn
from profiles.models.memories import PartOfMemory


class Kind(models.TextChoices):
    CANDIDATE = "candidate", _("Candidate")
    CONFLICT = "conflict", _("Conflict")
    DISPUTE = "dispute", _("Dispute")
    RECHECK = "recheck", _("Recheck")
    AUDIT = "audit", _("Audit")


class Harm(models.IntegerChoices):
    """What a wrong or late decision can cost the user. It is also the queue's order."""

    HIGH = 1, _("High harm")
    MEDIUM = 2, _("Medium harm")
    LOW = 3, _("Low harm")


class Action(models.TextChoices):
    APPROVE = "approve", _("Approved")
    EDIT = "edit", _("Edited and approved")
    REJECT = "reject", _("Rejected")
    MOVE = "move", _("Moved to another field")
    KEEP_OLD = "keep_old", _("Kept the old value")
    TAKE_NEW = "take_new", _("Took the new value")
    KEEP_BOTH = "keep_both", _("Kept both")
    MERGE = "merge", _("Merged")
    ASK = "ask", _("Asked the user")
    ESCALATE = "escalate", _("Escalated")


class Fault(models.TextChoices):
    """The reason codes for a rejection."""

    MISREAD = "misread", _("The user did not say this")
    OTHER_PERSON = "other_person", _("About somebody else")
    NOT_REAL = "not_real", _("Hypothetical, quoted or a joke")
    NOT_LASTING = "not_lasting", _("A one-off, or out of date")
    TRIVIAL = "trivial", _("Too vague or trivial")
    DUPLICATE = "duplicate", _("Known already")
    UNSAFE = "unsafe", _("Abusive or manipulative")
    OTHER = "other", _("Another reason")


class Audited(models.TextChoices):
    ACCEPT = "accept", _("Automatic accepts")
    DROP = "drop", _("Automatic drops")
    DECISION = "decision", _("Reviewers' decisions")


class Ticket(models.Model):
    """Who has an item: a reviewer for the length of a lease, the admins, or the user."""

    item_id = models.UUIDField(primary_key=True)
    subject = models.ForeignKey(Subject, models.CASCADE, related_name="+")
    holder = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+"
    )
    leased_at = models.DateTimeField(null=True)
    leased_until = models.DateTimeField(null=True)
    escalated_at = models.DateTimeField(null=True)
    asked_until = models.DateTimeField(null=True)


class Skip(models.Model):
    item_id = models.UUIDField()
    subject = models.ForeignKey(Subject, models.CASCADE, related_name="+")
    reviewer = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    until = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item_id", "reviewer"], name="one_skip")]


class Note(PartOfMemory):
    """Content: the `comment` that a reviewer left for colleagues."""

    author = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+"
    )
    created_at = models.DateTimeField()


class Judged(models.Model):
    """Where a claim came from, and how sure that was, without its words."""

    field = models.CharField(max_length=60)
    source = models.CharField(max_length=10)
    rule_id = models.CharField(max_length=40, blank=True)
    extractor = models.CharField(max_length=100, blank=True)
    language = models.CharField(max_length=2)
    confidence = models.FloatField()

    class Meta:
        abstract = True


class RulingQuerySet(models.QuerySet["Ruling"]):
    def standing(self) -> Self:
        return self.filter(undone_at=None)

    def verdicts(self) -> Self:
        """Those that say whether a claim was right, given with that claim in view."""
        return self.standing().filter(claim_right__isnull=False, batch=None)

    def audits(self) -> Self:
        return self.verdicts().filter(kind=Kind.AUDIT)


class Ruling(Judged):
    """One reviewer's decision or audit verdict. It holds no words, and outlives erasure."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    project = models.ForeignKey(Project, models.CASCADE, related_name="rulings", db_index=False)
    subject = models.ForeignKey(Subject, models.SET_NULL, null=True, related_name="+")
    item_id = models.UUIDField(db_index=True)
    memory_id = models.UUIDField(null=True)
    edit_id = models.UUIDField(db_index=True)
    kind = models.CharField(max_length=10, choices=Kind)
    action = models.CharField(max_length=10, choices=Action)
    reason = models.CharField(max_length=20, choices=Fault, blank=True)
    # Whether the claim was right as it stood; null where the action does not say.
    claim_right = models.BooleanField(null=True)
    # For an audit: what was sampled, and whether the blind verdict matched it.
    audited = models.CharField(max_length=10, choices=Audited, blank=True)
    agrees = models.BooleanField(null=True)
    original = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    # Null for an API key.
    reviewer = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+"
    )
    batch = models.ForeignKey("Batch", models.SET_NULL, null=True, related_name="rulings")
    # How long its card was open, where there was one, and how long the item had waited.
    seconds_spent = models.FloatField(null=True)
    seconds_queued = models.FloatField()
    at = models.DateTimeField()
    undone_at = models.DateTimeField(null=True)

    objects = RulingQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["project", "at"], name="ruling_by_time")]

    @property
    def outcome_label(self) -> StrOrPromise:
        """A memory that is in use already is kept or removed, not approved or rejected."""
        if self.kind in (Kind.DISPUTE, Kind.RECHECK):
            labels = {"approve": _("Kept"), "edit": _("Corrected"), "reject": _("Taken out of use")}
            return labels.get(self.action, Action(self.action).label)
        return Action(self.action).label


class Sample(Judged):
    """Something already decided, drawn for blind review."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    project = models.ForeignKey(Project, models.CASCADE, related_name="samples", db_index=False)
    subject = models.ForeignKey(Subject, models.CASCADE, related_name="+")
    audited = models.CharField(max_length=10, choices=Audited)
    # Whether the claim was let in.
    admitted = models.BooleanField()
    # An accept or a decision is read from its change, as it was then.
    memory = models.ForeignKey(Memory, models.CASCADE, null=True, related_name="+")
    change_id = models.BigIntegerField(null=True, unique=True)
    ruling = models.OneToOneField(Ruling, models.CASCADE, null=True, related_name="sample")
    # A drop left no memory, and is read from its turn while that lasts.
    turn = models.ForeignKey(Turn, models.CASCADE, null=True, related_name="+")
    span = models.JSONField(null=True)
    created_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["project", "created_at"], name="sample_by_time")]
        constraints = [
            models.CheckConstraint(
                condition=Q(memory__isnull=False) | Q(turn__isnull=False), name="sample_has_a_claim"
            )
        ]


class Batch(models.Model):
    """One action over the items that matched a filter when it was previewed."""

    class State(models.TextChoices):
        PREVIEW = "preview", _("Preview")
        RUNNING = "running", _("Running")
        DONE = "done", _("Done")
        UNDOING = "undoing", _("Undoing")
        UNDONE = "undone", _("Undone")

    id = models.UUIDField(primary_key=True, default=uuid4)
    project = models.ForeignKey(Project, models.CASCADE, related_name="review_batches")
    # Whoever started it, or started undoing it: the changes are made in their name.
    reviewer = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+"
    )
    action = models.CharField(max_length=10, choices=Action)
    reason = models.CharField(max_length=20, choices=Fault, blank=True)
    # The queue's filters, as a query string.
    filters = models.CharField(max_length=1000, blank=True)
    state = models.CharField(max_length=10, choices=State, default=State.PREVIEW)
    created_at = models.DateTimeField(default=timezone.now)


class BatchEntry(models.Model):
    class Result(models.TextChoices):
        WAITING = "waiting", _("Not run yet")
        DONE = "done", _("Done")
        CHANGED = "changed", _("Left alone: changed or decided since the preview")
        LEASED = "leased", _("Left alone: a colleague had it open")
        REFUSED = "refused", _("Left alone: the action does not apply")
        UNDONE = "undone", _("Undone")
        KEPT = "kept", _("Not undone: something newer depends on it")

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="entries", db_index=False)
    subject = models.ForeignKey(Subject, models.CASCADE, related_name="+")
    item_id = models.UUIDField()
    memory_id = models.UUIDField()
    version = models.PositiveIntegerField()
    result = models.CharField(max_length=10, choices=Result, default=Result.WAITING)

    class Meta:
        indexes = [models.Index(fields=["batch", "result", "id"], name="batch_entry_by_result")]
