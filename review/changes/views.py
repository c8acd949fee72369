from contextlib import suppress
from typing import Any
from uuid import UUID

import redis
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET, require_POST

from profiles import undoing
from profiles.errors import Refusal
from profiles.models import Change, Memory, Subject
from profiles.sealing import Keyring
from review.access.permissions import ConsoleRequest, Permission, console_view
from review.changes import chain, verifying
from review.changes.entries import entries_of
from review.changes.export import rows_of
from review.changes.forms import FilterForm
from review.changes.search import Combination, combinations
from review.revealing import Veil, staff_actor
from review.spreadsheets import csv_response

PAGE_SIZE = 50


@console_view(Permission.VIEW_PEOPLE)
def change_log(request: ConsoleRequest) -> HttpResponse:
    form = FilterForm(request.POST or without_user_id(request), request.project)
    if request.method == "POST" and form.is_valid():
        return redirect(f"{request.path}?{form.query}".rstrip("?"))
    known = combinations(request.project)
    form.offer(known)
    context = {"form": form, **chain_state(request)}
    if not form.is_valid():
        return render(request, "changes/log.html", context, status=422)
    return render(request, "changes/log.html", context | page_of(request, form, known))


def without_user_id(request: ConsoleRequest) -> dict[str, str]:
    return {name: str(request.GET[name]) for name in request.GET if name != "user_id"}


def page_of(request: ConsoleRequest, form: FilterForm, known: list[Combination]) -> dict[str, Any]:
    search, veil = form.search(), Veil.of(request)
    with suppress(ValueError, Change.DoesNotExist):
        cursor = int(request.GET.get("before", ""))
        search = search.older_than(Change.objects.get(project_id=request.project.id, id=cursor))
    changes = search.page(PAGE_SIZE + 1, known)
    entries = entries_of(request.project, changes[:PAGE_SIZE], veil)
    subjects = Subject.objects.in_use().filter(project=request.project)
    chosen = subjects.filter(id=search.subject_id) if search.subject_id else subjects.none()
    person = next(iter(Keyring().open_all(chosen)), None)
    if person:
        veil.log_opening(person.id)
    return {
        "entries": entries,
        "older": entries[-1].change.id if len(changes) > PAGE_SIZE else None,
        "person": person,
        "is_masked": any(entry.is_masked for entry in entries),
    }


def chain_state(request: ConsoleRequest) -> dict[str, Any]:
    head, check = chain.head(), None
    with suppress(redis.RedisError):
        check = verifying.latest()
    unlinked = Change.objects.filter(
        project_id=request.project.id, id__gt=head.last_id if head else 0
    )
    oldest = unlinked.order_by("id").values_list("at", flat=True).first()
    is_behind = oldest is not None and timezone.now() - oldest > chain.LATE_AFTER
    return {"check": check, "head": head, "unlinked_since": oldest if is_behind else None}


@console_view(Permission.VIEW_PEOPLE)
@require_GET
def export(request: ConsoleRequest) -> HttpResponseBase:
    form = FilterForm(without_user_id(request), request.project)
    if not form.is_valid():
        log = reverse("console:changes", args=[request.project.pk])
        return redirect(f"{log}?{request.GET.urlencode()}")
    name = f"changes-{timezone.now():%Y-%m-%d}.csv"
    return csv_response(name, rows_of(form.search(), Veil.of(request)))


def changes_in(request: ConsoleRequest, edit_id: UUID) -> QuerySet[Change]:
    changes = Change.objects.filter(project_id=request.project.id, edit_id=edit_id).order_by("id")
    if not changes:
        raise Http404
    return changes


def has_moved_on(changes: list[Change]) -> bool:
    """By status alone, which needs no lock. A revert itself checks everything else."""
    left = {change.memory_id: change.new_status for change in changes}
    return dict(Memory.objects.filter(id__in=left).values_list("id", "status")) != left


@console_view(Permission.VIEW_PEOPLE)
def edit(request: ConsoleRequest, edit_id: UUID) -> HttpResponse:
    """The changes that were made together, which is also what a revert takes back."""
    changes = list(changes_in(request, edit_id))
    page = Paginator(changes, PAGE_SIZE).get_page(request.GET.get("page"))
    entries = entries_of(request.project, list(page), Veil.of(request))
    obstacle = undoing.why_final(changes, staff_actor(request))
    if not obstacle and not all(entry.new for entry in entries):
        obstacle = _("A memory that it changed has been erased or hidden.")
    if not obstacle and has_moved_on(changes):
        obstacle = _("It has been reverted already, or a later change has overtaken it.")
    context = {
        "page": page,
        "entries": entries,
        "first": entries[0],
        "obstacle": obstacle,
        "is_masked": any(entry.is_masked for entry in entries),
    }
    return render(request, "changes/edit.html", context)


@console_view(Permission.REVIEW)
@require_POST
def revert(request: ConsoleRequest, edit_id: UUID) -> HttpResponse:
    changes_in(request, edit_id)
    try:
        edit_id = undoing.undo(request.project, edit_id, staff_actor(request))
    except Refusal as refusal:
        messages.error(request, str(refusal))
    else:
        messages.success(request, _("Reverted. The log keeps both the change and this revert."))
    return redirect("console:edit", request.project.pk, edit_id)
