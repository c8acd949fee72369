from contextlib import chdir
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, call_command
from django.core.management.commands import makemessages

NOT_PAGES = ["benchmarks", "dist", "docs", "examples", "node_modules", "tests", "training"]


class SortedMessages(makemessages.Command):
    # In sorted order, two branches' additions seldom touch. Guessed translations mislead.
    msgmerge_options = [*makemessages.Command.msgmerge_options, "--no-fuzzy-matching"]
    msgattrib_options = [*makemessages.Command.msgattrib_options, "--sort-output"]


class Command(BaseCommand):
    help = "Bring the Chinese catalogue in line with the strings in the source. Needs gettext."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        with chdir(settings.ASSETS):
            call_command(
                SortedMessages(),
                locale=["zh_Hans"],
                ignore_patterns=NOT_PAGES,
                no_location=True,
                no_obsolete=True,
                no_wrap=True,
            )
