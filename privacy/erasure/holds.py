"""Legal holds: an erasure of a held subject stops use, and waits to destroy anything."""

from django.db.models import QuerySet

from privacy.erasure import scopes, workflow
from privacy.models import Erasure, LegalHold
from profiles.edits import Actor, Edit
from profiles.errors import Gone
from profiles.models import Subject


def standing_on(subject: Subject) -> QuerySet[LegalHold]:
    return LegalHold.objects.filter(subject__in=subject.with_merged())


def place(subject: Subject, reason: str, *, actor: Actor) -> None:
    """Under the lock that deleting takes, so it either comes in time or says that it did not."""
    with scopes.editing_all([subject.id], actor) as edits:
        if not (own := [edit for edit in edits if edit.subject.id == subject.id]):
            raise Gone
        place_on(own[0], reason, placed_by=actor.id)


def place_on(edit: Edit, reason: str, *, placed_by: str) -> None:
    if not standing_on(edit.subject).exists():
        hold = LegalHold(subject=edit.subject, placed_by=placed_by, placed_at=edit.now)
        edit.ring.seal(hold, {"reason": reason}).save(force_insert=True)


def release(subject: Subject) -> None:
    standing_on(subject).delete()
    workflow.resume_released()


def drop_restored(erasure: Erasure) -> None:
    """The hold that a replay placed for this request, which the ledger shows was released."""
    LegalHold.objects.filter(placed_by=str(erasure.id)).delete()
