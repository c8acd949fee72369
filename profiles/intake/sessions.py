"""Place a moment in a session: the caller's own, or one marked off by gaps in time."""

from datetime import datetime, timedelta

from profiles.ciphers import keyed_hash
from profiles.edits import Edit
from profiles.models import Session, Subject

GIFT_SCENE = "gift"


def session_lookup(subject: Subject, session_id: str) -> bytes:
    return keyed_hash("session", subject.id, session_id)


def find_session(
    subject: Subject, session_id: str | None, at: datetime, gap: timedelta
) -> Session | None:
    sessions = Session.objects.filter(subject_id=subject.id)
    if session_id:
        return sessions.filter(lookup=session_lookup(subject, session_id)).first()
    near = sessions.filter(lookup=None, started_at__lte=at + gap, last_at__gte=at - gap)
    return near.order_by("-last_at").first()


def session_at(edit: Edit, session_id: str | None, at: datetime) -> Session:
    session = find_session(edit.subject, session_id, at, edit.policy.limits.session_gap)
    if session is None:
        session = Session(subject=edit.subject, started_at=at, last_at=at)
        if session_id:
            session.lookup = session_lookup(edit.subject, session_id)
            edit.ring.seal(session, {"id": session_id})
        session.save(force_insert=True)
        return session
    if not session.started_at <= at <= session.last_at:
        session.started_at, session.last_at = min(session.started_at, at), max(session.last_at, at)
        session.save(update_fields=["started_at", "last_at"])
    return session


def mark_for_others(session: Session) -> None:
    if not session.for_others:
        session.for_others = True
        session.save(update_fields=["for_others"])
