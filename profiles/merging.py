"""Fold a guest's profile into an account's."""

from collections import defaultdict
from typing import cast
from uuid import UUID

from django.db import transaction
from django.utils.translation import gettext as _

from profiles import session_state, vectors
from profiles.candidates import Candidate, Flag
from profiles.edits import Actor, Edit, editing, editing_user
from profiles.errors import Refusal
from profiles.gate.terms import Decision, Origin, Verdict
from profiles.intake.processing import process_queue
from profiles.judging import Embeddings
from profiles.models import Evidence, Memory, Project, Subject
from profiles.reasons import Reason
from profiles.vocabulary import Hold, Language, Polarity, Source, Status
from profiles.writes import Writer

CARRIED = ("scene", "visible_to", "metadata", "dated", "valid_until", "lifetime", "rule_id")


def merge_users(
    project: Project, guest_id: str, account_id: str, *, actor: Actor
) -> list[Decision]:
    """The guest's memories meet the account's gate, with their evidence. Consent is not carried.

    The guest id is left empty, and stays linked so that erasing either id erases both.
    """
    if guest_id == account_id:
        raise Refusal(_("A user cannot be merged into themselves."), field="into")
    guest = Subject.objects.named(project, guest_id).first()
    if guest is None:
        return []
    process_queue(guest.id)
    with transaction.atomic():
        with editing_user(project, account_id, actor) as created:
            account = created.subject
        if account.merged_into_id or guest.merged_into_id not in (None, account.id):
            raise Refusal(_("One of these users was merged into another account."), field="into")
        with editing(guest.id, actor) as source:
            with editing(account.id, actor) as target:
                moved, decisions = move(source, target)
            Subject.objects.filter(merged_into=guest).update(merged_into=account)
            source.subject.merged_into = account
            source.discard(moved, Reason.MERGED_GUEST)
            session_state.clear(source)
        return decisions


def move(source: Edit, target: Edit) -> tuple[list[Memory], list[Decision]]:
    blocked = list(dict.fromkeys(target.opened_subject.blocked + source.opened_subject.blocked))
    target.ring.seal(target.subject, target.subject.content | {"blocked": blocked})
    memories = source.subject.memories.live().order_by("said_at", "created_at")
    opened = source.ring.open_all(memories)
    quotes: dict[UUID, list[Evidence]] = defaultdict(list)
    evidence = Evidence.objects.filter(memory__in=opened).select_related("session")
    for each in source.ring.open_all(evidence):
        quotes[each.memory_id].append(each)
    embeddings = stored_embeddings(source, opened)
    moved, decisions = [], []
    for memory in opened:
        decided = [carry(target, memory, each, embeddings) for each in quotes[memory.id]]
        decisions += decided[-1:]
        # What the account's gate will not take stays with the guest, so that nothing is lost.
        if decided and decided[-1].verdict != Verdict.DROPPED:
            moved.append(memory)
    return moved, decisions


def stored_embeddings(source: Edit, opened: list[Memory]) -> Embeddings:
    found = vectors.from_sealed(source.ring, source.subject.id, [memory.id for memory in opened])
    return {memory.text: found[memory.id] for memory in opened if memory.id in found}


def carry(target: Edit, memory: Memory, evidence: Evidence, embeddings: Embeddings) -> Decision:
    """Say it again to the account, as it was said to the guest."""
    state = memory.state()
    given = {key: state[key] for key in CARRIED if key in state}
    admitted = memory.status != Status.PENDING
    given["cleared"] = [Hold.DOUBT, Hold.POOL] if admitted else memory.cleared
    origin = Origin(
        said_at=evidence.said_at,
        session=evidence.session,
        turn_id=evidence.turn_id,
        speaker=evidence.speaker,
        extractor=evidence.extractor,
        given=given,
    )
    confidence = memory.confidence if admitted else memory.adjustments[0][1]
    candidate = Candidate(
        field=memory.field,
        value=memory.value,
        text=memory.text,
        quote=evidence.quote,
        language=cast("Language", memory.language),
        confidence=confidence,
        polarity=Polarity(memory.polarity),
        source=Source(evidence.source),
        sensitivity=memory.sensitivity or None,
        flags=frozenset([Flag.PRIVILEGE] * (memory.hold == Hold.PRIVILEGE)),
        span=(0, len(evidence.quote)) if evidence.extractor else None,
    )
    return Writer(target, origin, embeddings).consider([candidate])[-1][1]
