from typing import Any

from django.core.management import BaseCommand

from memsteward import upgrades, welcome


class Command(BaseCommand):
    help = "Fetch the encoder, then back up and migrate both databases, as `up` does."

    def handle(self, **options: Any) -> None:
        upgrades.fetch_encoder()
        upgrades.prepare()
        self.stdout.write("\n".join(["The databases are up to date.", *welcome.sign_in_lines()]))
