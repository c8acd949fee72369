from django.db import models


class Link(models.Model):
    """One batch of the change log's hash chain: the changes after the previous link's last.

    A trigger refuses every update and delete.
    """

    number = models.PositiveBigIntegerField(primary_key=True)
    last_id = models.BigIntegerField()
    entries = models.PositiveIntegerField()
    digest = models.BinaryField()
    created_at = models.DateTimeField()
