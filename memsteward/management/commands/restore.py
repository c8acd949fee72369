from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandParser

from memsteward import backups, upgrades
from memsteward.embedded import servers
from memsteward.home import Home
from memsteward.refusal import Refusal
from profiles.dispatch import redis_client


class Command(BaseCommand):
    help = "Restore the database, the key store or both. What was erased since stays erased."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--data", type=Path, metavar="FILE", help="A data-… backup.")
        parser.add_argument(
            "--keys", type=Path, metavar="FILE", help="A keys-… backup, if the key store is lost."
        )

    def handle(self, *, data: Path | None, keys: Path | None, **options: Any) -> None:
        if not data and not keys:
            raise Refusal("Name the backup to restore with --data, --keys or both.")
        home = Home(settings.HOME)
        with servers.alone(home, or_else="stop it first") as lock, servers.running(home, lock):
            for file in backups.restore(data=data, keys=keys):
                self.stdout.write(f"What was replaced is kept in {file}.")
            # Cached rows and session state describe a present that is gone.
            redis_client().flushdb()
            upgrades.prepare()
        self.stdout.write("Restored.")
