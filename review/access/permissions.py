"""What each role may do, and the one decorator that enforces it."""

from collections.abc import Callable
from enum import Enum, auto
from functools import wraps
from typing import Any, Concatenate
from uuid import UUID

from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponseBase
from django.urls import reverse
from django_htmx.http import HttpResponseClientRedirect
from django_htmx.middleware import HtmxDetails

from profiles.models import Project
from review.models import Membership, Role

LAST_PROJECT = "last_project"


class Permission(Enum):
    VIEW_PROJECT = auto()  # totals only, nobody in particular
    VIEW_INSIGHTS = auto()
    RUN_HOLDOUTS = auto()
    REHEARSE = auto()  # the playground
    VIEW_PEOPLE = auto()  # profiles, the change log, revealing a masked value
    REVIEW = auto()  # decide, undo, revert, retry
    ERASE = auto()  # erasure requests, legal holds, retention
    MANAGE = auto()  # policy, keys, members, imports, webhooks


_EVERYONE = {Permission.VIEW_PROJECT, Permission.VIEW_INSIGHTS}
GRANTS: dict[Role, set[Permission]] = {
    Role.ADMIN: set(Permission),
    Role.REVIEWER: _EVERYONE | {Permission.VIEW_PEOPLE, Permission.REVIEW, Permission.REHEARSE},
    Role.PRIVACY_OFFICER: _EVERYONE | {Permission.VIEW_PEOPLE, Permission.ERASE},
    Role.ANALYST: _EVERYONE | {Permission.RUN_HOLDOUTS, Permission.REHEARSE},
}


class StaffRequest(HttpRequest):
    user: User
    htmx: HtmxDetails


class ConsoleRequest(StaffRequest):
    project: Project
    role: Role
    # By lower-case name, for templates: {% if request.may.review %}
    may: dict[str, bool]


def projects_of(user: User) -> QuerySet[Project]:
    projects = Project.objects.order_by("name")
    return projects if user.is_superuser else projects.filter(memberships__user=user)


def role_in(project: Project, user: User) -> Role | None:
    if user.is_superuser:
        return Role.ADMIN
    membership = Membership.objects.filter(project=project, user=user).first()
    return Role(membership.role) if membership else None


def usual_project(request: StaffRequest) -> Project | None:
    """The project last opened, or else the first."""
    projects, last = projects_of(request.user), request.session.get(LAST_PROJECT)
    return (projects.filter(pk=last).first() if last else None) or projects.first()


def ask_to_sign_in(request: StaffRequest) -> HttpResponseBase:
    if not request.htmx:
        return redirect_to_login(request.get_full_path())
    # An ordinary redirect would be followed unseen, and the sign-in page swapped into a card.
    page = request.htmx.current_url_abs_path or reverse("console:start")
    return HttpResponseClientRedirect(redirect_to_login(page).url)


View = Callable[Concatenate[ConsoleRequest, ...], HttpResponseBase]


def console_view(permission: Permission) -> Callable[[View], Callable[..., HttpResponseBase]]:
    """Takes `project_id` from the URL and gives the view `request.project` and `request.role`.

    Signed-out visitors get the sign-in page, strangers 404, and members without the permission 403.
    """

    def decorate(view: View) -> Callable[..., HttpResponseBase]:
        @wraps(view)
        def guarded(request: ConsoleRequest, project_id: UUID, **kwargs: Any) -> HttpResponseBase:
            if not request.user.is_authenticated:
                return ask_to_sign_in(request)
            project = Project.objects.filter(pk=project_id).first()
            role = role_in(project, request.user) if project else None
            if project is None or role is None:
                raise Http404
            if permission not in GRANTS[role]:
                raise PermissionDenied
            request.project, request.role = project, role
            request.may = {each.name.lower(): each in GRANTS[role] for each in Permission}
            if request.session.get(LAST_PROJECT) != str(project_id):
                request.session[LAST_PROJECT] = str(project_id)
            return view(request, **kwargs)

        guarded.permission = permission  # type: ignore[attr-defined]
        return guarded

    return decorate
