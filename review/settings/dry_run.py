"""How recent intakes would fare under a draft policy, as counts: nobody's words are shown."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from django.utils import timezone

from profiles.gate.terms import Verdict
from profiles.models import Intake, Project, Turn
from profiles.policy.schema import Policy
from profiles.reasons import Reason
from profiles.rehearsal import Step, replay

# It runs within the request, so it reads a bounded amount.
MAX_INTAKES = 100
MAX_TURNS = 300


class Fate(NamedTuple):
    field: str
    verdict: Verdict


class Move(NamedTuple):
    """None on a side where there was no such candidate."""

    before: Fate | None
    after: Fate | None
    reasons: tuple[Reason, ...]


@dataclass(frozen=True)
class DryRun:
    intakes: int
    # Each verdict, with its count under the policy in force and under the draft.
    totals: list[tuple[Verdict, int, int]]
    moves: list[tuple[Move, int]]


def dry_run(project: Project, draft: Policy) -> DryRun:
    intakes = recent_intakes(project)
    before, after = replay(intakes, [project.policy, draft])
    now, then = (Counter(step.verdict for step in steps) for steps in (before, after))
    totals = [(each, now[each], then[each]) for each in Verdict if now[each] or then[each]]
    return DryRun(len(intakes), totals, moves(before, after).most_common())


def recent_intakes(project: Project) -> list[Intake]:
    kept_since = timezone.now() - project.policy.limits.raw_turn_ttl
    recent = project.intakes.filter(received_at__gt=kept_since, subject__erased_at=None)
    latest = recent.exclude(subject=None).order_by("-received_at")[:MAX_INTAKES]
    turns = Counter(Turn.objects.filter(intake__in=latest).values_list("intake", flat=True))
    chosen, room = [], MAX_TURNS
    for intake in latest:
        if 0 < turns[intake.id] <= room:
            chosen.append(intake)
            room -= turns[intake.id]
    return chosen


def moves(before: list[Step], after: list[Step]) -> Counter[Move]:
    """Candidates are paired by their words, since a draft may send them to other fields."""
    sides: dict[tuple[str, str], tuple[list[Step], list[Step]]] = defaultdict(lambda: ([], []))
    for side, steps in enumerate((before, after)):
        for step in steps:
            sides[step.candidate.quote, step.candidate.value][side].append(step)
    return Counter(
        Move(fate(old), fate(new), new.reasons if new else ())
        for olds, news in sides.values()
        for old, new in zip_longest(olds, news)
        if fate(old) != fate(new)
    )


def fate(step: Step | None) -> Fate | None:
    return Fate(step.candidate.field, step.verdict) if step else None
