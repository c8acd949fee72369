"""What an import holds on its way in, and how that is destroyed: keys first, then rows."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Sum
from django.utils import timezone

from privacy.erasure.hooks import NotYet
from privacy.models import Erasure
from profiles.keystore.models import Key
from profiles.models import Subject
from profiles.sealing import destroy_keys
from transfers.faults import Problem
from transfers.models import Import, Parcel, problem_json

# An import's keys are filed under its own id, where a subject's id would be.
FILE_KEY = "file"
# How long an erasure waits for a file to be sorted by user, before it destroys the file.
ERASURE_WAITS = timedelta(minutes=5)
STALLED_UPLOAD = timedelta(minutes=15)
ABANDONED = timedelta(hours=24)


def user_key(lookup: bytes | memoryview) -> str:
    return f"user:{lookup.hex()}"


def destroy_file(job: Import) -> None:
    destroy_keys(job.id, [FILE_KEY])
    job.pieces.all().delete()
    job.options = b""


def destroy(job: Import) -> None:
    Key.objects.filter(subject_id=job.id).delete()
    destroy_file(job)
    job.parcels.all().delete()


def locked(job: Import) -> Import:
    return Import.objects.select_for_update(no_key=True).get(id=job.id)


@transaction.atomic
def end(job: Import, status: Import.Status, problem: Problem | None = None) -> None:
    """The first ending stands."""
    current = locked(job)
    if current.is_unfinished:
        destroy(current)
        current.status, current.error = status, problem_json(problem) if problem else []
        current.save()
    job.refresh_from_db()


def end_abandoned() -> None:
    now = timezone.now()
    stalled = Import.objects.filter(
        status=Import.Status.RECEIVING, updated_at__lt=now - STALLED_UPLOAD
    )
    idle = Import.objects.filter(status__in=Import.UNFINISHED, updated_at__lt=now - ABANDONED)
    for job in stalled | idle:
        end(job, Import.Status.FAILED, Problem("abandoned"))


def erase(erasure: Erasure) -> None:
    """Whatever of this user still waits goes, in any scope: it has not been read yet.

    A file that is not yet sorted by user may hold anybody.
    """
    jobs = Import.objects.filter(project=erasure.project_id, created_at__lte=erasure.cutoff)
    for job in jobs.filter(status__in=Import.UNREAD):
        # With a receipt this is a replay after a restore, and nothing is served until it is done.
        if not erasure.receipt and timezone.now() < erasure.cutoff + ERASURE_WAITS:
            raise NotYet
        end(job, Import.Status.FAILED, Problem("erasure"))
        erasure.count("files", 1)
    family = Subject.objects.filter(id__in=erasure.subject_ids).values_list("lookup", flat=True)
    lookups = {bytes(lookup) for lookup in (erasure.lookup, *family)}
    waiting = Parcel.objects.filter(lookup__in=lookups)
    for job in map(locked, jobs.filter(id__in=waiting.values("job"))):
        theirs = waiting.filter(job=job)
        size = theirs.aggregate(size=Sum("size", default=0))["size"]
        theirs.delete()
        job.settled += size
        job.count("withheld", size)
        job.save()
        erasure.count("files", 1)
    # Also where none waits: parcels already applied are still in backups and the WAL.
    for job in jobs.filter(status__in=Import.UNFINISHED):
        destroy_keys(job.id, map(user_key, lookups))
