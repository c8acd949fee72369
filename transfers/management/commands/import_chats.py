import hashlib
import os
import signal
import sys
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from profiles import locks
from profiles.ciphers import keyed_hash
from profiles.models import Change
from profiles.projects import ensure_project
from transfers import holdings, jobs, parcels
from transfers.faults import Problem, Unreadable
from transfers.models import Import, problem_json
from transfers.options import COLUMNS, OptionsForm
from transfers.readers.sources import Source

Status = Import.Status
LISTS = ("user_role", "assistant_role", "column")
PROGRESS_SECONDS = 5
PROBLEMS_SHOWN = 100


class Command(BaseCommand):
    help = "Import chats, a mem0 export or a project export, and wait for the result."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("file", type=Path, metavar="FILE")
        add("--project", required=True, metavar="NAME", help="created if need be")
        add("--user", metavar="ID", help="whose chats these are, where the file names no user")
        add("--dry-run", action="store_true", help="only check the file and count what it holds")
        add("--encoding", help="such as gb18030, cp1252 or utf-16; by default UTF-8")
        add("--date-order", choices=("dmy", "mdy", "ymd"), help="how to read 01/02/2024")
        add("--timezone", metavar="ZONE", help="of times without an offset; by default UTC")
        for side in ("user", "assistant"):
            add(f"--{side}-role", action="append", metavar="WORD", help=f"a word for the {side}")
        add("--column", action="append", metavar="NAME=HEAD", help=f"NAME: {', '.join(COLUMNS)}")

    def handle(self, *args: Any, **options: Any) -> None:
        path, name = options["file"], options["project"].strip()
        if not 1 <= len(name) <= 100:
            raise CommandError("A project's name has 1 to 100 characters.")
        form = OptionsForm(options | {key: ",".join(options[key] or ()) for key in LISTS})
        for option, errors in form.errors.items():
            raise CommandError(f"--{option.replace('_', '-')}: {errors[0]}")
        if not (path.is_file() and os.access(path, os.R_OK)):
            raise CommandError(f"{path} is not a file that can be read.")
        source = Source(lambda: path.open("rb"), form.options())
        self.shown_at, self.must_stop = time.monotonic(), False
        job = self.dry_run(source) if source.options.dry_run else self.run(name, source)
        self.report(job)

    def dry_run(self, source: Source) -> Import:
        job = Import(dry_run=True, status=Status.READING)
        try:
            parcels.survey(job, source, lambda entries: self.after_step(job))
            job.status = Status.DONE
        except Unreadable as unreadable:
            job.status, job.error = Status.FAILED, problem_json(unreadable.problem)
        return job

    def run(self, name: str, source: Source) -> Import:
        project = ensure_project(name)
        with source.open() as file:
            content = hashlib.file_digest(file, "sha256").digest()  # type: ignore[call-overload]
            size = file.tell()
        digest = keyed_hash("import", content, asdict(source.options))
        begun = project.imports.filter(digest=digest, status__in=(Status.RUNNING, Status.PAUSED))
        job = begun.first() or Import(
            project=project,
            status=Status.READING,
            digest=digest,
            size=size,
            actor_kind=Change.ActorKind.PIPELINE,
        )
        with locks.holding(jobs.lock_name(job)), self.stopping_between_steps():
            try:
                self.drive(job, source)
            except KeyboardInterrupt:
                self.interrupt(job)
                raise
            except Exception:
                if job.status == Status.READING:
                    holdings.end(job, Status.FAILED, Problem("internal_error"))
                raise
        return job

    @contextmanager
    def stopping_between_steps(self) -> Iterator[None]:
        """Inside a query, Ctrl-C would break the connection. A second one is obeyed at once."""

        def note_stop(*_: object) -> None:
            if self.must_stop:
                raise KeyboardInterrupt
            self.must_stop = True

        before = {stop: signal.signal(stop, note_stop) for stop in (signal.SIGINT, signal.SIGTERM)}
        try:
            yield
        finally:
            for stop, handler in before.items():
                signal.signal(stop, handler)

    def drive(self, job: Import, source: Source) -> None:
        if job.status == Status.READING:
            job.save()
            jobs.read_file(job, source, lambda: self.after_step(job))
        else:
            self.stderr.write(f"Resuming at {job.settled:,} of {job.total:,}.", str)
            Import.objects.filter(id=job.id, status=Status.PAUSED).update(status=Status.RUNNING)
        while (has_more := jobs.take_turn(job)) or job.status == Status.RUNNING:
            self.after_step(job)
            if not has_more:
                time.sleep(1)

    def interrupt(self, job: Import) -> None:
        if job.status == Status.READING:
            jobs.cancel(job)
        elif job.status == Status.RUNNING:
            jobs.pause(job)
            self.stderr.write("Paused. Run the same command to resume.", str)

    def after_step(self, job: Import) -> None:
        if self.must_stop:
            raise KeyboardInterrupt
        if time.monotonic() - self.shown_at >= (1 if sys.stderr.isatty() else PROGRESS_SECONDS):
            self.shown_at = time.monotonic()
            done = f"{job.settled:,} of " if job.status == Status.RUNNING else ""
            self.stderr.write(f"{job.get_status_display()}: {done}{job.total:,}", str)

    def report(self, job: Import) -> None:
        for problem in job.problems[:PROBLEMS_SHOWN]:
            self.stderr.write(str(problem), str)
        if (more := job.counts.get("problems", 0) - PROBLEMS_SHOWN) > 0:
            self.stderr.write(f"And {more:,} more problems.", str)
        if job.status != Status.DONE:
            raise CommandError(job.failure or f"The import was {job.status}.")
        self.stdout.write(f"Format: {job.format_name}")
        for label, number in job.tally:
            self.stdout.write(f"{label}: {number:,}")
        if job.dry_run:
            self.stdout.write("This was a dry run: nothing was imported.")
