from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandParser

from memsteward import roles


class Command(BaseCommand):
    help = "Extract, write and erase in the background. Run as many of these as you need."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--concurrency", type=int, default=2, help="Tasks run at once.")
        parser.add_argument(
            "--queue", choices=list(settings.CELERY_TASK_QUEUES), help="Serve this queue alone."
        )

    def handle(self, *, concurrency: int, queue: str | None, **options: Any) -> None:
        roles.become(roles.worker(concurrency, queue))
