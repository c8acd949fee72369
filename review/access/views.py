"""The ways in: one-time links, invitations and single sign-on."""

import requests
from allauth.account.utils import perform_login
from allauth.socialaccount.providers.openid_connect import views as oidc
from django.contrib import messages
from django.contrib.auth import logout, update_session_auth_hash
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from review.access import members
from review.access.forms import ChoosePasswordForm
from review.access.permissions import StaffRequest, usual_project
from review.models import Invitation, SignInLink
from review.signin import CHOOSE_PASSWORD


@login_required
def start(request: StaffRequest) -> HttpResponse:
    if project := usual_project(request):
        return redirect("console:home", project.pk)
    return render(request, "access/no_projects.html")


def signin_link(request: HttpRequest, token: str) -> HttpResponse:
    link = SignInLink.find(token)
    # Chat apps and mail scanners fetch links, so only a POST uses one up.
    if link and request.method != "POST":
        return render(request, "access/signin_link.html", {"link": link})
    if not link or not link.use():
        return dead_link(request)
    logout(request)
    request.session[CHOOSE_PASSWORD] = link.user_id
    return sign_in(request, link.user, reverse("console:start"))


@login_required
def choose_password(request: StaffRequest) -> HttpResponse:
    if request.session.get(CHOOSE_PASSWORD) != request.user.pk:
        if request.user.has_usable_password():
            return redirect("account_change_password")
        # A password would outlive their account at the identity provider.
        return render(request, "access/no_password.html")
    form = ChoosePasswordForm(request.user, request.POST or None)
    if not form.is_valid():
        return render(request, "access/choose_password.html", {"form": form})
    update_session_auth_hash(request, form.save())
    del request.session[CHOOSE_PASSWORD]
    SignInLink.objects.filter(user=request.user).delete()
    messages.success(request, _("Your password is set."))
    return redirect("console:start")


def invitation(request: HttpRequest, token: str) -> HttpResponse:
    invitation = Invitation.find(token)
    if invitation is None:
        return dead_link(request)
    home = reverse("console:home", args=[invitation.project_id])

    # Whoever sent the invitation has seen the link, so it never opens an existing account.
    if user := members.invitee(invitation):
        if request.method != "POST":
            return render(request, "access/invitation.html", {"invitation": invitation})
        if request.user != user:
            logout(request)
            return redirect_to_login(request.path)
        return redirect(home) if members.accept(invitation, user=user) else dead_link(request)

    form = ChoosePasswordForm(User(email=invitation.email), request.POST or None)
    if not form.is_valid():
        return render(request, "access/invitation.html", {"invitation": invitation, "form": form})
    user = members.accept(invitation, user=None, password=form.cleaned_data["new_password1"])
    return sign_in(request, user, home) if user else dead_link(request)


def single_sign_on(request: HttpRequest, provider_id: str) -> HttpResponse:
    try:
        response: HttpResponse = oidc.login(request, provider_id)
    except requests.RequestException:
        messages.error(request, _("The identity provider could not be reached. Try again shortly."))
        return redirect("account_login")
    return response


def sign_in(request: HttpRequest, user: User, destination: str) -> HttpResponse:
    """Through allauth, so that a second factor is still asked for."""
    response: HttpResponse = perform_login(request, user, redirect_url=destination)
    return response


def dead_link(request: HttpRequest) -> HttpResponse:
    return render(request, "access/dead_link.html", status=404)
