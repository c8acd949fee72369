"""Accept business and behaviour events, and read candidates from them."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from typing import Any

from profiles import tombstones
from profiles.candidates import HABIT_FIELD, Candidate, Flag
from profiles.ciphers import keyed_hash
from profiles.edits import PIPELINE, Edit, editing_user
from profiles.gate.terms import Standing
from profiles.intake import queue
from profiles.intake.sessions import mark_for_others, session_at
from profiles.intake.turns import next_turn
from profiles.models import Event, Intake, Project, Subject, Turn
from profiles.policy.schema import Policy, Wording
from profiles.reasons import Reason
from profiles.sealing import Keyring
from profiles.statements import Statement, candidates_of, target_field
from profiles.text.secrets import mask_secrets
from profiles.text.topics import mentions_topic
from profiles.vocabulary import HAN, Language, Polarity, Source

WEEKEND = Wording(en="{} at weekends", zh="常在周末{}")
WEEKDAY = Wording(en="{} on weekdays", zh="常在工作日{}")
HABIT_CONFIDENCE = 0.6


@dataclass(frozen=True)
class Item:
    """One fact of an event, or one guess derived from it."""

    key: str
    value: str
    derived: bool
    confidence: float
    polarity: str = Polarity.POSITIVE


@dataclass(frozen=True, kw_only=True)
class Happening:
    id: str
    type: str
    items: list[Item] = field(default_factory=list)
    at: datetime | None = None
    sequence: int | None = None
    # What the user was doing, such as "plans trips"; by default the policy's word for the type.
    activity: str = ""
    for_someone_else: bool = False
    gift_session: bool = False


def accept_event(
    project: Project,
    user_id: str,
    event: Happening,
    *,
    session_id: str | None = None,
    scene: str = "",
    caller_waits: bool = False,
) -> Intake:
    """A second delivery of an event returns the first one's intake."""
    try:
        with editing_user(project, user_id, PIPELINE) as edit:
            lookup = event_lookup(project, event.id)
            if (
                earlier := edit.subject.events.filter(lookup=lookup)
                .select_related("intake")
                .first()
            ):
                return earlier.intake
            queue.require_room(edit)
            fingerprint = event_fingerprint(edit.subject, event.id)
            if is_about_the_erased(edit, event, fingerprint):
                raise queue.NothingNew
            intake = store(edit, event, fingerprint, session_id, scene)
            queue.enqueue(edit, at_once=True, caller_waits=caller_waits)
            return intake
    except queue.NothingNew:
        return queue.ignored(project, Reason.ERASED)


def event_lookup(project: Project, event_id: str) -> bytes:
    return keyed_hash("event-id", project.id, event_id)


def event_fingerprint(subject: Subject, event_id: str) -> bytes:
    return keyed_hash("event", bytes(subject.lookup), event_id)


def is_about_the_erased(edit: Edit, event: Happening, fingerprint: bytes) -> bool:
    """After an erasure, events count again only once the user has come back and chatted."""
    lookup = bytes(edit.subject.lookup)
    cutoffs = tombstones.cutoffs([lookup, fingerprint])
    if lookup not in cutoffs or fingerprint in cutoffs:
        return fingerprint in cutoffs
    came_back = edit.subject.turns.filter(role=Turn.Role.USER).exists()
    return not came_back or (event.at is not None and event.at <= cutoffs[lookup])


def store(
    edit: Edit, event: Happening, fingerprint: bytes, session_id: str | None, scene: str
) -> Intake:
    subject, at = edit.subject, min(event.at or edit.now, edit.now)
    items, dropped = savable_items(event, edit.standing)
    intake = Intake.objects.create(
        project=subject.project,
        subject=subject,
        scene=scene,
        outcomes=[queue.dropped(reason) for _, reason in dropped],
        received_at=edit.now,
    )
    session = session_at(edit, session_id, at)
    if event.gift_session:
        mark_for_others(session)
    content = {
        "type": event.type,
        "items": [asdict(item) for item in items],
        "activity": savable_words(event.activity, edit.standing),
        "for_someone_else": event.for_someone_else,
        # A key can be personal too, so it is sealed here and the outcome holds none.
        "unknown_keys": [
            savable_words(item.key, edit.standing)
            for item, reason in dropped
            if reason == Reason.UNKNOWN_FIELD
        ],
    }
    next_turn(
        edit, intake, session, role=Turn.Role.EVENT, fingerprint=fingerprint, at=at, content=content
    ).save(force_insert=True)
    record = Event(
        project=subject.project,
        subject=subject,
        intake=intake,
        lookup=event_lookup(subject.project, event.id),
        type=event.type,
        sequence=event.sequence,
        at=at,
        received_at=edit.now,
    )
    edit.ring.seal(record, {"id": event.id}).save(force_insert=True)
    return intake


