"""The policy editor, and its versions."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from profiles.dispatch import send
from profiles.errors import Stale
from profiles.models import PolicyVersion
from profiles.policy.parsing import PolicyError, parse_policy
from profiles.projects import publish_policy
from profiles.reasons import Reason
from review.access.permissions import ConsoleRequest, Permission, console_view
from review.settings.diffs import diff
from review.settings.dry_run import dry_run
from review.settings.faults import worded

VERSIONS_A_PAGE = 8


class DraftForm(forms.Form):
    source = forms.CharField(strip=False, max_length=200_000)
    # The version that was current when the draft was last compared.
    base = forms.IntegerField()

    def clean_source(self) -> str:
        source: str = self.cleaned_data["source"]
        return source.replace("\r\n", "\n")


def version_of(request: ConsoleRequest, number: int) -> PolicyVersion:
    return get_object_or_404(request.project.policy_versions, number=number)


@console_view(Permission.MANAGE)
def editor(request: ConsoleRequest, number: int | None = None) -> HttpResponse:
    """`number` starts the draft from an earlier version, which is how one is restored."""
    current = version_of(request, request.project.policy_version)
    start = current if number is None else version_of(request, number)
    if request.method != "POST":
        changes = list(diff(current.source, start.source))
        return show(request, start.source, changes=changes, checked=start != current)

    form = DraftForm(request.POST)
    if not form.is_valid():
        errors = [error for field in form for error in field.errors]
        return show(request, request.POST.get("source", ""), errors=errors)
    source = form.cleaned_data["source"]
    try:
        draft = parse_policy(source)
    except PolicyError as error:
        return show(request, source, faults=worded(error.faults))

    changes = list(diff(current.source, source))
    overtaken = form.cleaned_data["base"] != current.number
    if "publish" in request.POST and changes and not overtaken:
        return publish(request, source)
    run = dry_run(request.project, draft) if "dry_run" in request.POST else None
    newer = current if overtaken else None
    return show(request, source, checked=True, changes=changes, overtaken=newer, run=run)


def publish(request: ConsoleRequest, source: str) -> HttpResponse:
    project = request.project
    try:
        version = publish_policy(
            project, source, author=request.user.username, expected_version=project.policy_version
        )
    except Stale as refusal:
        return show(request, source, errors=[refusal])
    messages.success(request, _("Version %(number)d is now in force.") % {"number": version.number})
    page = redirect("console:policy", project.pk)
    return HttpResponseClientRedirect(page.url) if request.htmx else page


def show(request: ConsoleRequest, source: str, **verdict: Any) -> HttpResponse:
    versions = request.project.policy_versions.defer("source").order_by("-number")
    # The base moves on only once the editor has been shown the draft against the newer version.
    moved_on = request.method != "POST" or verdict.get("checked")
    context = verdict | {
        "source": source,
        "base": request.project.policy_version if moved_on else request.POST.get("base"),
        "proposals": request.project.proposals.open().exclude(reason=Reason.DISPUTED).count(),
        "page": Paginator(versions, VERSIONS_A_PAGE).get_page(request.GET.get("page")),
    }
    return render(request, "settings/policy.html" + ("#verdict" if request.htmx else ""), context)


@console_view(Permission.MANAGE)
def version(request: ConsoleRequest, number: int) -> HttpResponse:
    shown = version_of(request, number)
    changes = diff(version_of(request, number - 1).source, shown.source) if number > 1 else []
    context = {"version": shown, "changes": list(changes)}
    return render(request, "settings/policy_version.html", context)


@console_view(Permission.MANAGE)
@require_POST
def reevaluate(request: ConsoleRequest) -> HttpResponse:
    if send("profiles.tasks.reevaluate", request.project.pk):
        messages.success(request, _("Re-evaluation has started. Its proposals go to the queue."))
    else:
        messages.error(request, _("The workers could not be reached. Try again shortly."))
    return redirect("console:policy", request.project.pk)
