from uuid import uuid4

from django.db import models

from profiles.models import Subject


class Visit(models.Model):
    """A link to the my-memories page and, once it is opened, the session that it became."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    subject = models.ForeignKey(Subject, models.CASCADE, related_name="visits")
    # Of the link's secret until it is opened, and then of the cookie's.
    digest = models.BinaryField()
    opened_at = models.DateTimeField(null=True)
    expires_at = models.DateTimeField(db_index=True)
