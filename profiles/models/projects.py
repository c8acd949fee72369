from functools import lru_cache
from typing import Self
from uuid import UUID, uuid4

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from profiles.policy.parsing import parse_policy
from profiles.policy.schema import Policy


class Project(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4)
    name = models.CharField(max_length=100, unique=True)
    is_sample = models.BooleanField(default=False)
    policy_version = models.PositiveIntegerField(default=1)
    # Rises when a holdout starts or stops; 0 for a project that has never had one.
    holdout_version = models.PositiveIntegerField(default=0)
    # The policy and extractor versions that old memories were last read again under.
    evaluated_under = models.CharField(max_length=120, blank=True)
    # Something outside, a webhook, wants news of it; see profiles.outbox.
    is_followed = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name

    @property
    def policy(self) -> Policy:
        return stored_policy(self.id, self.policy_version)


class PolicyVersion(models.Model):
    """Never edited: a change to the policy is the next version."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="policy_versions")
    number = models.PositiveIntegerField()
    source = models.TextField()
    author = models.CharField(max_length=254, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="one_policy")]


@lru_cache(maxsize=256)
def stored_policy(project_id: UUID, number: int) -> Policy:
    return parse_policy(PolicyVersion.objects.get(project_id=project_id, number=number).source)


class ApiKeyQuerySet(models.QuerySet["ApiKey"]):
    def usable(self) -> Self:
        return self.filter(Q(expires_at=None) | Q(expires_at__gt=timezone.now()))


class ApiKey(models.Model):
    class Scope(models.TextChoices):
        READ = "read", _("Recall, and read memories")
        WRITE = "write", _("Send messages, events, memories and feedback")
        REVIEW = "review", _("Read and decide the review queue")
        PRIVACY = "privacy", _("Erase, change consents and make portal links")
        INSIGHTS = "insights", _("Read insights")
        ADMIN = "admin", _("Change the policy, import and export")

    id = models.UUIDField(primary_key=True, default=uuid4)
    project = models.ForeignKey(Project, models.CASCADE, related_name="api_keys")
    name = models.CharField(max_length=100)
    # The secret's first characters, for telling keys apart.
    prefix = models.CharField(max_length=12)
    digest = models.BinaryField(unique=True)
    scopes = ArrayField(models.CharField(max_length=20, choices=Scope))
    created_at = models.DateTimeField(default=timezone.now)
    # Revoking sets this to now; rotating, to the end of the overlap.
    expires_at = models.DateTimeField(null=True)

    objects = ApiKeyQuerySet.as_manager()
