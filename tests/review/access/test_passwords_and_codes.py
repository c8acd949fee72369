import base64
import re
import time
from datetime import timedelta
from io import StringIO

import pytest
import time_machine
from allauth.mfa.models import Authenticator
from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP
from django.contrib.auth import get_user
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from review.signin import signin_link
from tests.support.staff import PASSWORD, console_url, sign_in_with_password

ASK_FOR_CODE = "/accounts/2fa/authenticate/"


def code(secret, *, seconds_ahead=0):
    """What an authenticator app would show, computed without allauth."""
    app = TOTP(base64.b32decode(secret), 6, SHA1(), 30)
    return app.generate(time.time() + seconds_ahead).decode()


@pytest.fixture
def email(reviewer):
    return reviewer.user.email


@pytest.fixture
def secret(email):
    """Of an authenticator app that the reviewer has set up through the pages."""
    client = sign_in_with_password(email)
    confirm_access = client.get("/accounts/2fa/totp/activate/").url
    page = client.post(confirm_access, {"password": PASSWORD}, follow=True)
    secret = re.search(r'id="authenticator_secret" value="(\w+)"', page.text)[1]
    assert client.post("/accounts/2fa/totp/activate/", {"code": code(secret)}).status_code == 302
    return secret


def test_signing_in_leads_back_to_the_page_that_was_asked_for(client, project, email):
    sign_in_page = client.get(console_url(project, "home"), follow=True)
    assert f'name="next" value="{console_url(project, "home")}"' in sign_in_page.text


def test_an_expired_session_sends_the_whole_page_to_sign_in_not_a_fragment(client, project):
    url = console_url(project, "home")
    headers = {"HX-Request": "true", "HX-Current-URL": f"http://testserver{url}"}

    assert client.post(url, headers=headers)["HX-Redirect"] == f"/accounts/login/?next={url}"


@pytest.mark.parametrize("path", ["signup/", "password/reset/", "email/"])
def test_there_is_no_sign_up_or_mail(client, db, path):
    assert client.get(f"/accounts/{path}").status_code == 404


def test_five_wrong_passwords_lock_the_account_from_any_address_for_a_while(email):
    for attempt in range(5):
        sign_in_with_password(email, "wrong", REMOTE_ADDR=f"192.0.2.{attempt}")

    locked = sign_in_with_password(email, REMOTE_ADDR="192.0.2.99")
    assert "Too many failed login attempts" in locked.answer.text
    assert not get_user(locked).is_authenticated
    with time_machine.travel(timezone.now() + timedelta(minutes=6)):
        assert get_user(sign_in_with_password(email)).is_authenticated


def test_guessing_across_accounts_locks_the_address_and_no_other(email):
    for attempt in range(10):
        sign_in_with_password(f"guess{attempt}@example.com", "wrong")

    assert not get_user(sign_in_with_password(email)).is_authenticated
    assert get_user(sign_in_with_password(email, REMOTE_ADDR="192.0.2.1")).is_authenticated


def test_a_password_alone_does_not_pass_a_second_factor(project, email, secret):
    client = sign_in_with_password(email)
    assert client.answer.url == ASK_FOR_CODE
    client.post(ASK_FOR_CODE, {"code": code(secret, seconds_ahead=600)})
    assert client.get(console_url(project, "home")).status_code == 302

    client.post(ASK_FOR_CODE, {"code": code(secret, seconds_ahead=30)})
    assert client.get(console_url(project, "home")).status_code == 200


def test_a_code_works_once(email, secret):
    first, second = sign_in_with_password(email), sign_in_with_password(email)
    shown = code(secret, seconds_ahead=30)
    for client in (first, second):
        client.post(ASK_FOR_CODE, {"code": shown})

    assert get_user(first).is_authenticated
    assert not get_user(second).is_authenticated


def test_guessing_codes_is_throttled(email, secret):
    client = sign_in_with_password(email)
    for attempt in range(5):
        client.post(ASK_FOR_CODE, {"code": code(secret, seconds_ahead=600 + 30 * attempt)})
    page = client.post(ASK_FOR_CODE, {"code": code(secret, seconds_ahead=30)})

    assert "Too many failed" in page.text
    assert not get_user(client).is_authenticated


def test_a_recovery_code_stands_in_for_the_app(email, secret):
    codes = Authenticator.objects.get(type="recovery_codes").wrap().get_unused_codes()
    client = sign_in_with_password(email)
    client.post(ASK_FOR_CODE, {"code": codes[0]})

    assert get_user(client).is_authenticated


def test_the_database_does_not_hold_the_secret_in_clear(secret):
    assert secret not in str(Authenticator.objects.get(type="totp").data)


def test_a_sign_in_link_still_asks_for_the_code_unless_it_is_reset(reviewer, email, secret):
    assert Client().post(signin_link(reviewer.user)).url == ASK_FOR_CODE

    call_command("signin_link", email, "--reset-2fa", stdout=(printed := StringIO()))
    assert Client().post(printed.getvalue().strip()).url == "/console/"
