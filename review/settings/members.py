"""The members tab: who is in, with which role, and who has been invited."""

from allauth.mfa.models import Authenticator
from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import Exists, OuterRef
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from review.access import members as membership
from review.access.permissions import ConsoleRequest, Permission, console_view, role_in
from review.models import Role
from review.signin import superusers

DUTIES = {
    Role.ADMIN: _("Everything, including these settings."),
    Role.REVIEWER: _("Decides the queue and conflicts, and looks people up."),
    Role.PRIVACY_OFFICER: _("Handles erasure requests and legal holds, and looks people up."),
    Role.ANALYST: _("Reads insights and runs holdouts. Sees no individual."),
}


class RoleForm(forms.Form):
    role = forms.TypedChoiceField(
        label=_("Role"), choices=Role.choices, coerce=Role, initial=Role.REVIEWER
    )


class InvitationForm(RoleForm):
    email = forms.EmailField(label=_("Email"), max_length=150)
    field_order = ["email"]


@console_view(Permission.MANAGE)
def members(request: ConsoleRequest) -> HttpResponse:
    project, form, issued = request.project, InvitationForm(request.POST or None), {}
    if form.is_valid():
        try:
            link = membership.invite(project=project, by=request.user, **form.cleaned_data)
        except ValidationError as refusal:
            form.add_error("email", refusal)
        else:
            issued, form = {"link": link, "invited": form.cleaned_data["email"]}, InvitationForm()

    apps = Authenticator.objects.filter(type=Authenticator.Type.TOTP)
    context = {
        "superusers": superusers().annotate(has_2fa=Exists(apps.filter(user=OuterRef("pk")))),
        "members": project.memberships.filter(user__is_superuser=False)
        .annotate(has_2fa=Exists(apps.filter(user=OuterRef("user"))))
        .select_related("user")
        .order_by("user__username"),
        "invitations": project.invitations.filter(expires_at__gt=timezone.now()).order_by("email"),
        "duties": DUTIES,
        "form": form,
    }
    return render(request, "settings/members.html", context | issued)


@console_view(Permission.MANAGE)
@require_POST
def change_member(request: ConsoleRequest, membership_id: int) -> HttpResponse:
    member = get_object_or_404(request.project.memberships, pk=membership_id)
    form, name = RoleForm(request.POST), {"name": member.user.username}
    try:
        if "remove" in request.POST:
            membership.remove(member, by=request.user)
            messages.success(request, _("%(name)s is no longer a member.") % name)
        elif form.is_valid():
            membership.change_role(member, form.cleaned_data["role"], by=request.user)
            messages.success(request, _("The role of %(name)s has been changed.") % name)
        else:
            messages.error(request, _("Choose one of the listed roles."))
    except ValidationError as refusal:
        messages.error(request, refusal.message)
    if role_in(request.project, request.user) != Role.ADMIN:
        return redirect("console:start")
    return redirect("console:members", request.project.pk)


@console_view(Permission.MANAGE)
@require_POST
def withdraw_invitation(request: ConsoleRequest, invitation_id: int) -> HttpResponse:
    get_object_or_404(request.project.invitations, pk=invitation_id).delete()
    messages.success(request, _("The invitation has been withdrawn."))
    return redirect("console:members", request.project.pk)
