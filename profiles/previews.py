"""What waiting turns will come to, worked out ahead of their batch and kept as session state."""

from collections.abc import Iterable
from functools import partial
from uuid import UUID

from django.utils import timezone

from profiles import forgetting, session_state, tombstones
from profiles.ciphers import keyed_hash
from profiles.claim_ids import turn_id_range
from profiles.drafts import Draft
from profiles.extraction.local import local_extractor
from profiles.gate.terms import Standing
from profiles.intake.crashes import SUSPECT_FROM
from profiles.intake.processing import process_queue
from profiles.intake.reading import origin_of, read_turns
from profiles.models import Intake, Project, Recall, Session, Subject, Turn
from profiles.neighbours import neighbours
from profiles.policy.schema import Policy
from profiles.prepared import Prepared, instance, instances, slot
from profiles.sealing import Keyring
from profiles.session_state import PREVIEW, Entry

# The newest unprocessed turns that one recall will read.
PREVIEW_TURNS = 20
QUEUED_TURNS = Prepared(
    lambda: (
        Turn.objects.filter(
            intake__subject=slot("subject"),
            intake__status=Intake.Status.QUEUED,
            intake__imported=False,
            intake__starts__lt=SUSPECT_FROM,
            role=Turn.Role.USER,
        )
        .select_related("intake", "session")
        .order_by("-position")[:PREVIEW_TURNS]
    )
)
SUBJECT_IN_PROJECT = Prepared(
    lambda: Subject.objects.in_use().filter(id=slot("id")).select_related("project")
)
RECALLED_SINCE = Prepared(
    lambda: Recall.objects.filter(subject=slot("subject"), at__gt=slot("since")).values("id")[:1]
)
WAITING_IN_RANGE = Prepared(
    lambda: Turn.objects.filter(
        id__gte=slot("first"),
        id__lte=slot("last"),
        intake__project=slot("project"),
        intake__status=Intake.Status.QUEUED,
    ).values_list("subject")
)


def reread(subject: Subject) -> Subject | None:
    return next((instance(Subject, row) for row in SUBJECT_IN_PROJECT.rows(id=subject.id)), None)


def queued_turns(subject: Subject) -> list[Turn]:
    turns = []
    for row in reversed(QUEUED_TURNS.rows(subject=subject.id)):
        turn, turn.intake, turn.session = instances(row, Turn, Intake, Session)
        turns.append(turn)
    return turns


def preview_slots(subject: Subject, project: Project, turns: list[Turn]) -> dict[UUID, str]:
    """Named by all that a preview rests on, so that none is used after any of it has changed."""
    basis = keyed_hash(subject.version, subject.consents, subject.sealed, project.policy_version)
    # An erasure redacts a turn by sealing it anew.
    return {
        turn.id: f"{PREVIEW}{turn.id}:{turn.sealed[-8:].hex()}:{basis[:8].hex()}" for turn in turns
    }


def preview(
    ring: Keyring,
    subject: Subject,
    project: Project,
    turns: list[Turn],
    slots: dict[str, list[Entry]],
    *,
    in_recall: bool = False,
) -> list[Entry] | None:
    """Run the local extractor and the gate on each turn, once. None if one asks to forget."""
    policy, slot_of = project.policy, preview_slots(subject, project, turns)
    session_state.drop(
        subject.id, [s for s in slots if s.startswith(PREVIEW) and s not in slot_of.values()]
    )
    known = [entry for turn in turns for entry in slots.get(slot_of[turn.id], [])]
    unread = ring.open_all(turn for turn in turns if slot_of[turn.id] not in slots)
    if not unread:
        return known
    try:
        return read_into_slots(ring, subject, policy, unread, known, slot_of, in_recall)
    finally:
        if (latest := reread(subject)) is None or latest.version != subject.version:
            # An erasure that came meanwhile may have cleared Redis already.
            session_state.drop(subject.id, [slot_of[turn.id] for turn in unread])


def read_into_slots(
    ring: Keyring,
    subject: Subject,
    policy: Policy,
    turns: list[Turn],
    known: list[Entry],
    slot_of: dict[UUID, str],
    in_recall: bool,
) -> list[Entry] | None:
    extractor, ttl = local_extractor(), policy.limits.session_ttl
    standing = Standing.of(ring.open(subject), policy, timezone.now())
    stored = partial(neighbours, ring, policy=policy)
    draft = Draft(standing, subject.id, stored, known, partial(tombstones.erased_since, subject))
    for turn, candidates in read_turns(ring, subject, turns, extractor, policy):
        if any(map(forgetting.is_request, candidates)):
            return None
        before, origin = len(draft.entries), origin_of(turn, extractor)
        # Matching is most of the cost, and a guess matters only to the turns that follow it.
        if in_recall and turn is turns[-1] and draft.only_guesses(candidates, origin):
            break
        draft.consider(candidates, origin)
        new = draft.entries[before:]
        session_state.put(ring, subject.id, slot_of[turn.id], new, day=turn.received_at, ttl=ttl)
    return draft.entries


def read_ahead(subject_id: UUID) -> None:
    """Only for a user in mid-conversation, whose next recall would do the same work."""
    rows = SUBJECT_IN_PROJECT.rows(id=subject_id)
    if not rows:
        return
    (subject, project), now = instances(rows[0], Subject, Project), timezone.now()
    since, is_waiting = now - project.policy.limits.session_gap, (subject.due_at or now) > now
    # An erasure may be under way, and should find no new copy of what it is removing.
    if subject.use_paused or (subject.forgot_at and subject.forgot_at > since):
        return
    if is_waiting and RECALLED_SINCE.rows(subject=subject.id, since=since):
        ring, turns = Keyring(), queued_turns(subject)
        preview(ring, subject, project, turns, session_state.load(ring, subject.id))


def write_previewed(project_id: UUID, memory_ids: Iterable[UUID]) -> None:
    """Call it before looking memories up by id: recall gives out ids that have no row yet."""
    for first, last in map(turn_id_range, memory_ids):
        for (subject_id,) in WAITING_IN_RANGE.rows(project=project_id, first=first, last=last):
            process_queue(subject_id, local_extractor())
