from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from privacy.erasure import audit, ledger, replay, tokens


class Command(BaseCommand):
    help = "Check the erasure ledger, or write its lost entries again from the database."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--rebuild",
            action="store_true",
            help="Only if no copy is left: erasures that this database has not heard of are lost.",
        )

    def handle(self, *, rebuild: bool, **options: Any) -> None:
        if rebuild:
            self.stdout.write(f"Wrote {ledger.rebuild()} entries from the database.")
        try:
            self.stdout.write(f"The ledger's {audit.audit()} entries are unedited.")
        except (tokens.NotGenuine, replay.LedgerMissing) as fault:
            raise CommandError(f"The ledger cannot be trusted: {fault}.") from None
