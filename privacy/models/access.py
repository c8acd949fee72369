from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from profiles.models import Change, Project, Subject


class AccessLog(models.Model):
    """One time that staff looked at a user's memories. It holds nobody's words."""

    class Action(models.TextChoices):
        OPENED = "opened", _("Opened the profile")
        REVIEWED = "reviewed", _("Reviewed a memory")
        REVEALED = "revealed", _("Revealed sensitive details")

    class Purpose(models.TextChoices):
        REVIEW = "review", _("To decide a review")
        SUPPORT = "support", _("To answer the user's request")
        PRIVACY = "privacy", _("To handle a privacy request")
        INVESTIGATION = "investigation", _("To investigate a fault or abuse")
        LEGAL = "legal", _("To meet a legal obligation")

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    # After an erasure it still tells that somebody looked, but not at whom.
    subject = models.ForeignKey(Subject, models.SET_NULL, null=True, related_name="accesses")
    action = models.CharField(max_length=10, choices=Action)
    purpose = models.CharField(max_length=20, choices=Purpose, blank=True)
    actor_kind = models.CharField(max_length=10, choices=Change.ActorKind)
    actor_id = models.CharField(max_length=40)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["project", "actor_id", "at"], name="access_by_actor")]
        constraints = [
            models.CheckConstraint(
                condition=~models.Q(action="revealed", purpose=""), name="reveal_has_a_purpose"
            )
        ]
