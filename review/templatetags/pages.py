from typing import Any

from django import template
from django.template import RequestContext
from django.templatetags.static import static
from django.utils.html import format_html

from review import navigation
from review.access.permissions import projects_of, role_in, usual_project

register = template.Library()


@register.simple_tag
def icon(name: str) -> str:
    """A decorative symbol from static/icons.svg."""
    return format_html(
        '<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', static("icons.svg"), name
    )


@register.inclusion_tag("console/sidebar.html", takes_context=True)
def sidebar(context: RequestContext) -> dict[str, Any]:
    request = context["request"]
    if hasattr(request, "project"):
        project, role = request.project, request.role
    else:
        project = usual_project(request)
        role = role_in(project, request.user) if project else None
    return {
        "request": request,
        "project": project,
        "role": role,
        "projects": projects_of(request.user).only("name", "is_sample"),
        "links": navigation.links(navigation.SIDEBAR, project, role, request.path) if role else [],
    }


@register.inclusion_tag("partials/tabs.html", takes_context=True)
def settings_tabs(context: RequestContext) -> dict[str, Any]:
    request = context["request"]
    tabs = navigation.SETTINGS_TABS
    return {"links": navigation.links(tabs, request.project, request.role, request.path)}
