"""The pages that change something: start or stop a holdout, and apply a suggestion."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from profiles import holdouts
from profiles.errors import Gone, Refusal
from profiles.recall.holdout import EVERYTHING
from review.access.permissions import ConsoleRequest, Permission, console_view
from review.insights import experiments, suggestions
from review.insights.forms import HoldoutForm


@console_view(Permission.RUN_HOLDOUTS)
def new_holdout(request: ConsoleRequest) -> HttpResponse:
    project = request.project
    # The estimate reads two weeks of recalls, so the page fetches it once it is shown.
    initial = {"field": request.GET.get("field", EVERYTHING)}
    form = HoldoutForm(project, request.POST if request.method == "POST" else None, initial=initial)
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        design = form.cleaned_data
        asked = {name: design[name] for name in ("field", "event_type", "share", "margin")}
        if "start" in request.POST:
            try:
                holdouts.start(project, **design, by=request.user.username)
            except Refusal as refusal:
                form.add_error("field", str(refusal))
            else:
                messages.success(request, _("The holdout has started."))
                return redirect("console:insights_holdouts", project.pk)
        context |= {"plan": experiments.plan(project, **asked), "days": design["days"]}
    return render(request, "insights/new_holdout.html" + ("#plan" if request.htmx else ""), context)


@console_view(Permission.RUN_HOLDOUTS)
@require_POST
def stop_holdout(request: ConsoleRequest, holdout_id: UUID) -> HttpResponse:
    try:
        holdouts.stop(get_object_or_404(request.project.holdouts, id=holdout_id))
        messages.success(request, _("The holdout has stopped, and nothing is withheld for it."))
    except Refusal as refusal:
        messages.error(request, str(refusal))
    return redirect("console:insights_holdouts", request.project.pk)


@console_view(Permission.MANAGE)
@require_POST
def apply_suggestion(request: ConsoleRequest, suggestion_id: UUID) -> HttpResponse:
    try:
        version = suggestions.apply(request.project, suggestion_id, author=request.user.username)
        applied = _("Version %(number)d is now in force.") % {"number": version.number}
        messages.success(request, applied)
    except Gone:
        raise Http404 from None
    except Refusal as refusal:
        messages.error(request, str(refusal))
    return redirect("console:insights_learning", request.project.pk)
