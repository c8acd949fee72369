"""Celery's entry points. Each takes ids only, and can run twice."""

from celery import shared_task

from profiles import locks
from profiles.dispatch import arrived
from transfers import dispatch, holdings, jobs
from transfers.models import Import


@shared_task
def advance_imports() -> None:
    """All imports share one worker process, and go to the back of the queue after every turn."""
    arrived(advance_imports.name)
    with locks.holding("imports", wait=False) as free:
        has_more = free and any(map(advance, in_turn()))
    if has_more:
        dispatch.wake_worker()


def in_turn() -> list[Import]:
    """A file that is not yet read goes first, since erasures wait for it."""
    under_way = Import.objects.filter(status__in=Import.UNDER_WAY).order_by("updated_at")
    return sorted(under_way, key=lambda job: job.status != Import.Status.READING)


def advance(job: Import) -> bool:
    """Returns whether more can be done straight away."""
    with locks.holding(jobs.lock_name(job), wait=False) as mine:
        if not mine:
            return False
        job.refresh_from_db()
        if job.status == Import.Status.READING:
            jobs.read_upload(job)
        return jobs.take_turn(job)


@shared_task
def sweep_imports() -> None:
    """Take up what a dead worker or the broker dropped, and destroy what was abandoned."""
    holdings.end_abandoned()
    if Import.objects.filter(status__in=Import.UNDER_WAY).exists():
        dispatch.wake_worker()
