"""Draw random samples of what was decided, for blind review."""

import random
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from profiles.gate.terms import Verdict
from profiles.models import Change, Intake, Memory, Project, Turn
from profiles.reasons import Reason
from profiles.sealing import Keyring
from profiles.vocabulary import Status, language_of
from review.models import Action, Audited, Kind, Sample
from review.queue.waiting import CLAIM_COLUMNS

DAY = timedelta(days=1)
# Other drops follow from a rule or from the user's wish, and leave nothing to judge.
JUDGEMENTS = (Reason.TOO_UNSURE, Reason.OTHER_PERSON, Reason.NOT_REAL, Reason.PAST)
# Drops are drawn from this many times as many intakes, so that each has about the same chance.
INTAKES_PER_DROP = 20


def draw_daily(project: Project) -> None:
    since = timezone.now() - DAY
    if not project.samples.filter(created_at__gt=since).exists():
        draw(project, since, project.policy.review.audits_per_day)


def draw(project: Project, since: datetime, size: int) -> int:
    """Up to `size` of each sort, from what has not been drawn before. Returns how many in all."""
    if not size:
        return 0
    samples = [
        *accepts(project, since, size),
        *drops(project, since, size),
        *decisions(project, since, size),
    ]
    # The queue goes by time, and the order of drawing would tell which sort a card is.
    random.shuffle(samples)
    now = timezone.now()
    for place, sample in enumerate(samples):
        sample.project, sample.created_at = project, now + timedelta(microseconds=place)
    return len(Sample.objects.bulk_create(samples, ignore_conflicts=True))


def showable() -> QuerySet[Memory]:
    """Measuring is no reason to show anyone a sensitive memory."""
    return Memory.objects.visible().filter(sensitivity="")


def accepts(project: Project, since: datetime, size: int) -> Iterator[Sample]:
    extracted = showable().exclude(extractor="")
    admissions = Change.objects.filter(
        Exists(extracted.filter(id=OuterRef("memory_id"))),
        ~Exists(Sample.objects.filter(change_id=OuterRef("id"))),
        project_id=project.id,
        at__gt=since,
        actor_kind=Change.ActorKind.PIPELINE,
        old_status__in=["", Status.PENDING],
        new_status=Status.ACTIVE,
    )
    changes = list(admissions.order_by("?")[:size])
    memories = extracted.in_bulk([change.memory_id for change in changes])
    for change in changes:
        if memory := memories.get(change.memory_id):
            yield Sample(
                audited=Audited.ACCEPT,
                admitted=True,
                subject_id=change.subject_id,
                memory=memory,
                change_id=change.id,
                extractor=memory.extractor,
                language=memory.language,
                **{c: getattr(change, c) for c in ("field", "source", "rule_id", "confidence")},
            )


def decisions(project: Project, since: datetime, size: int) -> Iterator[Sample]:
    changes = Change.objects.filter(edit_id=OuterRef("edit_id"), memory_id=OuterRef("memory_id"))
    rulings = project.rulings.verdicts().filter(
        Exists(showable().filter(id=OuterRef("memory_id"))),
        at__gt=since,
        kind=Kind.CANDIDATE,
        action__in=[Action.APPROVE, Action.REJECT],
        sample=None,
    )
    for ruling in rulings.annotate(change=Subquery(changes.values("id")[:1])).order_by("?")[:size]:
        assert ruling.subject_id is not None
        yield Sample(
            audited=Audited.DECISION,
            admitted=ruling.action == Action.APPROVE,
            subject_id=ruling.subject_id,
            memory_id=ruling.memory_id,
            change_id=ruling.change,
            ruling=ruling,
            **{column: getattr(ruling, column) for column in CLAIM_COLUMNS},
        )


def drops(project: Project, since: datetime, size: int) -> Iterator[Sample]:
    has_drop = Q()
    for reason in JUDGEMENTS:
        has_drop |= Q(outcomes__contains=[{"decision": Verdict.DROPPED, "reasons": [reason]}])
    intakes = Intake.objects.filter(
        has_drop, project=project, received_at__gt=since, subject__erased_at=None
    )
    drawn = project.samples.filter(created_at__gt=since, turn__isnull=False)
    seen = {(str(turn_id), *(span or ())) for turn_id, span in drawn.values_list("turn", "span")}
    found = [
        outcome | {"extractor": intake.extractor}
        for intake in intakes.order_by("?")[: size * INTAKES_PER_DROP]
        for outcome in intake.outcomes
        if is_judgement(outcome, project) and (outcome["turn_id"], *outcome["span"]) not in seen
    ]
    chosen = random.sample(found, min(size, len(found)))
    stored = Turn.objects.filter(id__in=[each["turn_id"] for each in chosen], role=Turn.Role.USER)
    turns = {turn.id: turn for turn in Keyring().open_all(stored)}
    for outcome in chosen:
        if turn := turns.get(UUID(outcome["turn_id"])):
            yield Sample(
                audited=Audited.DROP,
                admitted=False,
                subject_id=turn.subject_id,
                turn=turn,
                rule_id=outcome["rule_id"] or "",
                language=language_of(turn.text),
                **{c: outcome[c] for c in ("span", "field", "source", "extractor", "confidence")},
            )


def is_judgement(outcome: dict[str, Any], project: Project) -> bool:
    return bool(
        outcome["decision"] == Verdict.DROPPED
        and outcome["reasons"][0] in JUDGEMENTS
        and outcome.get("span")
        and outcome["field"] in project.policy.fields
        and not project.policy.spec(outcome["field"]).sensitivity
    )
