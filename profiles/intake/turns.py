"""Make a subject's next turn, of a message or of an event."""

from datetime import datetime, timedelta
from typing import Any

from profiles.edits import Edit
from profiles.intake.sessions import GIFT_SCENE, mark_for_others
from profiles.models import Intake, Session, Turn


def next_turn(
    edit: Edit,
    intake: Intake,
    session: Session,
    *,
    role: str,
    fingerprint: bytes,
    at: datetime,
    content: dict[str, Any],
) -> Turn:
    """Sealed and counted, for the caller to save."""
    if intake.scene == GIFT_SCENE:
        mark_for_others(session)
    edit.subject.turn_count += 1
    turn = Turn(
        subject=edit.subject,
        intake=intake,
        session=session,
        position=edit.subject.turn_count,
        role=role,
        fingerprint=fingerprint,
        at=at,
        received_at=edit.now,
    )
    offset = (at.utcoffset() or timedelta(0)).total_seconds()
    return edit.ring.seal(turn, content | {"utc_offset": offset})
