"""Upload a file, and follow its import."""

from contextlib import closing
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.utils.translation import gettext_lazy as _
from django.views.decorators.csrf import csrf_exempt, csrf_protect

from profiles.errors import Refusal
from review.access.permissions import ConsoleRequest, Permission, console_view
from review.revealing import staff_actor
from transfers import jobs
from transfers.faults import Unreadable
from transfers.options import OptionsForm
from transfers.uploads import Receiver

PAGE_SIZE = 20


class UploadForm(OptionsForm):
    file = forms.FileField(
        label=_("File"),
        help_text=_(
            "A ChatGPT, Claude, mem0 or Memsteward export, JSONL, CSV or xlsx; 2 GB at most."
        ),
    )


@csrf_exempt
@console_view(Permission.MANAGE)
def imports(request: ConsoleRequest) -> HttpResponse:
    """Checking the CSRF token reads the body, so that waits until our handler is in place."""
    with closing(Receiver(request.project, staff_actor(request))) as receiver:
        request.upload_handlers = [receiver]
        try:
            return csrf_protect(list_or_upload)(request, receiver)
        except Unreadable as refused:
            messages.error(request, str(refused.problem))
            return redirect("console:imports", request.project.pk)


def list_or_upload(request: ConsoleRequest, receiver: Receiver) -> HttpResponse:
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        return redirect("console:import", request.project.pk, receiver.submit(form.options()).pk)
    listed = request.project.imports.exclude(id=receiver.job.id).defer("row_problems")
    page = Paginator(listed.order_by("-created_at"), PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "imports/imports.html", {"form": form, "page": page})


@console_view(Permission.MANAGE)
def one_import(request: ConsoleRequest, import_id: UUID) -> HttpResponse:
    job = get_object_or_404(request.project.imports, id=import_id)
    if action := jobs.ACTIONS.get(request.POST.get("do", "")):
        try:
            action(job)
        except Refusal as refusal:
            messages.warning(request, str(refusal))
        return redirect(request.path)
    return render(request, "imports/import.html" + ("#job" if request.htmx else ""), {"job": job})


urlpatterns = [
    path("", imports, name="imports"),
    path("<uuid:import_id>/", one_import, name="import"),
]
