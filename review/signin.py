"""One-time sign-in links, for the first admin and for anybody locked out."""

from datetime import timedelta

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet

from review.models import SignInLink

FIRST_LINK_LIFETIME = timedelta(hours=24)
LINK_LIFETIME = timedelta(hours=1)
# Holds the id of a user who came in by link, and so may choose a password without the old one.
CHOOSE_PASSWORD = "choose_password"


def superusers() -> QuerySet[User]:
    return User.objects.filter(is_superuser=True, is_active=True).order_by("pk")


def create_account(email: str, password: str | None = None) -> User:
    # The username is the address again, because that is the column Django keeps unique.
    return User.objects.create_user(email.lower(), email.lower(), password)


def first_admin() -> User:
    """The oldest superuser. A new one has no address or password until they choose them."""
    return superusers().first() or User.objects.create_superuser("admin")


@transaction.atomic
def signin_link(user: User, lifetime: timedelta = LINK_LIFETIME) -> str:
    """A new link, which replaces any earlier one."""
    SignInLink.objects.filter(user=user).delete()
    return SignInLink.issue(lifetime, user=user)


def first_admin_link() -> str | None:
    """A link for the first admin, or None once an admin can sign in without one."""
    has_password = ~Q(password__startswith=UNUSABLE_PASSWORD_PREFIX) & ~Q(email="")
    if superusers().filter(has_password | Q(socialaccount__isnull=False)).exists():
        return None
    return signin_link(first_admin(), FIRST_LINK_LIFETIME)
