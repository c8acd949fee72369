"""Mint a single-use link, and turn it into a session for its one subject."""

import secrets
from collections.abc import Callable
from datetime import timedelta
from functools import wraps
from typing import Any, Concatenate
from uuid import UUID

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone, translation
from django_htmx.middleware import HtmxDetails

from privacy.models import Visit
from profiles.edits import Actor, editing_user
from profiles.errors import Refusal
from profiles.models import Project, Subject
from profiles.projects import key_digest
from profiles.vocabulary import LOCALES, MAX_MEMORY_LENGTH

LINK_LIFETIME = timedelta(minutes=15)
SESSION_LIFETIME = timedelta(hours=1)
COOKIE = "memsteward_visit"


class PortalRequest(HttpRequest):
    visit: Visit
    subject: Subject
    project: Project
    htmx: HtmxDetails


def mint_link(project: Project, user_id: str, *, actor: Actor) -> tuple[Visit, str]:
    secret = secrets.token_urlsafe(32)
    with editing_user(project, user_id, actor) as edit:
        edit.subject.visits.filter(expires_at__lte=edit.now).delete()
        visit = Visit.objects.create(
            subject=edit.subject, digest=key_digest(secret), expires_at=edit.now + LINK_LIFETIME
        )
    return visit, settings.BASE_URL + reverse("portal:open", args=[visit.id, secret])


def find_visit(visit_id: UUID, secret: str, *, opened: bool) -> Visit | None:
    visits = Visit.objects.filter(
        id=visit_id,
        digest=key_digest(secret),
        opened_at__isnull=not opened,
        expires_at__gt=timezone.now(),
        subject__erased_at=None,
    )
    return visits.select_related("subject__project").first()


def attach(request: PortalRequest, visit: Visit) -> None:
    request.visit, request.subject = visit, visit.subject
    request.project = visit.subject.project
    # An in-app browser often says English whoever holds the phone.
    chosen = settings.LANGUAGE_COOKIE_NAME in request.COOKIES
    if not chosen and visit.subject.language == "zh":
        translation.activate(LOCALES["zh"])


def keep_language(response: HttpResponse, path: str) -> HttpResponse:
    """Pages under `path` no longer know the subject, so a cookie tells them to stay in Chinese.

    The language switch's cookie has a shorter path, so it is sent later and wins.
    """
    if translation.get_language() == LOCALES["zh"]:
        response.set_cookie(settings.LANGUAGE_COOKIE_NAME, LOCALES["zh"], path=path, samesite="Lax")
    return response


def ended(request: HttpRequest) -> HttpResponse:
    page = render(request, "portal/ended.html", status=410)
    page["HX-Refresh"] = "true"
    return page


def open_link(request: PortalRequest, visit_id: UUID, secret: str) -> HttpResponse:
    """Only a POST uses the link up, so a chat app's preview of it does not."""
    home = reverse("portal:memories", args=[visit_id])
    if find_visit(visit_id, request.COOKIES.get(COOKIE, ""), opened=True):
        return redirect(home)
    visit = find_visit(visit_id, secret, opened=False)
    if visit is None:
        return ended(request)
    attach(request, visit)
    if request.method != "POST":
        return render(request, "portal/open.html")
    cookie, now = secrets.token_urlsafe(32), timezone.now()
    # Of two who press the button at once, one gets the session.
    unopened = Visit.objects.filter(id=visit.id, opened_at=None)
    if not unopened.update(
        digest=key_digest(cookie), opened_at=now, expires_at=now + SESSION_LIFETIME
    ):
        return ended(request)
    response = redirect(home)
    # Each visit has its own path, so that a tab left open never acts on another user.
    response.set_cookie(
        COOKIE,
        cookie,
        path=home,
        httponly=True,
        samesite="Lax",
        secure=settings.SESSION_COOKIE_SECURE,
    )
    return keep_language(response, home)


View = Callable[Concatenate[PortalRequest, ...], HttpResponseBase]


def portal_view(view: View) -> Callable[..., HttpResponseBase]:
    """Gives the view `request.subject`, and shows a refusal as a message on the page."""

    @wraps(view)
    def guarded(request: PortalRequest, visit_id: UUID, **kwargs: Any) -> HttpResponseBase:
        visit = find_visit(visit_id, request.COOKIES.get(COOKIE, ""), opened=True)
        if visit is None:
            return ended(request)
        attach(request, visit)
        try:
            return view(request, **kwargs)
        except Refusal as refusal:
            messages.error(request, str(refusal))
            return back(request)

    return guarded


def typed(
    request: PortalRequest, name: str, *, required: bool = True, most: int = MAX_MEMORY_LENGTH
) -> str:
    try:
        return str(
            forms.CharField(max_length=most, required=required).clean(request.POST.get(name))
        )
    except forms.ValidationError as error:
        raise Refusal(" ".join(error.messages)) from None


def back(request: PortalRequest, page: str = "memories") -> HttpResponse:
    return redirect(f"portal:{page}", request.visit.id)
