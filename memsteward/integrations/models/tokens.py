from typing import Self
from uuid import uuid4

from django.db import models
from django.db.models import Q
from django.utils import timezone

from profiles.models import Subject


class McpTokenQuerySet(models.QuerySet["McpToken"]):
    def usable(self) -> Self:
        unexpired = Q(expires_at=None) | Q(expires_at__gt=timezone.now())
        return self.filter(unexpired, subject__erased_at=None)


class McpToken(models.Model):
    """Opens one subject's memories at /mcp, and nothing else. It is erased with its subject."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    subject = models.ForeignKey(Subject, models.CASCADE, related_name="+")
    agent = models.CharField(max_length=100)
    read_only = models.BooleanField(default=False)
    digest = models.BinaryField(unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True)

    objects = McpTokenQuerySet.as_manager()
