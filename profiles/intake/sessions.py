"""Place a moment in a session: the caller's own, or one marked off by gaps in time."""

from datetime import datetime, timedelta

from profiles.ciphers import keyed_hash
from profiles.edits import Edit
from profiles.models import Session, Subject
from profiles.prepared import Prepared, instance, slot

GIFT_SCENE = "gift"
NAMED = Prepared(lambda: Session.objects.filter(subject=slot("subject"), lookup=slot("lookup")))
NEAR = Prepared(
    lambda: Session.objects.filter(
        subject=slot("subject"),
        lookup=None,
        started_at__lte=slot("end"),
        last_at__gte=slot("start"),
    ).order_by("-last_at")[:1]
)


def session_lookup(subject: Subject, session_id: str) -> bytes:
    return keyed_hash("session", subject.id, session_id)


def find_session(
    subject: Subject, session_id: str | None, at: datetime, gap: timedelta
) -> Session | None:
    if session_id:
        rows = NAMED.rows(subject=subject.id, lookup=session_lookup(subject, session_id))
    else:
        rows = NEAR.rows(subject=subject.id, start=at - gap, end=at + gap)
    return instance(Session, rows[0]) if rows else None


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
