"""Word the questions that only the user can settle, hand each out once, and take the answers."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from uuid import UUID

from django.utils import translation
from django.utils.translation import gettext as _

from profiles import conflicts, consents, decisions, forgetting, outbox
from profiles.edits import PIPELINE, USER, Actor, Edit, editing
from profiles.errors import Gone, NotAllowed, Refusal
from profiles.models import Conflict, Memory, Question, Subject
from profiles.models.matters import QuestionQuerySet
from profiles.policy.schema import Policy
from profiles.prepared import Prepared, slot
from profiles.reasons import Reason
from profiles.sealing import Keyring
from profiles.vocabulary import LIVE, LOCALES, Language

PER_RECALL = 3
RESOLUTIONS: dict[str, Callable[[Edit, Conflict], None]] = {
    "new": conflicts.take_new,
    "old": conflicts.keep_old,
    "both": conflicts.keep_both,
}
CONFLICT_ANSWERS = {"yes": "new", "no": "old"}
AUDIENCES = [f"{side}__visible_to" for side in ("memory", "conflict__old", "conflict__new")]
UNASKED = Prepared(
    lambda: (
        Question.objects.unasked()
        .filter(subject=slot("subject"))
        .order_by("created_at")
        .values_list("id", *AUDIENCES)
    )
)


@dataclass(frozen=True)
class Option:
    id: str
    text: str


@dataclass(frozen=True)
class Worded:
    id: UUID
    kind: str
    text: str
    options: list[Option]
    memory_ids: list[UUID]


def hand_out(subject: Subject, language: Language, agent: str = "") -> list[Worded]:
    """The oldest questions not yet asked, which now count as asked."""
    if not subject.has_unasked_questions:
        return []
    # Questions that wait for another agent must not have each of this one's recalls take the lock.
    due, left = next_for(subject, agent)
    if left and not due:
        return []
    with editing(subject.id, PIPELINE) as edit:
        due, left = next_for(subject, agent)
        chosen = Question.objects.filter(id__in=due)
        chosen.update(asked_at=edit.now)
        edit.subject.has_unasked_questions = left > 0
        return word(with_sides(chosen).order_by("created_at"), edit.policy, language)


def next_for(subject: Subject, agent: str) -> tuple[list[UUID], int]:
    """The questions to give this agent now, and how many would still be unasked."""
    rows = UNASKED.rows(subject=subject.id)
    seen = [id_ for id_, *audiences in rows if all(may_see(each, agent) for each in audiences)]
    due = seen[:PER_RECALL]
    return due, len(rows) - len(due)


def may_see(visible_to: list[str] | None, agent: str) -> bool:
    return not visible_to or agent in visible_to


def with_sides(questions: QuestionQuerySet) -> QuestionQuerySet:
    return questions.select_related("memory", "conflict__old", "conflict__new")


def sides(question: Question) -> list[Memory]:
    if question.conflict:
        return [question.conflict.old, question.conflict.new]
    return [question.memory] if question.memory else []


def word(questions: Iterable[Question], policy: Policy, language: Language) -> list[Worded]:
    """Give these `with_sides`, so that the number of queries stays the same."""
    listed = list(questions)
    opened = Keyring().open_all(memory for question in listed for memory in sides(question))
    with translation.override(LOCALES[language]):
        return [
            Worded(q.id, q.kind, wording(q, policy, language), options(q), [m.id for m in sides(q)])
            for q in listed
            if all(memory in opened for memory in sides(q))
        ]


def wording(question: Question, policy: Policy, language: Language) -> str:
    texts = [memory.text for memory in sides(question)]
    match question.kind:
        case Question.Kind.CONFLICT:
            both = {"old": texts[0], "new": texts[1]}
            return _("I had noted “%(old)s”. Should that now be “%(new)s”?") % both
        case Question.Kind.CONFIRMATION:
            return _("Is this right, and shall I remember it? “%(text)s”") % {"text": texts[0]}
        case Question.Kind.GOAL:
            return _("Does this still hold? “%(text)s”") % {"text": texts[0]}
        case Question.Kind.CONSENT:
            label = policy.categories.get(question.category)
            topic = label.in_language(language).lower() if label else question.category
            return _("May I remember what you tell me about %(topic)s?") % {"topic": topic}
        # These two must not repeat what the user wants forgotten.
        case Question.Kind.FORGET:
            return _("I have stopped using what you asked me to forget. Shall I erase it for good?")
    return _("I have stopped using what I knew about you. Shall I erase all of it for good?")


def options(question: Question) -> list[Option]:
    if not question.conflict:
        return [Option("yes", _("Yes")), Option("no", _("No"))]
    conflict = question.conflict
    choices = [Option("new", conflict.new.text), Option("old", conflict.old.text)]
    return choices + [Option("both", _("Both are true"))] * conflicts.can_keep_both(conflict)


def answer_question(subject_id: UUID, question_id: UUID, answer: str, actor: Actor = USER) -> None:
    """The same answer given twice is taken once."""
    with editing(subject_id, actor) as edit:
        question = edit.subject.questions.filter(id=question_id).first()
        if question is None:
            raise Gone
        if question.conflict_id:
            answer = CONFLICT_ANSWERS.get(answer, answer)
        if question.closed_at and question.answer == answer:
            return
        if question.closed_at:
            raise NotAllowed(_("This question has already been settled."))
        if question.conflict_id:
            question.conflict = conflicts.open_conflict(edit, question.conflict_id)
        allowed = [option.id for option in options(question)]
        if answer not in allowed:
            message = _("The answer must be one of: %(options)s.") % {"options": ", ".join(allowed)}
            raise Refusal(message, field="answer", code="unknown_answer")
        question.answer, question.closed_at = answer, edit.now
        question.save(update_fields=["answer", "closed_at"])
        act_on(edit, question)


def act_on(edit: Edit, question: Question) -> None:
    agreed = question.answer == "yes"
    if question.conflict:
        RESOLUTIONS[question.answer](edit, question.conflict)
    elif question.memory_id:
        memory = edit.memory(question.memory_id)
        if agreed:
            decisions.confirm(edit, memory)
        elif memory.status in LIVE:
            decisions.reject(edit, memory, Reason.USER_DENIED)
    elif question.kind == Question.Kind.CONSENT and agreed:
        consents.grant(edit, [question.category])
    elif question.kind == Question.Kind.CONSENT:
        consents.withdraw(edit, [question.category])
        waiting = edit.subject.memories.filter(sensitivity=question.category, hidden_at=None)
        if opened := edit.ring.open_all(waiting):
            forgetting.hide_for_erasure(edit, opened)
    elif agreed:
        edit.announce(outbox.DELETION_CONFIRMED, question_id=str(question.id))
    else:
        forgetting.unhide(edit, question.hidden_ids)
        edit.announce(outbox.DELETION_WITHDRAWN, question_id=str(question.id))
