from typing import Any

from django.core.management import BaseCommand

from memsteward import roles


class Command(BaseCommand):
    help = "Schedule the periodic tasks. Run one of these."

    def handle(self, **options: Any) -> None:
        roles.become(roles.beat())
