"""The entry points of recall, for the REST API, the adapters and the pages."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import cast
from uuid import UUID, uuid4

from django.utils import timezone

from profiles import hot_path, questions
from profiles.intake.sessions import session_lookup
from profiles.models import Memory, Project, Recall, Subject
from profiles.policy.schema import Policy
from profiles.presenting import memory_json
from profiles.recall import log
from profiles.recall.context import Context
from profiles.recall.holdout import withheld_from
from profiles.recall.portrait import Json, Ranking, Viewpoint
from profiles.recall.reading import Reading, View, read
from profiles.recall.relevance import Query
from profiles.vocabulary import HAN, LATIN_WORD, Language, language_of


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


def recall(project: Project, user_id: str, ask: Ask) -> Answer:
    return recall_for(project, Subject.objects.named(project, user_id).first(), ask)


def recall_for(project: Project, subject: Subject | None, ask: Ask) -> Answer:
    """`subject` must have been read just now: its version says whether a cache still holds."""
    now, policy = timezone.now(), project.policy
    reading = read(subject, policy, ask.session_id, now)
    viewpoint = Viewpoint(language_for(ask, subject), ask.scene, ask.agent)
    query = Query.of(ask.query, ask.history)
    view = reading.view(viewpoint)
    ranking, eligible = compose(view, query, ask)
    context = eligible
    if withheld := withheld_from(project, subject.id) if subject else frozenset():
        view = reading.view(replace(viewpoint, withheld=withheld))
        ranking, context = compose(view, query, ask)
    answer = answer_of(view, ranking, context)
    if subject and ask.with_questions:
        answer.questions.extend(questions.hand_out(subject, viewpoint.language, ask.agent))
    tokens: dict[str, int] = {}
    for item, count in context.injected.items():
        tokens[item.memory.field] = tokens.get(item.memory.field, 0) + count
    entry = Recall(
        id=answer.id,
        project_id=project.id,
        subject_id=subject.id if subject else None,
        session_lookup=session_lookup(subject, ask.session_id)
        if subject and ask.session_id
        else b"",
        scene=ask.scene,
        agent=ask.agent,
        language=viewpoint.language,
        first_turn=not ask.history,
        policy_version=project.policy_version,
        returned_ids=[hit.item.memory.id for hit in ranking.hits],
        returned_fields=[hit.item.memory.field for hit in ranking.hits],
        scores=[hit.score for hit in ranking.hits],
        eligible_ids=[item.memory.id for item in eligible.injected],
        injected_ids=[item.memory.id for item in context.injected],
        eligible_fields=sorted({item.memory.field for item in eligible.injected}),
        injected_fields=sorted(tokens),
        field_tokens=tokens,
        withheld=sorted(withheld),
        injected_outdated=any(map(view.portrait.is_outdated, context.injected)),
        at=now,
    )
    log.record(entry)
    return answer


def recall_unsaved(policy: Policy, memories: Sequence[Memory], ask: Ask) -> Answer:
    """What a recall would answer if these, a rehearsal's, were all that is known. Logs nothing."""
    reading = Reading(policy, timezone.now(), overlay=hot_path.Overlay(list(memories)))
    view = reading.view(Viewpoint(language_for(ask, None), ask.scene, ask.agent))
    return answer_of(view, *compose(view, Query.of(ask.query, ask.history), ask))


def profile_of(
    project: Project,
    subject: Subject | None,
    *,
    session_id: str | None = None,
    scene: str = "",
    agent: str = "",
) -> Json:
    """As `GET profile` gives it."""
    reading = read(subject, project.policy, session_id, timezone.now())
    return reading.view(Viewpoint(spoken_by(subject), scene, agent)).profile


def compose(view: View, query: Query, ask: Ask) -> tuple[Ranking, Context]:
    default = view.portrait.policy.recall.min_relevance
    cut_off = default if ask.min_relevance is None else ask.min_relevance
    ranking = view.portrait.rank(query, ask.limit, cut_off, ask.only)
    return ranking, view.composer.compose(ranking, ask.max_tokens)


def answer_of(view: View, ranking: Ranking, context: Context) -> Answer:
    portrait = view.portrait
    found = [hit.item.memory for hit in ranking.hits]
    evidence = portrait.snapshot.evidence(found)
    memories = [
        memory_json(m, portrait.policy, evidence[m.id], [r.id for r in portrait.rivals(m)])
        | {"score": hit.score, "unconfirmed": False}
        for m, hit in zip(found, ranking.hits, strict=True)
    ]
    return Answer(
        uuid4(), memories, view.profile, context.text, [], portrait.directives, portrait.onboarding
    )


def language_for(ask: Ask, subject: Subject | None) -> Language:
    """The query's own, unless it is too short to tell."""
    opening = ask.query[:500]
    telling = HAN.search(opening) or len(LATIN_WORD.findall(opening)) > 2
    return ask.language or (language_of(opening) if telling else spoken_by(subject))


def spoken_by(subject: Subject | None) -> Language:
    return cast("Language", subject.language) if subject else "en"
