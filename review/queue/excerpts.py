"""A quote among its neighbouring turns, as far as the reviewer may read them."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Q

from profiles.gate.terms import Verdict
from profiles.models import Evidence, Intake, Turn
from profiles.policy.schema import Policy
from profiles.reasons import Reason
from profiles.retention import NEIGHBOURS
from profiles.sealing import Keyring

# Characters shown on each side of a quote, and of each neighbouring turn.
REACH = 300


@dataclass(frozen=True)
class Line:
    role: str
    before: str = ""
    quote: str = ""
    after: str = ""


@dataclass(frozen=True)
class Window:
    """Opened turns of one session, in order."""

    turns: Sequence[Turn] = ()
    # Something sensitive was said in them, which any other turn may echo.
    sensitive: bool = False
    # The user has asked for something said in them to be forgotten.
    forgotten: bool = False

    def lines(self, centre: Turn, quote: str) -> list[Line]:
        return [
            highlighted(turn, quote) if turn.id == centre.id else Line(turn.role, head(turn.text))
            for turn in self.turns
        ]


def window_around(centre: Turn, ring: Keyring, policy: Policy) -> Window:
    # A turn that is still queued has not been read for anything sensitive.
    nearby = Turn.objects.select_related("intake").filter(
        subject=centre.subject_id,
        session=centre.session_id,
        position__range=(centre.position - NEIGHBOURS, centre.position + NEIGHBOURS),
        intake__status=Intake.Status.DONE,
    )
    turns = ring.open_all(nearby.exclude(role=Turn.Role.EVENT).order_by("position"))
    outcomes = [
        outcome
        for turn in turns
        for outcome in turn.intake.outcomes
        if outcome.get("turn_id") == str(turn.id)
    ]
    guarded = Q(memory__hidden_at__isnull=False) | ~Q(memory__sensitivity="")
    backed = Evidence.objects.filter(guarded, turn_id__in=[turn.id for turn in turns])
    hidden_at = list(backed.values_list("memory__hidden_at", flat=True))
    said_sensitive = any(
        Reason.NEEDS_CONSENT in each["reasons"] or policy.spec(each.get("field", "")).sensitivity
        for each in outcomes
    )
    return Window(
        [turn for turn in turns if turn.text],
        sensitive=bool(hidden_at) or said_sensitive,
        forgotten=any(hidden_at) or any(each["decision"] == Verdict.HIDDEN for each in outcomes),
    )


def highlighted(turn: Turn, quote: str) -> Line:
    before, found, after = turn.text.partition(quote)
    if not found:
        return Line(turn.role, head(turn.text))
    return Line(turn.role, "…" * (len(before) > REACH) + before[-REACH:], quote, head(after))


def head(text: str) -> str:
    return text[:REACH] + "…" * (len(text) > REACH)