def named_outcomes(intake: Intake) -> list[dict[str, Any]]:
    """Its outcomes, with the `key` that no field took for as long as the event's body is kept."""
    outcomes = [dict(outcome) for outcome in intake.outcomes]
    if unknown := [each for each in outcomes if each == queue.dropped(Reason.UNKNOWN_FIELD)]:
        kept = intake.turns.filter(subject__erased_at=None).exclude(sealed=b"")
        for turn in Keyring().open_all(kept):
            for outcome, key in zip(unknown, turn.content.get("unknown_keys", ()), strict=False):
                outcome |= {"key": key} if key else {}
    return outcomes


def savable_words(words: str, standing: Standing) -> str:
    spaced = words.replace("_", " ")
    if standing.learning_paused or mentions_topic(spaced, standing.blocked_topics):
        return ""
    return mask_secrets(words).text


def savable_items(
    event: Happening, standing: Standing
) -> tuple[list[Item], list[tuple[Item, Reason]]]:
    policy = standing.policy
    kept, dropped = [], []
    for item in event.items:
        labelled = f"{item.key.replace('_', ' ')}: {item.value}"
        target = target_field(statement_of(item, event.type), policy)
        if standing.learning_paused:
            dropped.append((item, Reason.PAUSED))
        elif mask_secrets(labelled).kinds:
            dropped.append((item, Reason.SECRET))
        elif standing.blocks(item.value, target, item.key, policy.spec(target).sensitivity):
            dropped.append((item, Reason.BLOCKED))
        elif target not in policy.fields:
            # An event often carries more than the schema wants; the rest is not ours to keep.
            dropped.append((item, Reason.UNKNOWN_FIELD))
        else:
            kept.append(item)
    return kept, dropped


def statement_of(item: Item, event_type: str, language: Language = "en") -> Statement:
    return Statement(
        field=item.key,
        value=item.value,
        polarity=Polarity(item.polarity),
        source=Source.INFERRED if item.derived else Source.EVENT,
        confidence=item.confidence,
        language="zh" if HAN.search(item.value) else language,
        event_type=event_type,
    )


def event_candidates(turn: Turn, policy: Policy, language: Language) -> list[Candidate]:
    event_type, for_others = turn.content["type"], turn.content["for_someone_else"]
    statements = [statement_of(Item(**i), event_type, language) for i in turn.content["items"]]
    candidates = []
    for statement, candidate in zip(statements, candidates_of(statements, policy), strict=True):
        not_theirs = for_others and not policy.spec(target_field(statement, policy)).about_account
        flags = candidate.flags | {Flag.OTHER_PERSON} if not_theirs else candidate.flags
        quote = f"{event_type}: {statement.field} = {statement.value}"
        candidates.append(replace(candidate, quote=quote, flags=flags))
    return candidates if for_others else [*candidates, *habit_sightings(turn, policy, language)]


def habit_sightings(turn: Turn, policy: Policy, language: Language) -> Iterator[Candidate]:
    """Each time is a sighting for that part of the week, and evidence against the other."""
    activity, usual = turn.content["activity"], policy.habits.get(turn.content["type"])
    if activity:
        language = "zh" if HAN.search(activity) else "en"
    elif usual:
        activity = usual.in_language(language)
    else:
        return
    seen, unseen = (WEEKEND, WEEKDAY) if turn.local_time.weekday() >= 5 else (WEEKDAY, WEEKEND)
    value = seen.in_language(language).format(activity)
    statement = Statement(
        text=value[0].upper() + value[1:],
        field=HABIT_FIELD,
        value=value,
        source=Source.OBSERVED,
        confidence=HABIT_CONFIDENCE,
        event_type=turn.content["type"],
    )
    yield replace(
        candidates_of([statement], policy)[0],
        quote=f"{turn.content['type']}: {activity}",
        opposes=unseen.in_language(language).format(activity),
    )
