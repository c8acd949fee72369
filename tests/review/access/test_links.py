from datetime import timedelta
from io import StringIO

import pytest
import time_machine
from django.contrib.auth import get_user
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.test import Client
from django.utils import timezone

from review.models import SignInLink
from review.signin import first_admin_link
from tests.support.staff import PASSWORD, console_url, password_twice, sign_in_with_password

pytestmark = pytest.mark.django_db


def command_link(*arguments):
    call_command("signin_link", *arguments, stdout=(printed := StringIO()))
    return printed.getvalue().strip()


def test_the_first_admin_signs_in_by_link_and_sees_every_project(client, project):
    page = client.post(first_admin_link(), follow=True)

    assert page.request["PATH_INFO"] == console_url(project, "home")
    assert "Choose a password" in page.text


def test_a_link_preview_does_not_use_the_link_up_but_signing_in_does(client):
    link = first_admin_link()

    assert client.head(link).status_code == client.get(link).status_code == 200
    assert not get_user(client).is_authenticated
    assert client.post(link).status_code == 302
    assert Client().post(link).status_code == 404


def test_a_link_expires(client):
    link = first_admin_link()
    with time_machine.travel(timezone.now() + timedelta(hours=25)):
        assert client.post(link).status_code == 404


def test_the_database_does_not_hold_the_token():
    token = first_admin_link().split("/")[-2]
    assert token not in str(SignInLink.objects.values().get())


def test_each_start_gives_a_new_link_until_the_admin_has_a_password(client):
    replaced, link = first_admin_link(), first_admin_link()
    assert client.post(replaced).status_code == 404
    client.post(link)
    spare = first_admin_link()
    assert not User.objects.get().has_usable_password()

    client.post("/accounts/password/choose/", {"email": "Ada@Example.com"} | password_twice())

    assert first_admin_link() is None
    assert Client().post(spare).status_code == 404
    assert get_user(client).is_authenticated
    assert get_user(sign_in_with_password("ADA@example.com")).is_superuser


@pytest.mark.parametrize(
    ("email", "password", "cause"),
    [
        ("ada@example.com", "short", "too short"),
        ("ada@example.com", "password1234", "too common"),
        ("", PASSWORD, "required"),
    ],
)
def test_a_weak_password_or_missing_address_is_refused(client, email, password, cause):
    client.post(first_admin_link())
    page = client.post("/accounts/password/choose/", {"email": email} | password_twice(password))

    assert cause in page.text
    assert not User.objects.get().has_usable_password()


def test_a_locked_out_member_chooses_a_new_password_and_old_sessions_end(client, reviewer):
    client.post(command_link(reviewer.user.email.upper()))
    client.post("/accounts/password/choose/", password_twice("something else entirely"))

    assert not get_user(reviewer).is_authenticated
    again = sign_in_with_password(reviewer.user.email, "something else entirely")
    assert get_user(again) == reviewer.user


def test_without_a_link_a_new_password_needs_the_old_one(reviewer):
    answer = reviewer.post("/accounts/password/choose/", password_twice("something else entirely"))

    assert answer.url == "/accounts/password/"
    assert User.objects.get().check_password(PASSWORD)


def test_the_command_makes_an_account_only_when_asked_for_a_superuser(client):
    with pytest.raises(CommandError, match="Nobody signs in as"):
        command_link("grace@example.com")

    client.post(command_link("grace@example.com", "--superuser"))
    assert get_user(client).is_superuser
