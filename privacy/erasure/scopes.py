"""What a scope covers, and stopping all use of it."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from privacy.models import Erasure
from profiles import consents, forgetting, session_state, tombstones
from profiles.edits import Actor, Edit
from profiles.intake import queue
from profiles.models import Change, Evidence, Intake, Memory, Subject, Tombstone, Turn
from profiles.reasons import Reason
from profiles.sealing import Keyring
from profiles.vocabulary import Status, normalised

Kind = Erasure.Scope


@dataclass(frozen=True)
class Scope:
    kind: Kind
    # A field, a category, or the caller's id for a session.
    name: str = ""
    # Memories, or sessions by our own ids.
    ids: Collection[UUID] = ()


EVERYTHING = Scope(Kind.SUBJECT)


@contextmanager
def editing_all(subject_ids: Collection[UUID], actor: Actor) -> Iterator[list[Edit]]:
    """One transaction on an account and its guests, also those that are out of use already."""
    with transaction.atomic():
        ring, wanted = Keyring(), set(subject_ids)
        while True:
            subjects = Subject.objects.filter(id__in=wanted).select_related("project")
            # Guests first, as a merge locks them.
            subjects = subjects.order_by("merged_into", "id")
            locked = list(subjects.select_for_update(of=["self"], no_key=True))
            # A merge may have come in between.
            family = {each.id for subject in locked for each in subject.with_merged().in_use()}
            if family <= wanted:
                break
            wanted |= family
        edits = [Edit(subject, actor, ring) for subject in locked]
        yield edits
        for edit in edits:
            edit.finish()


def memories_in(erasure: Erasure) -> QuerySet[Memory]:
    memories = Memory.objects.filter(subject__in=erasure.subject_ids)
    named, before = Q(id__in=erasure.memory_ids), Q(said_at__lte=erasure.cutoff)
    match erasure.scope:
        case Kind.FIELD:
            return memories.filter(named | before & Q(field=erasure.target))
        case Kind.CATEGORY:
            return memories.filter(named | before & Q(sensitivity=erasure.target))
        case Kind.SESSION:
            evidence = Evidence.objects.filter(memory=OuterRef("id"))
            memories = memories.alias(origin=evidence.order_by("said_at").values("session")[:1])
            # One that was only repeated here stays, unless its wording may have come from here.
            repeated = Exists(evidence.filter(session__in=erasure.session_ids))
            refined = Change.objects.filter(memory_id=OuterRef("id"), action=Change.Action.REFINED)
            worded_here = Q(origin__in=erasure.session_ids) | Q(repeated, Exists(refined))
            return memories.filter(named | worded_here)
        case Kind.MEMORY:
            return memories.filter(named)
    return memories


def with_twins(ring: Keyring, erasure: Erasure) -> list[Memory]:
    """The memories in scope, opened, and those out of use that record the same fact."""
    named = ring.open_all(memories_in(erasure))
    facts = {(memory.field, normalised(memory.value)) for memory in named}
    texts = {normalised(memory.text) for memory in named}
    others = Memory.objects.filter(subject__in=erasure.subject_ids, said_at__lte=erasure.cutoff)
    others = others.exclude(id__in=[memory.id for memory in named])
    in_use = Q(status=Status.ACTIVE, subject__merged_into=None)
    return named + [
        other
        for other in ring.open_all(others.exclude(in_use) if named else [])
        if (other.field, normalised(other.value)) in facts or normalised(other.text) in texts
    ]


def stop_use(erasure: Erasure, edits: Sequence[Edit]) -> None:
    """Can be repeated. What it finds is noted on the erasure, which the caller saves."""
    erasure.subject_ids = sorted({*erasure.subject_ids, *(edit.subject.id for edit in edits)})
    if erasure.is_whole:
        for edit in edits:
            retire(edit, erasure)
        return
    # A consent given again while the erasure waited must not be withdrawn by a later step.
    is_new = erasure._state.adding
    doomed = with_twins(edits[0].ring, erasure) if edits else []
    # By id as well: after a restore, a memory whose key is gone no longer opens.
    in_scope = memories_in(erasure).values_list("id", flat=True)
    erasure.memory_ids = sorted({*erasure.memory_ids, *in_scope, *(m.id for m in doomed)})
    sources = Evidence.objects.filter(memory__in=erasure.memory_ids, turn_id__isnull=False)
    quoted = [turn_id for turn_id in sources.values_list("turn_id", flat=True) if turn_id]
    erasure.turn_ids = sorted({*erasure.turn_ids, *quoted})
    for edit in edits:
        subject = edit.subject
        if erasure.channel == Erasure.Channel.CONSENT and is_new:
            consents.withdraw(edit, {erasure.target} & edit.policy.categories.keys())
        forgetting.hide(edit, [m for m in doomed if m.subject_id == subject.id and not m.hidden_at])
        # Under each of the person's ids, as a guest's conversation may be sent again too.
        facts = [tombstones.fact_digest(subject, memory.value) for memory in doomed]
        bury(erasure, Tombstone.Kind.FACT, facts)
        turns = subject.turns.filter(Q(session__in=erasure.session_ids) | Q(id__in=quoted))
        bury(erasure, Tombstone.Kind.TURN, turns.values_list("fingerprint", flat=True))
        drop_queued(edit, subject.turns.filter(session__in=erasure.session_ids))


def retire(edit: Edit, erasure: Erasure) -> None:
    subject = edit.subject
    if subject.erased_at:
        return
    subject.erased_at, subject.due_at = erasure.cutoff, None
    edit.touch()
    session_state.clear(edit)
    bury(erasure, Tombstone.Kind.SUBJECT, [subject.lookup])
    fingerprints = subject.turns.values_list("fingerprint", flat=True)
    bury(erasure, Tombstone.Kind.TURN, fingerprints)


def bury(erasure: Erasure, kind: Tombstone.Kind, digests: Iterable[bytes | memoryview]) -> None:
    wanted = set(map(bytes, digests))
    covered = {each for each, at in tombstones.cutoffs(wanted).items() if at >= erasure.cutoff}
    tombstones.bury(Subject(project_id=erasure.project_id), kind, wanted - covered, erasure.cutoff)


def drop_queued(edit: Edit, turns: QuerySet[Turn]) -> None:
    unfinished = edit.subject.intakes.filter(turns__in=turns).exclude(status=Intake.Status.DONE)
    outcomes = [queue.dropped(Reason.ERASED)]
    if unfinished.update(status=Intake.Status.DONE, outcomes=outcomes, finished_at=timezone.now()):
        queue.reschedule(edit)
