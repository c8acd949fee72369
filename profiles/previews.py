"""What waiting turns will come to, worked out ahead of their batch and kept as session state."""

from functools import partial
from uuid import UUID

from django.utils import timezone

from profiles import forgetting, session_state, tombstones
from profiles.ciphers import keyed_hash
from profiles.drafts import Draft
from profiles.extraction.local import local_extractor
from profiles.gate.terms import Standing
from profiles.intake.crashes import SUSPECT_FROM
from profiles.intake.reading import origin_of, read_turns
from profiles.models import Intake, Project, Session, Subject, Turn
from profiles.neighbours import neighbours
from profiles.prepared import Prepared, instance, instances, slot
from profiles.sealing import Keyring
from profiles.session_state import Entry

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
        turn.id: f"preview:{turn.id}:{turn.sealed[-8:].hex()}:{basis[:8].hex()}" for turn in turns
    }


def preview(
    ring: Keyring,
    subject: Subject,
    project: Project,
    turns: list[Turn],
    slots: dict[str, list[Entry]],
) -> list[Entry] | None:
    """Run the local extractor and the gate on each turn, once. None if one asks to forget."""
    policy, slot_of = project.policy, preview_slots(subject, project, turns)
    session_state.drop(
        subject.id, [s for s in slots if s.startswith("preview:") and s not in slot_of.values()]
    )
    known = [entry for turn in turns for entry in slots.get(slot_of[turn.id], [])]
    unread = ring.open_all(turn for turn in turns if slot_of[turn.id] not in slots)
    if not unread:
        return known
    extractor = local_extractor()
    standing = Standing.of(ring.open(subject), policy, timezone.now())
    stored = partial(neighbours, ring, policy=policy)
    draft = Draft(standing, subject.id, stored, known, partial(tombstones.erased_since, subject))
    for turn, candidates in read_turns(ring, subject, unread, extractor, policy):
        if any(map(forgetting.is_request, candidates)):
            return None
        before = len(draft.entries)
        draft.consider(candidates, origin_of(turn, extractor))
        ttl = policy.limits.session_ttl
        new = draft.entries[before:]
        session_state.put(ring, subject.id, slot_of[turn.id], new, day=turn.received_at, ttl=ttl)
    if (latest := reread(subject)) is None or latest.version != subject.version:
        # An erasure that came meanwhile may have cleared Redis already.
        session_state.drop(subject.id, [slot_of[turn.id] for turn in unread])
    return draft.entries
