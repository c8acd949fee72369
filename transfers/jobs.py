"""Drive an import. A worker does it in short turns, and the command in its own process."""

import logging
import time
from collections.abc import Callable

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import F
from django.utils import timezone
from django.utils.translation import gettext as _

from profiles.errors import NotAllowed
from profiles.sealing import KeyDestroyed
from transfers import holdings, parcels, uploads
from transfers.applying import Result, apply_memories, apply_messages
from transfers.dispatch import wake_worker
from transfers.entries import Entry, Kind
from transfers.faults import Problem, Unreadable
from transfers.models import Import, Parcel
from transfers.readers.sources import Source
from transfers.records import apply_records

logger = logging.getLogger(__name__)

Status = Import.Status
APPLY: dict[str, Callable[[Import, Parcel, parcels.Contents], Result | None]] = {
    Kind.MESSAGE: apply_messages,
    Kind.MEMORY: apply_memories,
    Kind.RECORD: apply_records,
}
TURN_SECONDS = 1.0
# A file that kills its reader must not do so for ever.
MAX_READINGS = 3


def lock_name(job: Import) -> str:
    """Whoever drives an import holds this lock."""
    return f"import:{job.id}"


def read_file(job: Import, source: Source, on_progress: Callable[[], None] = lambda: None) -> None:
    def keep(entries: list[Entry]) -> None:
        parcels.store(job, entries)
        on_progress()

    try:
        parcels.survey(job, source, keep)
    except Unreadable as unreadable:
        job.save(update_fields=parcels.REPORT_COLUMNS)
        holdings.end(job, Status.FAILED, unreadable.problem)
    except (parcels.Stopped, KeyDestroyed):
        holdings.end(job, Status.FAILED, Problem("erasure"))
    else:
        with transaction.atomic():
            holdings.destroy_file(job)
            reading = Import.objects.filter(id=job.id, status=Status.READING)
            reading.update(status=Status.RUNNING, options=b"")
        job.refresh_from_db()


def read_upload(job: Import) -> None:
    # Without options it was the command's own file, and the command has died.
    if job.attempts >= MAX_READINGS or not job.options:
        holdings.end(job, Status.FAILED, Problem("internal_error" if job.options else "abandoned"))
        return
    Import.objects.filter(id=job.id).update(attempts=F("attempts") + 1)
    job.parcels.all().delete()
    try:
        read_file(job, uploads.source_of(job))
    except KeyDestroyed:
        holdings.end(job, Status.FAILED, Problem("abandoned"))
    except (OperationalError, InterfaceError):
        raise
    except Exception:
        logger.exception("The file of import %s could not be read", job.id)
        holdings.end(job, Status.FAILED, Problem("internal_error"))


def take_turn(job: Import) -> bool:
    """Apply parcels for about a second. Returns whether more can be done straight away."""
    ends = time.monotonic() + TURN_SECONDS
    job.refresh_from_db()
    while job.status == Status.RUNNING:
        parcel = job.parcels.order_by("at", "id").first()
        if parcel is None:
            holdings.end(job, Status.DONE)
        elif (result := applied(job, parcel)) is None:
            return False
        else:
            settle(job, parcel, result)
            if time.monotonic() > ends:
                return True
    return False


def applied(job: Import, parcel: Parcel) -> Result | None:
    try:
        contents = parcels.unpacked(parcel)
    except KeyDestroyed:
        result = Result()
        result.counts["withheld"] = parcel.size
        return result
    try:
        return APPLY[contents.kind](job, parcel, contents)
    except (OperationalError, InterfaceError):
        raise
    except Exception:
        logger.exception("A parcel of import %s could not be applied", job.id)
        return Result(problems=[Problem("internal_error", contents.place)])


@transaction.atomic
def settle(job: Import, parcel: Parcel, result: Result) -> None:
    job.refresh_from_db(from_queryset=Import.objects.select_for_update(no_key=True))
    # An erasure or a cancellation may have taken it meanwhile.
    if Parcel.objects.filter(id=parcel.id).delete()[0]:
        job.settled += parcel.size
        for name, number in result.counts.items():
            job.count(name, number)
        for problem in result.problems:
            job.note(problem)
        job.save()


def pause(job: Import) -> None:
    switch(job, Status.RUNNING, Status.PAUSED)


def resume(job: Import) -> None:
    switch(job, Status.PAUSED, Status.RUNNING)
    transaction.on_commit(wake_worker)


def cancel(job: Import) -> None:
    """What has been imported stays; what was waiting is destroyed."""
    holdings.end(job, Status.CANCELLED)


def switch(job: Import, old: Import.Status, new: Import.Status) -> None:
    Import.objects.filter(id=job.id, status=old).update(status=new, updated_at=timezone.now())
    job.refresh_from_db()
    if job.status != new:
        raise NotAllowed(_("Only a running import can be paused, and only a paused one resumed."))


ACTIONS = {"pause": pause, "resume": resume, "cancel": cancel}
