from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from review.changes import anchors, verifying


class Command(BaseCommand):
    help = "Check that no entry of the change log has been edited, removed or inserted."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--accept-restore",
            action="store_true",
            help="The database was restored by other means than `restore`, and lost its tail.",
        )

    def handle(self, *, accept_restore: bool, **options: Any) -> None:
        if accept_restore:
            anchors.accept_restore()
        check = verifying.verify()
        for day in check.restore_days:
            self.stdout.write(f"On {day} a backup was restored, and later entries were lost.")
        for finding in check.findings:
            self.stdout.write(finding)
        if check.fault_count:
            raise CommandError(f"The change log cannot be trusted. Faults: {check.fault_count}.")
        links = check.link.number if check.link else 0
        self.stdout.write(f"The change log is intact. Entries: {check.entries}; links: {links}.")
