"""Put one parcel of chats or of mem0's memories through the ordinary ways in."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import orjson
from django.db import transaction

from profiles import statements, tombstones
from profiles.api.fields import MAX_METADATA_BYTES
from profiles.edits import Edit, editing_user
from profiles.errors import Refusal
from profiles.gate.terms import Verdict
from profiles.intake.messages import Message, accept_messages
from profiles.intake.processing import process_now
from profiles.intake.sessions import session_lookup
from profiles.judging import embeddings_of
from profiles.models import Intake, Subject
from profiles.reasons import Reason
from profiles.vocabulary import Lifetime, Source
from transfers.faults import Place, Problem
from transfers.models import Import, Parcel
from transfers.parcels import Contents

WITHHELD = {Reason.ERASED, Reason.PAUSED}
VERDICTS: dict[str, str] = {Verdict.ACTIVATED: "active", Verdict.HELD: "pending"}


@dataclass
class Result:
    counts: Counter[str] = field(default_factory=Counter)
    problems: list[Problem] = field(default_factory=list)

    def decided(self, verdict: str) -> None:
        if verdict in VERDICTS:
            self.counts[VERDICTS[verdict]] += 1


@contextmanager
def editing_as_of(moment: datetime | None, job: Import, user_id: str) -> Iterator[Edit]:
    """Refuses, and leaves no subject behind, if the user has been erased since that moment."""
    with editing_user(job.project, user_id, job.actor) as edit:
        cutoffs = tombstones.cutoffs([bytes(edit.subject.lookup)])
        if any(moment is None or moment <= cutoff for cutoff in cutoffs.values()):
            raise Refusal(str(Reason.ERASED.label), code=Reason.ERASED)
        yield edit


def dated(job: Import, parcel: Parcel, contents: Contents) -> list[tuple[dict[str, Any], datetime]]:
    """The entries that an erasure does not rule out, each with its time.

    An import is history, so what has no time counts as older than the user's first live message,
    and than their erasure.
    """
    lookup = bytes(parcel.lookup)
    cutoff = tombstones.cutoffs([lookup]).get(lookup)
    known = Subject.objects.in_use().filter(lookup=lookup).values_list("created_at", flat=True)
    fallback = min([job.created_at, *known])
    times = [entry["at"] and datetime.fromisoformat(entry["at"]) for entry in contents.entries]
    return [
        (entry, at or fallback)
        for entry, at in zip(contents.entries, times, strict=True)
        if not cutoff or (at and at > cutoff)
    ]


def apply_messages(job: Import, parcel: Parcel, contents: Contents) -> Result | None:
    """None while extraction waits to be tried again: an import queues one intake at a time."""
    if parcel.intake_id is None and (entries := dated(job, parcel, contents)):
        messages = [Message(entry["role"], entry["text"], entry["id"], at) for entry, at in entries]
        with transaction.atomic():
            parcel.intake_id = accept_messages(
                job.project,
                contents.user_id,
                messages,
                session_id=contents.group or None,
                imported=True,
                caller_waits=True,
            ).id
            Parcel.objects.filter(id=parcel.id).update(intake_id=parcel.intake_id)
    intake = Intake.objects.filter(id=parcel.intake_id).first() if parcel.intake_id else None
    if intake is None:
        return Result(Counter(withheld=parcel.size))
    intake = process_now(intake)
    if intake.status == Intake.Status.QUEUED:
        return None
    result, added = Result(), intake.turns.count()
    reasons = {reason for outcome in intake.outcomes for reason in outcome["reasons"]}
    result.counts["added"] = added
    result.counts["withheld" if reasons & WITHHELD else "known"] = parcel.size - added
    for outcome in intake.outcomes:
        result.decided(outcome["decision"])
    if intake.status == Intake.Status.FAILED:
        result.problems.append(Problem("not_extracted", contents.place))
    if not added:
        intake.delete()
    return result


def apply_memories(job: Import, parcel: Parcel, contents: Contents) -> Result:
    """Each has a session of its own, which outlives it and so knows it when it comes again."""
    entries = dated(job, parcel, contents)
    result = Result(Counter(withheld=parcel.size - len(entries)))
    if subject := Subject.objects.named(job.project, contents.user_id).first():
        lookups = [session_lookup(subject, entry["id"]) for entry, _ in entries]
        met = subject.sessions.filter(lookup__in=lookups).values_list("lookup", flat=True)
        known = {bytes(lookup) for lookup in met if lookup}
        entries = [pair for pair, key in zip(entries, lookups, strict=True) if key not in known]
        result.counts["known"] = len(lookups) - len(entries)
    said = [statement_of(entry, at) for entry, at in entries]
    candidates = statements.candidates_of(said, job.project.policy)
    embeddings = embeddings_of(candidate.text for candidate in candidates)
    for (entry, _), statement, candidate in zip(entries, said, candidates, strict=True):
        place = Place(*entry["place"])
        if not is_storable(entry["metadata"]):
            result.problems.append(Problem("bad_metadata", place))
            continue
        try:
            with editing_as_of(statement.at, job, contents.user_id) as edit:
                decision = statements.keep(edit, statement, candidate, embeddings)
        except Refusal as refusal:
            if refusal.code in WITHHELD:
                result.counts["withheld"] += 1
            else:
                result.problems.append(Problem(refusal.code, place))
        else:
            result.counts["added"] += 1
            result.decided(decision.verdict)
    return result


def is_storable(metadata: dict[str, Any]) -> bool:
    try:
        return len(orjson.dumps(metadata)) <= MAX_METADATA_BYTES
    except orjson.JSONEncodeError:
        return False


def statement_of(entry: dict[str, Any], at: datetime) -> statements.Statement:
    """A model wrote it, so the user's own word outranks it."""
    given: dict[str, Any] = {"metadata": entry["metadata"]} if entry["metadata"] else {}
    if entry["until"]:
        until = datetime.fromisoformat(entry["until"])
        given |= {"valid_until": until, "lifetime": Lifetime.TEMPORARY}
    return statements.Statement(
        text=entry["text"],
        source=Source.AGENT,
        at=at,
        session_id=entry["id"],
        agent="mem0",
        given=given,
    )
