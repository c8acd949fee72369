from dataclasses import replace
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from privacy.models import Erasure
from profiles.dispatch import send
from profiles.errors import Gone
from profiles.intake import queue
from review.access.permissions import ConsoleRequest, Permission, console_view
from review.home import intakes
from review.home.health import health_of
from review.models import Harm, Kind
from review.queue.lanes import Filters, Stage
from review.queue.waiting import backlog, waiting

SHOWN = 6
DUE_SOON = timedelta(days=7)


@console_view(Permission.VIEW_PROJECT)
def home(request: ConsoleRequest) -> HttpResponse:
    project = request.project
    context = {
        "is_new": not project.subjects.exists() and not project.erasures.exists(),
        "health": health_of(project),
        "causes": (causes := intakes.causes(project)),
        "failed": sum(count for _cause, count in causes),
    }
    if request.may["view_people"]:
        context["failures"] = intakes.newest(project, SHOWN)
    return render(request, "home/home.html", context | reviews(request) | erasures(request))


def reviews(request: ConsoleRequest) -> dict[str, Any]:
    project, counts = request.project, backlog(request.project)
    context = {
        "backlog": counts,
        "escalated": backlog(project, Filters(stage=Stage.ESCALATED)).total,
        "kinds": [(kind, counts.by_kind[kind]) for kind in Kind],
        "harms": [(harm, counts.by_harm[harm]) for harm in Harm],
    }
    if request.may["review"]:
        # What is overdue comes first, by harm. The oldest of the rest fill the list.
        mine = Filters(reviewer_id=request.user.pk)
        overdue = waiting(project, replace(mine, overdue=True), limit=SHOWN)
        oldest = waiting(project, mine, limit=SHOWN, oldest_first=True)
        context["items"] = [*overdue, *(item for item in oldest if item not in overdue)][:SHOWN]
    return context


def erasures(request: ConsoleRequest) -> dict[str, Any]:
    now, unfinished = timezone.now(), Erasure.objects.open().filter(project=request.project)
    pressing = Q(due_at__lt=now + DUE_SOON) | Q(status=Erasure.Status.FAILED)
    totals = unfinished.aggregate(
        open=Count("id"), pressing=Count("id", pressing), overdue=Count("id", Q(due_at__lt=now))
    )
    listed = unfinished.filter(pressing).order_by("due_at")[:SHOWN]
    return {"erasure_totals": totals, "erasures": listed if request.may["erase"] else None}


@console_view(Permission.REVIEW)
@require_POST
def retry_intake(request: ConsoleRequest, intake_id: UUID) -> HttpResponse:
    try:
        queue.retry(get_object_or_404(request.project.intakes, id=intake_id))
    except Gone as refusal:
        messages.error(request, str(refusal))
    else:
        messages.success(request, _("The intake is queued again."))
    return redirect("console:home", request.project.pk)


@console_view(Permission.REVIEW)
@require_POST
def retry_intakes(request: ConsoleRequest) -> HttpResponse:
    after = intakes.retry_batch(request.project.id)
    if after is None:
        messages.success(request, _("The failed intakes are queued again."))
    elif send("review.home.tasks.retry_intakes", request.project.id, after):
        messages.success(request, _("The failed intakes are being queued again."))
    else:
        messages.error(request, _("Only some were queued again, as Redis does not answer."))
    return redirect("console:home", request.project.pk)
