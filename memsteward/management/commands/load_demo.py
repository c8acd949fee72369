from typing import Any

from django.core.management import BaseCommand

from memsteward.demo import load_demo


class Command(BaseCommand):
    help = "Add the project of sample data, as `up --demo` does."

    def handle(self, **options: Any) -> None:
        self.stdout.write(f"Loaded {load_demo().name}.")
