from typing import Any

from django.core.management import BaseCommand, CommandParser

from memsteward import roles


class Command(BaseCommand):
    help = "Serve the API and the pages. Run as many of these as you need."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)

    def handle(self, *, host: str, port: int, **options: Any) -> None:
        roles.require_free_port(host, port)
        roles.become(roles.web(host, port))
