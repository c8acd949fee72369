from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError

from profiles.models import ApiKey
from profiles.projects import ensure_project, issue_key


class Command(BaseCommand):
    help = "Print a new API key, and create its project if need be."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--project", required=True, metavar="NAME")
        parser.add_argument("--name", default="command line", help="what the key is for")
        parser.add_argument(
            "--scope",
            action="append",
            choices=ApiKey.Scope.values,
            help="may be repeated; by default the key has every scope",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        project, name = options["project"].strip(), options["name"]
        if not 1 <= len(project) <= 100 or len(name) > 100:
            raise CommandError("A project's or a key's name has 1 to 100 characters.")
        scopes = options["scope"] or ApiKey.Scope.values
        self.stdout.write(issue_key(ensure_project(project), name=name, scopes=scopes)[1])
