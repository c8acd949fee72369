"""Six weeks of simulated traffic with known causes, so that each insight has something to find.

Sizes help, guessed brands harm, and memory as a whole brings orders. Pets do nothing, but their
owners are easier to please.
"""

from datetime import datetime, timedelta
from random import Random
from uuid import UUID, uuid4

from django.db import transaction
from django.utils import timezone

from memsteward.demo.crowd import BRAND, DAY, MEDIA, PETS, SIZE, TRAITS, Crowd, Person
from privacy.erasure.requests import Channel, request_erasure
from profiles.dispatch import send
from profiles.edits import USER
from profiles.intake.events import event_lookup
from profiles.models import Event, Feedback, Holdout, Intake, Memory, Project, Recall
from profiles.recall.holdout import EVERYTHING, is_withheld
from profiles.recall.items import count_tokens
from review.insights import rollups

SEED = 1
USERS, SWELLING_USERS, LEAVING_USERS = 440, 13, 11
DAYS = 42
VISITS_A_DAY = 0.26
# What each field adds to the chance that a reply is helpful.
EFFECTS = {SIZE: 0.2, BRAND: -0.2}
CHEER_OF_PET_OWNERS = 0.2
ORDER_CHANCE = {True: 0.24, False: 0.1}
Signal = Feedback.Signal


def simulate_traffic(project: Project) -> None:
    if project.holdouts.exists():
        return
    with transaction.atomic():
        crowd = Crowd(project, Random(SEED), timezone.now())
        holdouts = past_holdouts(project, crowd.now)
        people = [newcomer(crowd, holdouts, number) for number in range(USERS)]
        for person in people:
            for day in range(DAYS):
                at = crowd.now - DAY * (day + crowd.random.uniform(0.02, 0.9))
                if crowd.random.random() < VISITS_A_DAY and at > person.joined_at:
                    visit(crowd, person, holdouts, at)
        crowd.save()
        Holdout.objects.bulk_create(holdouts)
        # The worker may already have found the project empty.
        rollups.start_over(project)
        project.suggestions.all().delete()
    # These are real erasures, which the worker finishes, each with its receipt.
    for person in people[-LEAVING_USERS:]:
        request_erasure(project, person.subject, actor=USER, channel=Channel.PORTAL)
    send("review.tasks.refresh_insights")


def past_holdouts(project: Project, now: datetime) -> list[Holdout]:
    """All have ended, so nothing is withheld from anybody who tries the demo."""

    def ran(field: str, first: int, last: int, event_type: str = "") -> Holdout:
        holdout = Holdout(project=project, field=field, event_type=event_type)
        holdout.share, holdout.margin, holdout.started_by = 0.5, 0.12, "simulation"
        holdout.started_at, holdout.ends_at = now - first * DAY, now - last * DAY
        return holdout

    return [ran(EVERYTHING, DAYS, 28, "order"), *(ran(f, 28, 1) for f in (SIZE, PETS, BRAND))]


def newcomer(crowd: Crowd, holdouts: list[Holdout], number: int) -> Person:
    draw, swells = crowd.random, number < SWELLING_USERS
    joined_at = crowd.now - DAY * draw.uniform(DAYS if swells else 2, 75)
    arms = [draw.random() < holdout.share for holdout in holdouts]
    person = crowd.person(id_in(holdouts, arms), f"simulated-{number:03}", joined_at)
    # Nothing is newer than this, so the daily audit draws none of it into the queue.
    latest = crowd.now - DAY * 1.6
    for name, trait in TRAITS.items():
        if draw.random() < trait.coverage:
            soon = name in (SIZE, PETS) and draw.random() < 0.7
            learned_at = joined_at + (latest - joined_at) * (0 if soon else draw.random())
            crowd.learn(person, name, learned_at)
    for count in range(1, 65 * swells):
        crowd.learn(person, MEDIA, latest - DAY * 44 * draw.random() ** 0.8, count)
    if draw.random() < 0.25:
        crowd.drop(person, latest - DAY * draw.uniform(0, 12))
    return person


