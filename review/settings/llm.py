"""The language model that extracts for a project, in place of the built-in one."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from profiles.errors import Refusal
from profiles.extraction import llm_endpoints
from profiles.extraction.llm_client import Failure
from review.access.permissions import ConsoleRequest, Permission, console_view


class EndpointForm(forms.Form):
    base_url = forms.CharField(
        label=_("Base URL"),
        help_text=_("Any OpenAI-compatible server, such as http://localhost:11434/v1."),
    )
    model = forms.CharField(label=_("Model"))
    api_key = forms.CharField(
        label=_("API key"),
        required=False,
        empty_value=None,
        # Browsers ignore "off", and would fill in the admin's own password.
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text=_("Stored encrypted, and never shown again. Leave it empty to keep it as it is."),
    )
    timeout = forms.FloatField(label=_("Timeout in seconds"), initial=60)


@console_view(Permission.MANAGE)
def endpoint(request: ConsoleRequest) -> HttpResponse:
    current = llm_endpoints.endpoint_of(request.project)
    shown = ("base_url", "model", "timeout") if current else ()
    form = EndpointForm(request.POST or None, initial={key: getattr(current, key) for key in shown})
    if form.is_valid():
        try:
            llm_endpoints.set_endpoint(request.project, **form.cleaned_data)
        except Refusal as refusal:
            form.add_error(refusal.field, str(refusal))
        else:
            messages.success(request, _("Saved."))
            return checked(request)
    failure = dict(Failure.choices).get(current.last_error) if current else None
    context = {"form": form, "endpoint": current, "failure": failure}
    return render(request, "settings/llm.html", context)


@console_view(Permission.MANAGE)
@require_POST
def check(request: ConsoleRequest) -> HttpResponse:
    return checked(request)


@console_view(Permission.MANAGE)
@require_POST
def remove(request: ConsoleRequest) -> HttpResponse:
    llm_endpoints.clear_endpoint(request.project)
    messages.success(request, _("The built-in model now reads this project's messages."))
    return redirect("console:llm", request.project.pk)


def checked(request: ConsoleRequest) -> HttpResponse:
    if current := llm_endpoints.endpoint_of(request.project):
        result = llm_endpoints.check_endpoint(current)
        (messages.success if result.ok else messages.error)(request, result.message)
    return redirect("console:llm", request.project.pk)
