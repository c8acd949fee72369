from typing import Any

from django.core.management import BaseCommand

from memsteward import secret_keys


class Command(BaseCommand):
    help = "Print new secrets as an environment file, for an installation that spans hosts."
    requires_system_checks = ()

    def handle(self, **options: Any) -> None:
        self.stdout.write(secret_keys.as_env_file(secret_keys.generate()))
