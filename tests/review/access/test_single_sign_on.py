import runpy
from urllib.parse import urlsplit

import pytest
import requests
from django.contrib.auth import get_user
from django.contrib.auth.models import User
from django.test import Client

from review.access.members import invite
from review.models import Role
from review.signin import first_admin_link
from tests.support.identity_provider import IdentityProvider
from tests.support.staff import PASSWORD, console_url, password_twice

BEGIN = "/accounts/oidc/sso/login/"


@pytest.fixture
def provider(db, settings, monkeypatch):
    """Configured as an operator would: the real settings module reads its environment."""
    provider = IdentityProvider()
    for name, value in provider.environment.items():
        monkeypatch.setenv(name, value)
    configured = runpy.run_path(str(settings.ASSETS / "memsteward/settings.py"))
    settings.SOCIALACCOUNT_PROVIDERS = configured["SOCIALACCOUNT_PROVIDERS"]
    settings.CONTENT_SECURITY_POLICY = configured["CONTENT_SECURITY_POLICY"]
    yield provider
    provider.stop()


@pytest.fixture
def invitation(project, admin):
    link = invite(project=project, email="ada@example.com", role=Role.ANALYST, by=admin.user)
    return urlsplit(link).path


def go_round(client, **query):
    """To the provider and back."""
    there = client.post(BEGIN, query_params=query).url
    back = requests.get(there, allow_redirects=False, timeout=10).headers["Location"]
    return client.get(back, follow=True)


def test_no_provider_is_offered_until_one_is_configured(client, db):
    assert "Continue with" not in client.get("/accounts/login/").text
    assert client.post(BEGIN).status_code == 404


def test_an_invited_person_joins_with_their_identity_and_comes_back_with_it(
    client, provider, project, invitation
):
    page = go_round(client, next=invitation)

    assert page.request["PATH_INFO"] == console_url(project, "home")
    assert get_user(client).memberships.get().role == Role.ANALYST
    assert client.get(invitation).status_code == 404
    go_round(later := Client())
    assert get_user(later) == get_user(client)


def test_an_identity_with_no_invitation_gets_no_account(client, provider, invitation):
    assert "You need an invitation" in go_round(client).text
    assert not User.objects.filter(email="ada@example.com").exists()


def test_an_email_claim_does_not_open_an_existing_account(client, provider, outsider, admin):
    provider.identity["email"] = admin.user.email
    theirs = outsider.user.memberships.get().project
    link = invite(project=theirs, email=admin.user.email, role=Role.ANALYST, by=outsider.user)

    go_round(client)
    go_round(client, next=urlsplit(link).path)

    assert not get_user(client).is_authenticated


def test_a_token_meant_for_another_client_is_refused(client, provider, invitation):
    provider.audience = "somebody else"

    assert "Single sign-on failed" in go_round(client, next=invitation).text
    assert not get_user(client).is_authenticated


def test_a_member_connects_their_identity_after_giving_their_password(client, provider, reviewer):
    asked = go_round(reviewer, process="connect")
    reviewer.post(asked.redirect_chain[-1][0], {"password": PASSWORD})

    go_round(client)
    assert get_user(client) == reviewer.user


def test_a_first_admin_who_connects_an_identity_needs_no_more_links(client, provider):
    client.post(first_admin_link())
    page = go_round(client, process="connect")

    assert "Disconnect" in page.text
    assert "one-time link" not in page.text
    assert first_admin_link() is None


def test_somebody_who_came_by_single_sign_on_cannot_add_a_password(client, provider, invitation):
    go_round(client, next=invitation)
    client.post("/accounts/password/choose/", password_twice())

    assert not get_user(client).has_usable_password()
    assert client.get("/accounts/2fa/totp/activate/").status_code == 200


def test_a_provider_that_is_down_gets_a_message(client, provider):
    provider.stop()
    assert "could not be reached" in client.post(BEGIN, follow=True).text


def test_the_content_security_policy_lets_a_browser_go_round(
    page, live_server, provider, project, invitation
):
    page.goto(live_server.url + invitation)
    page.get_by_role("button", name="Continue with Example ID").click()
    page.wait_for_url(live_server.url + console_url(project, "home"))

    assert "ada@example.com" in page.locator(".sidebar").inner_text()
