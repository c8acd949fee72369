"""The list of erasure requests, and one request with what can be done about it."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Case, Count, Exists, OuterRef, Q, QuerySet, When
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from privacy.erasure import audit, chat, presenting, tokens, workflow
from privacy.models import Erasure, Recipient
from profiles.dispatch import send_on_commit
from profiles.errors import NotAllowed
from profiles.models import Subject
from profiles.models.subjects import subject_lookup
from profiles.sealing import Keyring
from review.access.permissions import ConsoleRequest, Permission, console_view
from review.erasures.forms import ConfirmationForm, FindForm
from review.erasures.subjects import PAGE_SIZE, hold_context, preview_context
from review.revealing import staff_actor

Status = Erasure.Status


def filters() -> dict[str, tuple[str, Q]]:
    unfinished = ~Q(status__in=[Status.COMPLETE, Status.WITHDRAWN])
    silent = Recipient.objects.filter(erasure=OuterRef("id"), acknowledged_at=None)
    return {
        "unconfirmed": (_("Awaiting confirmation"), Q(status=Status.UNCONFIRMED)),
        "overdue": (_("Overdue"), unfinished & Q(due_at__lt=timezone.now())),
        "failed": (_("Failed"), Q(status=Status.FAILED)),
        "held": (_("On legal hold"), Q(status=Status.HELD)),
        "unacknowledged": (_("Awaiting recipients"), Q(Exists(silent))),
    }


@console_view(Permission.ERASE)
def erasures(request: ConsoleRequest) -> HttpResponse:
    """A user id is looked up by POST, so that it stays out of the address."""
    project, form, named = request.project, FindForm(request.POST or None), filters()
    listed: QuerySet[Erasure] = project.erasures.all()
    totals = listed.aggregate(
        **{name: Count("id", filter=q) for name, (_label, q) in named.items()}
    )
    if (shown := request.GET.get("show", "")) in named:
        listed = listed.filter(named[shown][1])
    if form.is_valid():
        user_id = form.cleaned_data["user_id"]
        if subject := Subject.objects.named(project, user_id).first():
            return redirect("console:erase_subject", project.pk, subject.id)
        listed = project.erasures.filter(lookup=subject_lookup(project.id, user_id))
    # What somebody has to act on comes first, soonest due at the top.
    settled = Q(status__in=[Status.COMPLETE, Status.WITHDRAWN])
    listed = listed.order_by(Case(When(~settled, then="due_at")), "-requested_at")
    page = Paginator(listed, PAGE_SIZE).get_page(request.GET.get("page"))
    subjects = opened_subjects(list(page))
    context = {
        "page": page,
        "rows": [(each, subjects.get(each.id), target_of(request, each)) for each in page],
        "totals": [(name, label, totals[name]) for name, (label, _q) in named.items()],
        "shown": named[shown][0] if shown in named else "",
        "form": form,
        "ledger_fault": audit.known_fault(),
    }
    return render(request, "erasures/list.html", context)


def opened_subjects(listed: list[Erasure]) -> dict[UUID, Subject]:
    """By erasure id, whoever of them still exists; an account is preferred to its guests."""
    ids = {subject_id for each in listed for subject_id in each.subject_ids}
    opened = Keyring().open_all(Subject.objects.filter(id__in=ids).order_by("merged_into"))
    return {each.id: s for each in listed for s in opened if s.id in each.subject_ids}


def target_of(request: ConsoleRequest, erasure: Erasure) -> str:
    return presenting.target_label(request.project.policy, erasure.scope, erasure.target)


@console_view(Permission.ERASE)
def erasure(request: ConsoleRequest, erasure_id: UUID) -> HttpResponse:
    found = get_object_or_404(request.project.erasures, id=erasure_id)
    subject = opened_subjects([found]).get(found.id)
    context: dict[str, Any] = {
        "erasure": found,
        "target": target_of(request, found),
        "steps": presenting.steps(found),
        "checks": presenting.check_rows(found.checks),
        "found_residue": not all(check["passed"] for check in found.checks),
        **(hold_context(subject) if subject else {}),
    }
    if found.receipt:
        context["counts"] = presenting.receipt_context(tokens.unverified(found.receipt))["counts"]
    if subject and found.status == Status.UNCONFIRMED:
        form = ConfirmationForm(request.POST or None, subject.user_id)
        if form.is_valid():
            try:
                chat.confirm(found, form.cleaned_data["identity"], staff_actor(request))
            except NotAllowed as refusal:
                messages.warning(request, str(refusal))
            return back_to(request, found)
        context |= preview_context(request, found, subject) | {"form": form}
    return render(request, "erasures/request.html", context)


def back_to(request: ConsoleRequest, erasure: Erasure) -> HttpResponse:
    return redirect("console:erasure", request.project.pk, erasure.pk)


@console_view(Permission.ERASE)
@require_POST
def withdraw(request: ConsoleRequest, erasure_id: UUID) -> HttpResponse:
    found = get_object_or_404(request.project.erasures, id=erasure_id)
    try:
        chat.withdraw(found, staff_actor(request))
        messages.success(request, _("The request is withdrawn, and the memories are back in use."))
    except NotAllowed as refusal:
        messages.warning(request, str(refusal))
    return back_to(request, found)


@console_view(Permission.ERASE)
@require_POST
def retry(request: ConsoleRequest, erasure_id: UUID) -> HttpResponse:
    found = get_object_or_404(request.project.erasures, id=erasure_id)
    workflow.retry(found)
    return back_to(request, found)


@console_view(Permission.ERASE)
@require_POST
def verify_again(request: ConsoleRequest, erasure_id: UUID) -> HttpResponse:
    found = get_object_or_404(request.project.erasures, id=erasure_id)
    if Erasure.objects.filter(id=found.id, status=Status.COMPLETE).update(verified_at=None):
        send_on_commit("privacy.tasks.verify_again", found.id)
    return back_to(request, found)
