"""The entry points of recall, for the REST API, the adapters and the pages."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import cast
from uuid import UUID

from django.utils import timezone

from profiles import cores, hot_path, questions
from profiles.intake.sessions import session_lookup
from profiles.models import Memory, Project, Subject
from profiles.policy.schema import Policy
from profiles.recall import log
from profiles.recall.cache import CACHE, Kept
from profiles.recall.context import Context
from profiles.recall.conversation import hear_once, session_turns
from profiles.recall.guesses import pending_guesses
from profiles.recall.holdout import withheld_from
from profiles.recall.polishing import polish
from profiles.recall.portrait import Hit, Json, Viewpoint
from profiles.recall.queries import Query, combined, query_of, turns_of
from profiles.recall.reading import Reading, View, read
from profiles.recall.weighing import Signal
from profiles.vocabulary import HAN, LATIN_WORD, Language, Status, language_of


@dataclass(frozen=True, kw_only=True)
class Ask:
    query: str
    # Earlier user turns, oldest first.
    history: Sequence[str] = ()
    session_id: str | None = None
    scene: str = ""
    agent: str = ""
    language: Language | None = None
    limit: int = 5
    max_tokens: int = 500
    # None for the policy's cut-off.
    min_relevance: float | None = None
    include_pending: bool = False
    # Off for a caller that cannot put a question to the user, so that none is used up.
    with_questions: bool = True
    # Narrows `memories`, before `limit` is applied.
    only: Callable[[Memory], bool] | None = None


@dataclass(frozen=True)
class Answer:
    """As `POST recall` gives it. Its parts are shared between recalls: copy before changing."""

    id: UUID
    memories: list[Json]
    profile: Json
    context: str
    questions: list[questions.Worded]
    directives: list[str]
    onboarding: list[Json]


@dataclass(frozen=True)
class Composed:
    view: View
    hits: list[Hit]
    context: Context


def recall_for(project: Project, subject: Subject | None, ask: Ask) -> Answer:
    """`subject` must have been read just now: its version says whether a cache still holds."""
    viewpoint = Viewpoint(language_for(ask, subject), ask.scene, ask.agent)
    reading, query = prepare(subject, project, ask, viewpoint)
    subject, view = reading.subject, reading.view(viewpoint)
    polish(project, reading, view)
    session = session_lookup(subject, ask.session_id) if subject and ask.session_id else b""
    verdict = reading.last_verdict(session)
    shown = eligible = compose(view, query, ask, verdict)
    if subject and (withheld := withheld_from(project, subject.id)):
        shown = compose(reading.view(replace(viewpoint, withheld=withheld)), query, ask, verdict)
    if ask.include_pending and query:
        seen_from, cut_off = shown.view.portrait.viewpoint, cut_off_for(ask, project.policy)
        guesses = pending_guesses(reading, seen_from, query, ask.limit, cut_off, ask.only)
        hits = sorted([*shown.hits, *guesses], key=lambda hit: -hit.score)
        shown = replace(shown, hits=hits[: ask.limit])
    answer = answer_of(reading, shown)
    # A question quotes memories, so it waits while their use is paused.
    if subject and ask.with_questions and not subject.use_paused:
        answer.questions.extend(questions.hand_out(subject, viewpoint.language, ask.agent))
    log.record(
        {"id": answer.id, "session_lookup": session}
        | circumstances(project, subject, ask, reading.now)
        | outcome(shown, eligible.context)
    )
    return answer


def recall_unsaved(policy: Policy, memories: Sequence[Memory], ask: Ask) -> Answer:
    """What a recall would answer if these, a rehearsal's, were all that is known. Logs nothing."""
    now = timezone.now()
    reading = Reading(Kept(policy, now), now, overlay=hot_path.Overlay(list(memories)))
    view = reading.view(Viewpoint(language_for(ask, None), ask.scene, ask.agent))
    return answer_of(reading, compose(view, query_of(ask.query, ask.history), ask))


def profile_of(
    project: Project,
    subject: Subject | None,
    *,
    session_id: str | None = None,
    scene: str = "",
    agent: str = "",
) -> Json:
    """As `GET profile` gives it. No holdout applies: no recall is logged that could measure one."""
    reading = read(subject, project, session_id, timezone.now())
    view = reading.view(Viewpoint(spoken_by(subject), scene, agent))
    polish(project, reading, view)
    return view.profile


