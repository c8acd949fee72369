import os
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from profiles.models import Project
from transfers.exporting import export_lines


class Command(BaseCommand):
    help = "Write a whole project, in clear, as JSON Lines that import_chats reads back."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "file", nargs="?", type=Path, metavar="FILE", help="a new file; by default, stdout"
        )
        parser.add_argument("--project", required=True, metavar="NAME")

    def handle(self, *args: Any, **options: Any) -> None:
        path, project = options["file"], Project.objects.filter(name=options["project"]).first()
        if project is None:
            raise CommandError("There is no project of that name.")
        if path is None:
            sys.stdout.buffer.writelines(export_lines(project))
            return
        try:
            with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.writelines(export_lines(project))
        except OSError as error:
            raise CommandError(f"{path} could not be written: {error.strerror}.") from None
