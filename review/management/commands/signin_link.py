from typing import Any

from allauth.mfa.models import Authenticator
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError, CommandParser
from django.core.validators import validate_email

from review.signin import create_account, first_admin, signin_link


class Command(BaseCommand):
    help = "Print a one-time sign-in link, good for an hour, that lets its holder set a password."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email", nargs="?", help="whose link (default: the first admin's)")
        parser.add_argument(
            "--reset-2fa", action="store_true", help="also remove their authenticator app"
        )
        parser.add_argument(
            "--superuser",
            action="store_true",
            help="make them an admin of every project, creating the account if needed",
        )

    def handle(self, *args: Any, email: str | None, **options: Any) -> None:
        user = account(email, create=options["superuser"]) if email else first_admin()
        if options["superuser"]:
            User.objects.filter(pk=user.pk).update(is_superuser=True)
        if options["reset_2fa"]:
            Authenticator.objects.filter(user=user).delete()
        self.stdout.write(signin_link(user))


def account(email: str, *, create: bool) -> User:
    if user := User.objects.filter(email=email.lower()).first():
        return user
    if not create:
        raise CommandError(f"Nobody signs in as {email}. Invite them, or add --superuser.")
    try:
        validate_email(email)
    except ValidationError:
        raise CommandError(f"{email} is not an email address.") from None
    return create_account(email)
