from datetime import datetime

from django import template
from django.utils import timezone
from django.utils.timesince import timesince
from django.utils.translation import gettext

from profiles.policy.schema import Policy
from profiles.vocabulary import page_language

register = template.Library()


@register.filter
def field_label(policy: Policy, field: str) -> str:
    """In the page's language: `{{ policy|field_label:memory.field }}`."""
    return policy.spec(field).label.in_language(page_language())


@register.filter
def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.0%}"


@register.filter
def points(amount: float) -> str:
    return f"{amount * 100:+.0f}"


@register.filter
def distance(moment: datetime) -> str:
    """From now, either way, in one unit."""
    now = timezone.now()
    if abs(moment - now).total_seconds() < 60:
        return gettext("under a minute")
    return timesince(min(moment, now), max(moment, now), depth=1)
