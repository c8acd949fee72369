from django.db import models
from django.utils import timezone


class Key(models.Model):
    """One random key of a subject's keyring, wrapped by the master key and bound to its id."""

    id = models.BinaryField(primary_key=True)
    subject_id = models.UUIDField()
    # "subject", "memory:<id>" or "day:<date>". The newest key of a purpose seals.
    purpose = models.CharField(max_length=60)
    wrapped = models.BinaryField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["subject_id", "purpose"], name="key_by_subject")]


class LedgerMark(models.Model):
    """How far the erasure ledger has been applied to these keys. A restored store is behind."""

    sequence = models.PositiveBigIntegerField()
