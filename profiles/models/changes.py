from collections.abc import Sequence
from typing import Any

import orjson
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils.translation import gettext_lazy as _

from profiles.ciphers import keyed_hash
from profiles.models.memories import PartOfMemory
from profiles.vocabulary import Source, Status

# Changing this order would void every signature.
SIGNED_COLUMNS = (
    *("project_id", "subject_id", "memory_id", "related_id", "edit_id", "action", "field"),
    *("source", "old_status", "new_status", "confidence", "memory_version", "actor_kind"),
    *("actor_id", "rule_id", "policy_version", "reasons", "at"),
)
# What the log can be filtered by, apart from subject and time; see review.changes.search.
FACETS = ("field", "source", "action", "rule_id", "actor_kind", "actor_id")


def signature_of(header: Sequence[Any]) -> bytes:
    return keyed_hash("change", orjson.dumps(header))


class Change(models.Model):
    """The content-free header of one change to one memory. It outlives erasure.

    A trigger refuses every update and delete.
    """

    class Action(models.TextChoices):
        CREATED = "created", _("Created")
        REPEATED = "repeated", _("Said again")
        REFINED = "refined", _("Refined")
        CORRECTED = "corrected", _("Corrected")
        RATED = "rated", _("Rated")
        APPROVED = "approved", _("Approved")
        CONFIRMED = "confirmed", _("Confirmed")
        RELEASED = "released", _("Released")
        REJECTED = "rejected", _("Rejected")
        SUPERSEDED = "superseded", _("Superseded")
        DORMANT = "dormant", _("Made dormant")
        REVIVED = "revived", _("Revived")
        EXPIRED = "expired", _("Expired")
        HIDDEN = "hidden", _("Hidden")
        RESTORED = "restored", _("Restored")
        DELETED = "deleted", _("Deleted")
        REVERTED = "reverted", _("Reverted")

    class ActorKind(models.TextChoices):
        PIPELINE = "pipeline", _("Pipeline")
        API = "api", _("API")
        USER = "user", _("User")
        STAFF = "staff", _("Staff")
        SCHEDULER = "scheduler", _("Scheduler")

    # Plain ids, not foreign keys: the rows they name can be erased.
    project_id = models.UUIDField()
    subject_id = models.UUIDField()
    memory_id = models.UUIDField(db_index=True)
    # The memory that this one replaced, or was replaced by.
    related_id = models.UUIDField(null=True)
    # Shared by the changes of one transaction.
    edit_id = models.UUIDField(db_index=True)
    action = models.CharField(max_length=12, choices=Action)
    field = models.CharField(max_length=60)
    source = models.CharField(max_length=10, choices=Source)
    old_status = models.CharField(max_length=12, choices=Status, blank=True)
    new_status = models.CharField(max_length=12, choices=Status, blank=True)
    confidence = models.FloatField()
    memory_version = models.PositiveIntegerField()
    actor_kind = models.CharField(max_length=10, choices=ActorKind)
    actor_id = models.CharField(max_length=40, blank=True)
    rule_id = models.CharField(max_length=40, blank=True)
    policy_version = models.PositiveIntegerField()
    reasons = ArrayField(models.CharField(max_length=40))
    at = models.DateTimeField()
    signature = models.BinaryField(default=b"")

    class Meta:
        indexes = [
            models.Index(fields=["project_id", "id"], name="change_by_project"),
            models.Index(fields=["project_id", "at", "id"], name="change_by_time"),
            models.Index(fields=["subject_id", "at", "id"], name="change_by_subject"),
            models.Index(fields=["project_id", *FACETS, "at", "id"], name="change_by_facets"),
        ]

    def sign(self) -> None:
        """Over the values as the database will give them back."""
        fields = {field.name: field for field in self._meta.concrete_fields}
        header = [fields[name].get_prep_value(getattr(self, name)) for name in SIGNED_COLUMNS]
        self.signature = signature_of(header)


class ChangePayload(PartOfMemory):
    """Content: the memory's `old` and `new` state. It never copies another memory's words."""

    change = models.OneToOneField(Change, models.DO_NOTHING, related_name="payload")
