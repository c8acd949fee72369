"""Find the intake that kills its worker. A dead process records nothing, so starts are counted."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.db.models import F

from profiles.edits import PIPELINE, editing
from profiles.intake import queue
from profiles.models import Intake, Subject

logger = logging.getLogger(__name__)

# The first start is in a batch, where any of the others may be to blame.
SUSPECT_FROM = 2
MAX_STARTS = 3
WORKER_DIED = "worker_died"


@contextmanager
def watching(subject: Subject, intakes: Sequence[Intake]) -> Iterator[Sequence[Intake]]:
    """Yields those to process now. The caller must be the subject's only worker."""
    if fatal := [intake.id for intake in intakes if intake.starts >= MAX_STARTS]:
        logger.error("Intakes %s were given up on: their worker kept dying", fatal)
        with editing(subject.id, PIPELINE) as edit:
            subject.intakes.filter(id__in=fatal, status=Intake.Status.QUEUED).update(
                status=Intake.Status.FAILED,
                error=WORKER_DIED,
                attempts=F("attempts") + F("starts"),
                starts=0,
                finished_at=edit.now,
            )
            queue.reschedule(edit)
    chosen = [intake for intake in intakes if intake.starts < MAX_STARTS]
    if any(intake.starts for intake in chosen):
        # One at a time, and the least suspect first, so that the guilty one holds up none.
        chosen = [min(chosen, key=lambda intake: intake.starts)]
    started = Intake.objects.filter(id__in=[intake.id for intake in chosen])
    started.update(starts=F("starts") + 1)
    try:
        yield chosen
    finally:
        started.exclude(status=Intake.Status.DONE).update(starts=0)
