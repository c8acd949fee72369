"""The console's sidebar and the tabs of its settings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from profiles.models import Project
from review.access.permissions import GRANTS, Permission
from review.models import Role


@dataclass(frozen=True)
class Page:
    url_name: str
    label: StrOrPromise
    permission: Permission
    icon: str = ""
    group: StrOrPromise = ""


SIDEBAR = [
    Page("home", _("Home"), Permission.VIEW_PROJECT, "home"),
    Page("queue", _("Queue"), Permission.REVIEW, "inbox", _("Review")),
    Page("conflicts", _("Conflicts"), Permission.REVIEW, "conflict", _("Review")),
    Page("quality", _("Quality"), Permission.REVIEW, "quality", _("Review")),
    Page("people", _("People"), Permission.VIEW_PEOPLE, "person", _("Records")),
    Page("changes", _("Change log"), Permission.VIEW_PEOPLE, "clock", _("Records")),
    Page("erasures", _("Erasure requests"), Permission.ERASE, "shield", _("Records")),
    Page("insights", _("Insights"), Permission.VIEW_INSIGHTS, "chart", _("Project")),
    Page("playground", _("Playground"), Permission.REHEARSE, "play", _("Project")),
    Page("imports", _("Imports"), Permission.MANAGE, "upload", _("Project")),
    Page("settings", _("Settings"), Permission.MANAGE, "settings", _("Project")),
]

SETTINGS_TABS = [
    Page("settings", _("General"), Permission.MANAGE),
    Page("policy", _("Policy"), Permission.MANAGE),
    Page("api_keys", _("API keys"), Permission.MANAGE),
    Page("members", _("Members"), Permission.MANAGE),
    Page("llm", _("Language model"), Permission.MANAGE),
    Page("webhooks", _("Webhooks"), Permission.MANAGE),
]


def links(pages: Sequence[Page], project: Project, role: Role, path: str) -> list[dict[str, Any]]:
    """The pages that a role may open. The current one is the longest that `path` starts with."""
    allowed = (page for page in pages if page.permission in GRANTS[role])
    urls = {reverse(f"console:{page.url_name}", args=[project.pk]): page for page in allowed}
    current = max(filter(path.startswith, urls), key=len, default=None)
    return [vars(page) | {"url": url, "current": url == current} for url, page in urls.items()]
