"""Creating, rotating and revoking API keys. A secret is shown once, in the answer to the POST."""

from datetime import timedelta
from uuid import UUID

from django import forms
from django.conf import settings
from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from profiles.models import ApiKey
from profiles.projects import issue_key, revoke_key
from review.access.permissions import ConsoleRequest, Permission, console_view


class KeyForm(forms.Form):
    name = forms.CharField(
        label=_("Name"), max_length=100, help_text=_("What will use it, such as “Support bot”.")
    )
    scopes = forms.MultipleChoiceField(
        label=_("What it may do"),
        choices=ApiKey.Scope.choices,
        initial=[ApiKey.Scope.READ, ApiKey.Scope.WRITE],
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": _("Choose at least one.")},
    )


class RotationForm(forms.Form):
    hours = forms.TypedChoiceField(
        label=_("The old key stops working"),
        coerce=int,
        choices=[
            (0, _("Now, because it has leaked")),
            (1, _("In an hour")),
            (24, _("In a day")),
            (168, _("In a week")),
        ],
        initial=24,
        widget=forms.RadioSelect,
    )


@console_view(Permission.MANAGE)
def api_keys(request: ConsoleRequest) -> HttpResponse:
    form = KeyForm(request.POST or None)
    if not form.is_valid():
        return key_list(request, form)
    _key, secret = issue_key(request.project, **form.cleaned_data)
    return key_list(request, KeyForm(), secret)


@console_view(Permission.MANAGE)
@transaction.atomic
def rotate(request: ConsoleRequest, key_id: UUID) -> HttpResponse:
    # One that is already on its way out has a successor, so a resent form makes no second.
    keys = ApiKey.objects.filter(project=request.project).select_for_update()
    old = get_object_or_404(keys, pk=key_id)
    if old.expires_at:
        messages.warning(request, _("That key has already been rotated or revoked."))
        return redirect("console:api_keys", request.project.pk)
    form = RotationForm(request.POST or None)
    if not form.is_valid():
        return render(request, "settings/rotate_key.html", {"key": old, "form": form})
    revoke_key(old, after=timedelta(hours=form.cleaned_data["hours"]))
    _key, secret = issue_key(request.project, name=old.name, scopes=old.scopes)
    return key_list(request, KeyForm(), secret)


@console_view(Permission.MANAGE)
@require_POST
def revoke(request: ConsoleRequest, key_id: UUID) -> HttpResponse:
    key = get_object_or_404(request.project.api_keys, pk=key_id)
    revoke_key(key)
    messages.success(request, _("“%(name)s” no longer works.") % {"name": key.name})
    return redirect("console:api_keys", request.project.pk)


def key_list(request: ConsoleRequest, form: KeyForm, secret: str = "") -> HttpResponse:
    keys = ApiKey.objects.usable().filter(project=request.project).order_by("-created_at")
    context = {"keys": keys, "form": form, "secret": secret, "base_url": settings.BASE_URL}
    return render(request, "settings/api_keys.html", context)