def prepare(
    subject: Subject | None, project: Project, ask: Ask, viewpoint: Viewpoint
) -> tuple[Reading, Query | None]:
    """There is no query where there is nothing to rank, or nothing to rank by."""
    now, turns = timezone.now(), turns_of(ask.query, ask.history)
    if subject is None or not any(turns):
        return read(subject, project, ask.session_id, now), None
    is_cached = CACHE.current(subject, project.policy, now)
    if cores.is_home() or (is_cached and not hot_path.has_overlay(subject, now)):
        reading = read(subject, project, ask.session_id, now)
        heard = hear_once(turns, reading.kept.heard)
    else:
        # No other call is there to use the time, so the turns are read while the subject loads.
        earlier = CACHE.peek(subject.id)
        hearing = cores.HELPERS.submit(hear_once, turns, earlier.heard if earlier else {})
        reading = read(subject, project, ask.session_id, now)
        reading.view(viewpoint).warm()
        heard = hearing.result()
        reading.kept.heard.update(zip(turns, heard, strict=True))
    if len(heard) == 1 and heard[0].is_follow_up and ask.session_id and subject.turn_count:
        turns = turns_of(ask.query, session_turns(subject, ask.session_id))
        heard = hear_once(turns, reading.kept.heard)
    return reading, combined(heard)


def cut_off_for(ask: Ask, policy: Policy) -> float:
    return policy.recall.min_relevance if ask.min_relevance is None else ask.min_relevance


def compose(view: View, query: Query | None, ask: Ask, verdict: Signal | None = None) -> Composed:
    ranking = view.portrait.rank(query, ask.limit, cut_off_for(ask, view.portrait.policy), ask.only)
    return Composed(view, ranking.hits, view.composer.compose(ranking, ask.max_tokens, verdict))


def answer_of(reading: Reading, shown: Composed) -> Answer:
    presented = reading.present([hit.item for hit in shown.hits])
    memories = [
        memory | {"score": hit.score, "unconfirmed": memory["status"] == Status.PENDING}
        for memory, hit in zip(presented, shown.hits, strict=True)
    ]
    portrait, subject = shown.view.portrait, reading.subject
    is_paused = subject and (subject.learning_paused or subject.use_paused)
    return Answer(
        id=log.new_id(),
        memories=memories,
        profile=shown.view.profile,
        context=shown.context.text,
        questions=[],
        directives=portrait.directives,
        onboarding=[] if is_paused else portrait.onboarding,
    )


def circumstances(project: Project, subject: Subject | None, ask: Ask, now: datetime) -> log.Entry:
    return {
        "project_id": project.id,
        "subject_id": subject.id if subject else None,
        "session_gap": project.policy.limits.session_gap.total_seconds(),
        "scene": ask.scene,
        "agent": ask.agent,
        "first_turn": not ask.history,
        "policy_version": project.policy_version,
        "at": now,
    }


def outcome(shown: Composed, eligible: Context) -> log.Entry:
    portrait, injected = shown.view.portrait, shown.context.injected
    tokens: dict[str, int] = {}
    for item, count in injected.items():
        field = item.memory.field
        tokens[field] = tokens.get(field, 0) + count
    return {
        "language": portrait.viewpoint.language,
        "returned_ids": [hit.item.memory.id for hit in shown.hits],
        "returned_fields": [hit.item.memory.field for hit in shown.hits],
        "scores": [hit.score for hit in shown.hits],
        "eligible_ids": [item.memory.id for item in eligible.injected],
        "injected_ids": [item.memory.id for item in injected],
        "eligible_fields": sorted({item.memory.field for item in eligible.injected}),
        "injected_fields": sorted(tokens),
        "field_tokens": tokens,
        "withheld": sorted(portrait.viewpoint.withheld),
        "injected_outdated": any(map(portrait.is_outdated, injected)),
    }


def language_for(ask: Ask, subject: Subject | None) -> Language:
    """The query's own, unless it is too short to tell."""
    opening = ask.query[:500]
    telling = HAN.search(opening) or len(LATIN_WORD.findall(opening)) > 2
    return ask.language or (language_of(opening) if telling else spoken_by(subject))


def spoken_by(subject: Subject | None) -> Language:
    return cast("Language", subject.language) if subject else "en"
