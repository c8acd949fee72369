from typing import Any
from uuid import UUID

from django import template
from django.template import RequestContext

from privacy.models import AccessLog

register = template.Library()


@register.inclusion_tag("partials/reveal.html", takes_context=True)
def reveal_form(
    context: RequestContext, subject_id: UUID, back: str = "", purpose: str = "", key: str = ""
) -> dict[str, Any]:
    """Asks for a reason, unmasks one user's sensitive values, and returns to `back` or here."""
    request = context["request"]
    return {
        "request": request,
        "subject_id": subject_id,
        "back": back or request.get_full_path(),
        "likely_purpose": purpose,
        "shortcut": key,
        "purposes": AccessLog.Purpose.choices,
    }
