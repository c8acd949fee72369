"""Who works on a project, and the one-time links that let them in."""

import hashlib
import secrets
from datetime import timedelta
from typing import Any, Self

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from profiles.models import Project


class Role(models.TextChoices):
    ADMIN = "admin", _("Admin")
    REVIEWER = "reviewer", _("Reviewer")
    PRIVACY_OFFICER = "privacy_officer", _("Privacy officer")
    ANALYST = "analyst", _("Analyst")


class Membership(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=20, choices=Role)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["user", "project"], name="one_role_per_project"),
            models.CheckConstraint(condition=models.Q(role__in=Role.values), name="role_is_known"),
        ]


def digest_of(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


class OneTimeLink(models.Model):
    """Only a digest of the token is kept, and using the link deletes its row."""

    url_name: str
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()

    class Meta:
        abstract = True

    @classmethod
    def issue(cls, lifetime: timedelta, **fields: Any) -> str:
        token = secrets.token_urlsafe(32)
        cls(digest=digest_of(token), expires_at=timezone.now() + lifetime, **fields).save()
        return settings.BASE_URL + reverse(cls.url_name, args=[token])

    @classmethod
    def find(cls, token: str) -> Self | None:
        live = cls._default_manager.filter(expires_at__gt=timezone.now())
        return live.filter(digest=digest_of(token)).first()

    def use(self) -> bool:
        """False for the loser of two simultaneous uses."""
        deleted, _counts = self.delete()
        return bool(deleted)


class SignInLink(OneTimeLink):
    """Signs its holder in. Made only on the server, never from a page."""

    url_name = "signin_link"
    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")


class Invitation(OneTimeLink):
    url_name = "invitation"
    project = models.ForeignKey(Project, models.CASCADE, related_name="invitations")
    email = models.EmailField(max_length=150)
    role = models.CharField(max_length=20, choices=Role)
    invited_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "email"], name="one_invitation_per_email"),
        ]