def id_in(holdouts: list[Holdout], arms: list[bool]) -> UUID:
    """A fresh id that falls in these arms, so that every installation tells the same story."""
    return next(i for i in iter(uuid4, None) if [h.holds_out(i) for h in holdouts] == arms)


def visit(crowd: Crowd, person: Person, holdouts: list[Holdout], at: datetime) -> None:
    draw, subject, policy = crowd.random, person.subject, crowd.project.policy
    running = [each for each in holdouts if each.started_at <= at < each.ends_at]
    withheld = frozenset(each.field for each in running if each.holds_out(subject.id))
    eligible = list({m.field: m for m in person.memories if m.updated_at <= at}.values())
    injected = [m for m in eligible if not is_withheld(m.field, withheld, policy)]
    chance = 0.5 + sum(EFFECTS.get(memory.field, 0) for memory in injected)
    chance += CHEER_OF_PET_OWNERS * any(memory.field == PETS for memory in person.memories)
    scene = "shopping" if draw.random() < 0.7 else "support"
    for turn in range(2):
        hits = draw.sample(injected, min(len(injected), 1))
        recall = Recall(
            id=uuid4(),
            project=crowd.project,
            subject=subject,
            scene=scene,
            agent="simulation",
            language=subject.language,
            first_turn=not turn,
            returned_ids=[memory.id for memory in hits],
            returned_fields=[memory.field for memory in hits],
            scores=[round(0.3 + 0.6 * draw.random() ** 1.5, 2) for _memory in hits],
            eligible_ids=[memory.id for memory in eligible],
            eligible_fields=sorted(memory.field for memory in eligible),
            injected_ids=[memory.id for memory in injected],
            injected_fields=sorted(memory.field for memory in injected),
            field_tokens={memory.field: count_tokens(memory.text) + 1 for memory in injected},
            withheld=sorted(withheld),
            injected_outdated=bool(injected)
            and draw.random() < 0.09 - (crowd.now - at) / DAY / 600,
            at=at + timedelta(minutes=turn),
        )
        crowd.add(recall)
        subject.last_seen_at = max(subject.last_seen_at, recall.at)
        for memory in hits:
            memory.use_count += 1
            memory.last_used_at = max(memory.last_used_at or at, at)
        if not react(crowd, recall, hits, chance):
            break
    if draw.random() < ORDER_CHANCE[EVERYTHING not in withheld]:
        order(crowd, person, at + timedelta(minutes=5))


def react(crowd: Crowd, recall: Recall, hits: list[Memory], chance: float) -> bool:
    """Returns whether the user asks again."""

    def signal(name: str, memory: Memory | None = None) -> None:
        row = Feedback(project=crowd.project, subject=recall.subject, recall=recall, signal=name)
        row.at = recall.at + timedelta(seconds=20)
        row.memory_id, row.field = (memory.id, memory.field) if memory else (None, "")
        crowd.add(row)

    draw = crowd.random
    is_helpful, afterwards = draw.random() < chance, draw.random()
    if draw.random() < 0.9:
        signal(Signal.HELPFUL if is_helpful else Signal.UNHELPFUL)
    for memory, score in zip(hits, recall.scores, strict=True):
        if draw.random() < 0.25:
            was_apt = draw.random() < min(2.2 * score - 0.4, 0.93)
            signal(Signal.HELPFUL if was_apt else Signal.UNHELPFUL, memory)
    if not is_helpful and afterwards < 0.3:
        signal(Signal.ASKED_AGAIN if afterwards < 0.22 else Signal.CORRECTED)
    return not is_helpful and afterwards < 0.22


def order(crowd: Crowd, person: Person, at: datetime) -> None:
    owner, event_id = {"project": crowd.project, "subject": person.subject}, f"simulated-{uuid4()}"
    intake = Intake(**owner, status=Intake.Status.DONE, received_at=at, finished_at=at)
    event = Event(**owner, intake=intake, type="order", at=at, received_at=at)
    event.lookup = event_lookup(crowd.project, event_id)
    crowd.add(intake)
    crowd.add(crowd.ring.seal(event, {"id": event_id}))
