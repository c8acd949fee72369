"""One user, as a privacy officer deals with them: preview and erase, hold, export."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from privacy.erasure import holds, presenting
from privacy.erasure.preview import preview
from privacy.erasure.requests import Channel, draft, request_erasure
from privacy.export import export_subject
from privacy.models import AccessLog, Erasure, LegalHold
from profiles.errors import Gone
from profiles.models import Subject
from profiles.sealing import Keyring
from review.access.permissions import ConsoleRequest, Permission, console_view
from review.erasures.forms import ConfirmationForm, HoldForm, ScopeForm
from review.revealing import Veil, staff_actor

PAGE_SIZE = 50
PREVIEWED_MEMORIES = 20


def opened_subject(request: ConsoleRequest, subject_id: UUID) -> Subject:
    """Also one that is out of use, which a hold can keep for years."""
    found = Keyring().open_all([get_object_or_404(request.project.subjects, id=subject_id)])
    if not found:
        raise Http404
    return found[0]


def preview_context(request: ConsoleRequest, erasure: Erasure, subject: Subject) -> dict[str, Any]:
    veil, (memories, counts) = Veil.of(request), preview(erasure)
    veil.log_opening(subject.id)
    shown = memories[:PREVIEWED_MEMORIES]
    for memory in shown:
        veil.mask(memory)
    return {
        "memories": shown,
        "more": len(memories) - len(shown),
        "doomed": presenting.table_rows(counts),
        "merged_ids": len(erasure.subject_ids) - 1,
    }


def hold_context(subject: Subject) -> dict[str, Any]:
    standing = Keyring().open_all(holds.standing_on(subject))
    return {"subject": subject, "holds": with_officers(standing), "hold_form": HoldForm()}


def with_officers(opened: list[LegalHold]) -> list[tuple[LegalHold, str]]:
    ids = [hold.placed_by for hold in opened if hold.placed_by.isdigit()]
    emails = {
        str(pk): email for pk, email in User.objects.filter(pk__in=ids).values_list("pk", "email")
    }
    return [(hold, emails.get(hold.placed_by, "")) for hold in opened]


@console_view(Permission.ERASE)
def erase_subject(request: ConsoleRequest, subject_id: UUID) -> HttpResponse:
    subject, actor = opened_subject(request, subject_id), staff_actor(request)
    earlier = request.project.erasures.filter(lookup__in=subject.with_merged().values("lookup"))
    context = hold_context(subject) | {"earlier": earlier.order_by("-requested_at")[:10]}
    if subject.erased_at:
        return render(request, "erasures/subject.html", context)
    choice = ScopeForm(request.GET, subject)
    form = ConfirmationForm(request.POST or None, subject.user_id)
    if choice.is_valid():
        scope = choice.cleaned_data["scope"]
        if form.is_valid():
            erasure = request_erasure(
                request.project,
                subject,
                scope,
                actor=actor,
                channel=Channel.CONSOLE,
                identity=form.cleaned_data["identity"],
            )
            return redirect("console:erasure", request.project.pk, erasure.pk)
        planned = draft(request.project, subject, scope, actor=actor)
        context |= preview_context(request, planned, subject) | {"form": form}
    return render(request, "erasures/subject.html", context | {"choice": choice})


@console_view(Permission.ERASE)
@require_POST
def place_hold(request: ConsoleRequest, subject_id: UUID) -> HttpResponse:
    subject, form = opened_subject(request, subject_id), HoldForm(request.POST)
    if not form.is_valid():
        messages.error(request, _("A legal hold needs a reason of at most 1,000 characters."))
        return redirect("console:erase_subject", request.project.pk, subject.id)
    try:
        holds.place(subject, form.cleaned_data["reason"], actor=staff_actor(request))
    except Gone:
        messages.error(request, _("Too late: this user has just been erased."))
        return redirect("console:erasures", request.project.pk)
    messages.success(request, _("The hold is in place."))
    return redirect("console:erase_subject", request.project.pk, subject.id)


@console_view(Permission.ERASE)
@require_POST
def release_hold(request: ConsoleRequest, subject_id: UUID) -> HttpResponse:
    holds.release(opened_subject(request, subject_id))
    messages.success(request, _("The hold is released. Requests that waited for it go ahead."))
    return redirect("console:erasures", request.project.pk)


@console_view(Permission.ERASE)
def legal_holds(request: ConsoleRequest) -> HttpResponse:
    standing = LegalHold.objects.filter(subject__project=request.project).select_related("subject")
    page = Paginator(standing.order_by("-placed_at"), PAGE_SIZE).get_page(request.GET.get("page"))
    ring = Keyring()
    opened = ring.open_all(page)
    ring.open_all(hold.subject for hold in opened)
    return render(request, "erasures/holds.html", {"page": page, "holds": with_officers(opened)})


@console_view(Permission.ERASE)
@require_POST
def export(request: ConsoleRequest, subject_id: UUID) -> HttpResponse:
    """It holds the sensitive values too, so it is logged as revealing them."""
    subject = get_object_or_404(Subject.objects.in_use(), project=request.project, id=subject_id)
    Veil.of(request).lift([subject.id], AccessLog.Purpose.PRIVACY)
    return JsonResponse(
        export_subject(subject),
        json_dumps_params={"ensure_ascii": False, "indent": 2},
        headers={"Content-Disposition": 'attachment; filename="user-export.json"'},
    )
