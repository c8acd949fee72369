from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError

from memsteward.integrations.mcp.tokens import DEFAULT_AGENT, issue_token
from profiles.models import Project


class Command(BaseCommand):
    help = "Print a token with which an MCP client reaches one user's memories."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--project", required=True, metavar="NAME")
        parser.add_argument("--user", required=True, metavar="ID")
        parser.add_argument("--agent", default=DEFAULT_AGENT, help="its name in evidence")
        parser.add_argument("--read-only", action="store_true")

    def handle(self, project: str, user: str, agent: str, read_only: bool, **options: Any) -> None:
        found = Project.objects.filter(name=project.strip()).first()
        if found is None:
            raise CommandError("There is no such project; `create_key --project NAME` makes one.")
        if not (1 <= len(user) <= 255 and 1 <= len(agent) <= 100):
            raise CommandError("A user id has 1 to 255 characters, and an agent's name 1 to 100.")
        self.stdout.write(issue_token(found, user, agent=agent, read_only=read_only)[1])
