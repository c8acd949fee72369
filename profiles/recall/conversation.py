"""Encode what was asked, with the turns before it: the caller's, or else the session's."""

from collections.abc import Sequence

from profiles.intake.sessions import session_lookup
from profiles.models import Subject, Turn
from profiles.prepared import Prepared, instance, slot
from profiles.recall.queries import Heard, hear
from profiles.recall.ranker import EARLIER_TURNS
from profiles.sealing import Keyring

MOST_TEXTS = 32
LAST_TURNS = Prepared(
    lambda: (
        Turn.objects.filter(
            subject=slot("subject"), session__lookup=slot("session"), role=Turn.Role.USER
        )
        .exclude(sealed=b"")
        .order_by("-position")[:EARLIER_TURNS]
    )
)


def hear_once(turns: Sequence[str], known: dict[str, Heard]) -> list[Heard]:
    """`known` holds this subject's recent turns, and is brought up to date."""
    found = {turn: known.get(turn) or hear(turn) for turn in dict.fromkeys(turns)}
    if len(known) >= MOST_TEXTS:
        known.clear()
    known.update(found)
    return [found[turn] for turn in turns]


def session_turns(subject: Subject, session_id: str) -> list[str]:
    """The user's last turns in a session, oldest first."""
    rows = LAST_TURNS.rows(subject=subject.id, session=session_lookup(subject, session_id))
    turns = Keyring().open_all(instance(Turn, row) for row in rows)
    return [turn.text for turn in sorted(turns, key=lambda turn: turn.position)]
