from typing import Any

from django.core.management import BaseCommand

from memsteward import backups


class Command(BaseCommand):
    help = "Back up the database, then the key store, to separate folders; print both files."

    def handle(self, **options: Any) -> None:
        for file in backups.back_up():
            self.stdout.write(str(file))
