"""Turn a subject's queued intakes into memories. Safe to run twice, or twice at once."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from copy import copy
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db import InterfaceError, OperationalError
from django.db.models import Q
from django.utils import timezone

from profiles import forgetting, locks
from profiles.candidates import Candidate, Flag
from profiles.edits import PIPELINE, Edit, editing
from profiles.errors import Gone
from profiles.extraction.choice import extractor_for
from profiles.extraction.interface import ExtractionError, Extractor
from profiles.gate.terms import Origin
from profiles.intake import crashes, queue
from profiles.intake.reading import origin_of, read_turns
from profiles.intake.sessions import mark_for_others
from profiles.judging import Embeddings, embeddings_of
from profiles.models import Intake, Subject, Turn
from profiles.sealing import Keyring
from profiles.vocabulary import GUESSES
from profiles.writes import Writer

logger = logging.getLogger(__name__)

BATCH_SIZE = 20
MAX_ATTEMPTS = 5
CAUSED_BY_CONTENT = {"refused", "truncated", "too_long"}
FIRST_RETRY = timedelta(seconds=10)


def process_now(intake: Intake) -> Intake:
    """Process an intake, and those queued before it, in this process. Returns it as it then is."""
    if intake.subject_id is None or intake.status != Intake.Status.QUEUED:
        return intake
    process_queue(intake.subject_id)
    # It is gone if its subject was erased meanwhile.
    return Intake.objects.filter(id=intake.id).first() or intake


def process_queue(subject_id: UUID, extractor: Extractor | None = None) -> None:
    while process_batch(subject_id, extractor):
        pass


def work_on(subject_id: UUID) -> bool:
    """A worker's turn at a subject. Returns whether it should be given another."""
    with locks.holding(f"intakes:{subject_id}", wait=False) as mine:
        if not mine:
            return False
        process_batch(subject_id, in_worker=True)
    # Read after the lock is gone, for the sake of any task that was turned away above.
    return Subject.objects.in_use().filter(id=subject_id, due_at__lte=timezone.now()).exists()


def process_batch(
    subject_id: UUID, extractor: Extractor | None = None, *, in_worker: bool = False
) -> bool:
    """Write the oldest intakes in one transaction. Returns whether more are due."""
    subject = Subject.objects.in_use().select_related("project").filter(id=subject_id).first()
    if subject is None or subject.due_at is None:
        return False
    ready = Q(retry_at=None) | Q(retry_at__lte=timezone.now())
    queued = subject.intakes.filter(ready, status=Intake.Status.QUEUED)
    if not in_worker:
        queued = queued.filter(starts__lt=crashes.SUSPECT_FROM)
    intakes = list(queued.order_by("received_at")[: BATCH_SIZE + 1])
    batch = intakes[:BATCH_SIZE]
    watch = crashes.watching(subject, batch) if in_worker else nullcontext(batch)
    with suppress(Gone), watch as chosen:
        settled = attempt(subject, chosen, extractor or extractor_for(subject.project))
        return len(intakes) > BATCH_SIZE or not settled
    return False


def attempt(subject: Subject, intakes: Sequence[Intake], extractor: Extractor) -> bool:
    try:
        return write(subject, intakes, extractor)
    except (Gone, OperationalError, InterfaceError):
        raise
    except ExtractionError as error:
        if len(intakes) > 1 and error.code in CAUSED_BY_CONTENT:
            return attempt_singly(subject, intakes, extractor)
        record_failure(subject, intakes, error.code, error.retry_after)
    except Exception:
        if len(intakes) > 1:
            return attempt_singly(subject, intakes, extractor)
        logger.exception("Intakes %s could not be processed", [str(i.id) for i in intakes])
        record_failure(subject, intakes, "internal_error")
    return True


def attempt_singly(subject: Subject, intakes: Sequence[Intake], extractor: Extractor) -> bool:
    """So that a poison message holds up none of the others."""
    return all([attempt(subject, [intake], extractor) for intake in intakes])  # noqa: C419


def write(subject: Subject, intakes: Sequence[Intake], extractor: Extractor) -> bool:
    """Returns False, having written nothing, if an erasure or another worker came in between."""
    ring = Keyring()
    stored = Turn.objects.filter(intake__in=intakes).order_by("position")
    turns = list(stored.select_related("session", "intake"))
    # The slow part runs before the lock is taken.
    read = read_turns(ring, subject, ring.open_all(turns), extractor, subject.project.policy)
    embeddings = embeddings_of(c.text for _, found in read for c in found if not c.flags)

    with editing(subject.id, PIPELINE) as edit:
        unchanged = stored.filter(intake__status=Intake.Status.QUEUED).values_list("id", "sealed")
        if list(unchanged) != [(turn.id, turn.sealed) for turn in turns]:
            return False
        # Copies, so that a failed batch leaves no outcomes on the caller's.
        by_id = {intake.id: copy(intake) for intake in intakes}
        sessions = {turn.session_id: turn.session for turn in turns}
        for turn, candidates in read:
            turn.session = sessions[turn.session_id]
            outcomes = outcomes_of(edit, candidates, origin_of(turn, extractor), embeddings)
            by_id[turn.intake_id].outcomes = [*by_id[turn.intake_id].outcomes, *outcomes]
        for intake in by_id.values():
            intake.status, intake.finished_at = Intake.Status.DONE, edit.now
            intake.extractor, intake.error = extractor.version, ""
            intake.save(update_fields=["status", "finished_at", "extractor", "error", "outcomes"])
        queue.reschedule(edit)
    return True


def outcomes_of(
    edit: Edit, candidates: Sequence[Candidate], origin: Origin, embeddings: Embeddings
) -> Iterator[dict[str, Any]]:
    """Apply one turn's candidates. An outcome points into its turn, and holds no words."""
    for request in filter(forgetting.is_request, candidates):
        verdict, reason = forgetting.obey(edit, request, origin)
        yield {"decision": verdict, "reasons": [reason], "turn_id": str(origin.turn_id)}
    facts = [candidate for candidate in candidates if not forgetting.is_request(candidate)]
    if origin.session and not origin.event_type and any(map(is_for_somebody_else, facts)):
        mark_for_others(origin.session)
    for candidate, decision in Writer(edit, origin, embeddings).consider(facts):
        yield decision.outcome() | {"turn_id": str(origin.turn_id), "span": candidate.span}


def is_for_somebody_else(candidate: Candidate) -> bool:
    """Talk of another person's tastes: what is browsed next is likely a gift."""
    taste = candidate.field.startswith("preference.") or candidate.source in GUESSES
    return taste and Flag.OTHER_PERSON in candidate.flags


def record_failure(
    subject: Subject, intakes: Sequence[Intake], code: str, retry_after: float | None = None
) -> None:
    with editing(subject.id, PIPELINE) as edit:
        ids = [intake.id for intake in intakes]
        for intake in Intake.objects.filter(id__in=ids, status=Intake.Status.QUEUED):
            backoff = max(FIRST_RETRY * 4**intake.attempts, timedelta(seconds=retry_after or 0))
            intake.attempts += 1
            intake.error, intake.retry_at = code, edit.now + backoff
            if intake.attempts >= MAX_ATTEMPTS:
                intake.status, intake.finished_at = Intake.Status.FAILED, edit.now
            intake.save()
        queue.reschedule(edit)
