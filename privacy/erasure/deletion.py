"""Delete what an erasure covers, in one transaction, so that it is all done or not at all."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet

from privacy import catalogue
from privacy.columns import Entry, Partial
from privacy.erasure import hooks, scopes
from privacy.erasure.redaction import Redactor
from privacy.erasure.survivors import Survivors
from privacy.models import Erasure, LegalHold
from profiles.edits import Edit
from profiles.extraction.local import local_extractor
from profiles.intake.reading import read_turns
from profiles.models import ChangePayload, Evidence, Intake, Memory, Session, Tombstone, Turn
from profiles.reasons import Reason
from profiles.sealing import Keyring

# How far after a turn the assistant's reply to it is looked for.
REPLY_REACH = 8


class OnHold(Exception):
    """A legal hold stands on one of the subjects."""


def delete(erasure: Erasure) -> None:
    hooks.flush_buffers()
    with scopes.editing_all(erasure.subject_ids, erasure.actor) as edits:
        # With a receipt, this is a replay of what was lawfully done before a restore.
        held = LegalHold.objects.filter(subject__in=erasure.subject_ids).exists()
        if held and not erasure.receipt:
            raise OnHold
        scopes.stop_use(erasure, edits)
        hooks.erase_elsewhere(erasure)
        before = row_counts(erasure)
        if erasure.is_whole:
            delete_subjects(erasure, edits)
        elif edits:
            delete_part(erasure, edits)
        for table, left in row_counts(erasure).items():
            erasure.count(table, max(before[table] - left, 0))
        erasure.save()


def row_counts(erasure: Erasure) -> dict[str, int]:
    return {e.table: e.rows_of(erasure.subject_ids).count() for e in catalogue.erasable()}


def delete_subjects(erasure: Erasure, edits: list[Edit]) -> None:
    # Finished here and taken off the list, because afterwards there is no subject to save.
    while edits:
        edit = edits.pop()
        edit.discard(edit.subject.memories.defer("sealed"), Reason.ERASURE, destroy=False)
        edit.finish()
    # Those that reach their subject through another row go first, while they still can.
    for entry in sorted(catalogue.erasable(), key=lambda e: ("__" not in e.owner, e.owner == "id")):
        entry.rows_of(erasure.subject_ids).delete()


def delete_part(erasure: Erasure, edits: Sequence[Edit]) -> None:
    survivors = Survivors(erasure, edits, redactor_for(edits[0].ring, erasure))
    for edit in edits:
        drop_turns(edit, erasure)
        doomed = edit.subject.memories.filter(id__in=erasure.memory_ids)
        edit.discard(doomed, Reason.ERASURE, destroy=False)
    for entry in catalogue.erasable():
        survivors.delete(rows_in_part(entry, erasure, erasure.memory_ids))
    Session.objects.filter(id__in=erasure.session_ids).delete()
    survivors.redact_and_reseal()


def rows_in_part(entry: Entry, erasure: Erasure, memory_ids: Sequence[UUID]) -> QuerySet[Any]:
    """The rows that belong to these memories or the erasure's sessions, or are made of them."""
    rows, inside = entry.rows_of(erasure.subject_ids), Q(pk__in=[])
    if entry.partial == Partial.DELETE:
        return rows
    if entry.has_column("memory_id"):
        inside |= Q(memory_id__in=memory_ids)
    if entry.has_column("session_id") and entry.model is not Memory:
        inside |= Q(session_id__in=erasure.session_ids)
    if entry.has_column("session_lookup"):
        sessions = Session.objects.filter(id__in=erasure.session_ids)
        inside |= Q(session_lookup__in=sessions.values("lookup"))
    return rows.filter(inside)


def redactor_for(ring: Keyring, erasure: Erasure) -> Redactor:
    """Knows the erased memories in every wording that they have had."""
    states: list[dict[str, Any]] = [
        memory.content for memory in ring.open_all(Memory.objects.filter(id__in=erasure.memory_ids))
    ]
    for payload in ring.open_all(ChangePayload.objects.filter(memory__in=erasure.memory_ids)):
        states += filter(None, payload.content.values())
    evidence = ring.open_all(Evidence.objects.filter(memory__in=erasure.memory_ids))
    facts = {str(state[key]) for state in states for key in ("value", "text") if key in state}
    return Redactor(facts, {each.quote for each in evidence})


def drop_turns(edit: Edit, erasure: Erasure) -> None:
    """The turns that said it go whole, with the assistant's replies, which may paraphrase them."""
    turns = edit.subject.turns.all()
    sources = list(turns.filter(id__in=erasure.turn_ids))
    if erasure.target:
        sources += unread_in_scope(edit, erasure)
        # A field or category has no fixed words to look for, so no earlier text is kept.
        read = turns.filter(intake__status=Intake.Status.DONE, at__lte=erasure.cutoff)
        erasure.count("emptied_turns", read.exclude(sealed=b"").update(sealed=b""))
    ids = [each.id for turn in sources for each in (turn, *replies(turns, turn))]
    doomed = turns.filter(Q(id__in=ids) | Q(session__in=erasure.session_ids))
    fingerprints = doomed.values_list("fingerprint", flat=True)
    scopes.bury(erasure, Tombstone.Kind.TURN, fingerprints)
    doomed.delete()


def replies(turns: QuerySet[Turn], turn: Turn) -> list[Turn]:
    later = turns.filter(session=turn.session_id, position__gt=turn.position).order_by("position")
    found: list[Turn] = []
    for each in later[:REPLY_REACH]:
        if each.role == Turn.Role.ASSISTANT:
            found.append(each)
        elif found:
            break
    return found


def unread_in_scope(edit: Edit, erasure: Erasure) -> list[Turn]:
    """Turns of intakes that failed, which would be read again on a retry."""
    unread = edit.subject.turns.filter(at__lte=erasure.cutoff)
    unread = unread.exclude(intake__status=Intake.Status.DONE).order_by("position")
    if not (opened := edit.ring.open_all(unread)):
        return []
    read = read_turns(edit.ring, edit.subject, opened, local_extractor(), edit.policy)
    return [
        turn
        for turn, candidates in read
        if any(
            erasure.target in (edit.policy.field_named(each.field), each.sensitivity)
            for each in candidates
        )
    ]
