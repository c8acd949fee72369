from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser

from privacy.erasure import ledger, rotation, signing
from profiles.ciphers import WrongMasterKey


class Command(BaseCommand):
    help = "Start signing with a new key, or move everything to the newest master key."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("key", choices=["signing", "master"])

    def handle(self, *, key: str, **options: Any) -> None:
        # Every start announces a signing key for its master key, so none means no such start.
        if signing.current() is None:
            raise CommandError(
                "No running process has the newest master key; restart them all with it first."
            )
        if key == "signing":
            kid = ledger.rotate_signing_key().jwk["kid"]
            self.stdout.write(f"Receipts are now signed with key {kid}. Older ones still verify.")
            return
        if len(settings.MASTER_KEYS) == 1:
            raise CommandError(
                "Put a new key (`openssl rand -hex 32`) and a comma before the old one in "
                "MEMSTEWARD_MASTER_KEYS, restart, and run this again."
            )
        try:
            count = rotation.rewrap_all()
        except WrongMasterKey:
            raise CommandError("MEMSTEWARD_MASTER_KEYS lacks an older key; put it back.") from None
        self.stdout.write(
            f"Rewrapped {count} keys. Take a backup; only earlier ones still need an older key."
        )
