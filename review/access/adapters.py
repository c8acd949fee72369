"""Where allauth's defaults give way to ours: entry by invitation, no mail, sealed secrets."""

import base64
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialLogin
from cryptography.fernet import Fernet
from django.conf import settings
from django.db import transaction
from django.http import HttpRequest
from django.urls import Resolver404, resolve, reverse
from django.utils.crypto import salted_hmac

from review.access import members
from review.models import Invitation
from review.signin import CHOOSE_PASSWORD


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def is_reauthentication_required(self, *, app: str, **kwargs: Any) -> bool:
        # Somebody who came by link or single sign-on may have no password or code to give.
        return bool(self.get_reauthentication_methods(self.request.user))

    def add_message(
        self, request: HttpRequest, level: int, message_template: str = "", *args: Any, **kw: Any
    ) -> None:
        if not message_template.endswith(("/logged_in.txt", "/logged_out.txt")):
            super().add_message(request, level, message_template, *args, **kw)


class SingleSignOnAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    """An identity gets an account only by way of an invitation, never by its email claim."""

    def get_connect_redirect_url(self, request: HttpRequest, socialaccount: Any) -> str:
        # They now have a way back in, so stop asking for a password.
        request.session.pop(CHOOSE_PASSWORD, None)
        return reverse("socialaccount_connections")

    @transaction.atomic
    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        if sociallogin.is_existing or sociallogin.state.get("process") != "login":
            return
        invitation = invitation_at(sociallogin.state.get("next", ""))
        if invitation is None or members.invitee(invitation):
            return
        if user := members.accept(invitation, user=None):
            sociallogin.user = user
            sociallogin.save(request, connect=True)
            sociallogin.state["next"] = reverse("console:home", args=[invitation.project_id])


def invitation_at(path: str) -> Invitation | None:
    try:
        match = resolve(path)
    except Resolver404:
        return None
    return Invitation.find(match.kwargs["token"]) if match.url_name == Invitation.url_name else None


class SecondFactorAdapter(DefaultMFAAdapter):  # type: ignore[misc]
    """A copy of the database alone cannot produce anybody's codes."""

    def encrypt(self, text: str) -> str:
        return self.cipher().encrypt(text.encode()).decode()

    def decrypt(self, encrypted_text: str) -> str:
        return self.cipher().decrypt(encrypted_text).decode()

    def cipher(self) -> Fernet:
        # Not the secret key: replacing that to sign everyone out must not lock them out too.
        key = salted_hmac("second-factor", "", settings.LOOKUP_KEY, algorithm="sha256")
        return Fernet(base64.urlsafe_b64encode(key.digest()))
