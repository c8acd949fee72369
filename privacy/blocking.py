"""A user blocks a topic: what is held on it is erased, and it is never learned again."""

from django.utils.translation import gettext as _

from privacy.erasure.requests import Channel, Kind, Scope, request_erasure
from profiles import forgetting, session_state
from profiles.edits import USER, Edit, editing
from profiles.errors import Refusal
from profiles.models import Project, Subject
from profiles.policy.schema import Wording
from profiles.text.topics import mentions_topic
from profiles.vocabulary import normalised

MOST_TOPICS = 100


def topics(project: Project) -> dict[str, Wording]:
    """Sensitive categories and fields, which are blocked by meaning and not by their words."""
    policy = project.policy
    return policy.categories | {name: spec.label for name, spec in policy.fields.items()}


def block(subject: Subject, words: str) -> None:
    project, plain = subject.project, normalised(words)
    if not plain:
        raise Refusal(_("Pick a topic, or type a word"), field="topic")
    named = (n for n, w in topics(project).items() if plain in map(normalised, (n, w.en, w.zh)))
    topic = next(named, None) or project.policy.field_named(plain) or plain
    with editing(subject.id, USER) as edit:
        blocked = list(dict.fromkeys([*edit.opened_subject.blocked, topic]))
        if len(blocked) > MOST_TOPICS:
            raise Refusal(_("You have blocked as many topics as is possible."), field="topic")
        set_blocked(edit, blocked)
        session_state.clear(edit)
        edit.touch()
        memories = edit.ring.open_all(edit.subject.memories.filter(hidden_at=None))
        if worded := [memory for memory in memories if mentions_topic(memory.text, [topic])]:
            forgetting.hide_for_erasure(edit, worded)
    if topic in topics(project):
        scope = Scope(Kind.FIELD if topic in project.policy.fields else Kind.CATEGORY, topic)
        request_erasure(project, subject, scope, actor=USER, channel=Channel.PORTAL)


def unblock(subject: Subject, topic: str) -> None:
    with editing(subject.id, USER) as edit:
        set_blocked(edit, [each for each in edit.opened_subject.blocked if each != topic])


def set_blocked(edit: Edit, blocked: list[str]) -> None:
    edit.ring.seal(edit.subject, edit.opened_subject.content | {"blocked": blocked})
