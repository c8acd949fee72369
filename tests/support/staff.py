"""Signed-in staff of each role."""

from itertools import count

import pytest
from django.test import Client
from django.urls import reverse

from profiles.projects import ensure_project
from review.models import Membership, Role
from review.signin import create_account

PASSWORD = "a long enough passphrase"
_serial = count(1)


def console_url(project, name, *args):
    return reverse(f"console:{name}", args=[project.pk, *args])


def signed_in(user):
    client = Client()
    client.force_login(user)
    client.user = user
    return client


def sign_in_with_password(email, password=PASSWORD, **client_defaults):
    """A new client, with the sign-in form's answer as `.answer`."""
    client = Client(**client_defaults)
    client.answer = client.post(reverse("account_login"), {"login": email, "password": password})
    return client


def password_twice(password=PASSWORD):
    return {"new_password1": password, "new_password2": password}


def staff_client(project, role):
    user = create_account(f"{role}{next(_serial)}@example.com", PASSWORD)
    Membership.objects.create(project=project, user=user, role=role)
    return signed_in(user)


@pytest.fixture
def admin(project):
    return staff_client(project, Role.ADMIN)


@pytest.fixture
def reviewer(project):
    return staff_client(project, Role.REVIEWER)


@pytest.fixture
def privacy_officer(project):
    return staff_client(project, Role.PRIVACY_OFFICER)


@pytest.fixture
def analyst(project):
    return staff_client(project, Role.ANALYST)


@pytest.fixture
def outsider(db):
    """An admin, but of another project."""
    return staff_client(ensure_project("Somebody else's"), Role.ADMIN)


@pytest.fixture
def superuser(db):
    user = create_account("root@example.com", PASSWORD)
    user.is_superuser = True
    user.save()
    return signed_in(user)
