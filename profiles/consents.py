"""What a user allows to be kept."""

from collections.abc import Collection

from django.utils.translation import gettext as _

from profiles import session_state
from profiles.edits import Edit
from profiles.errors import Refusal
from profiles.models import Change, Question
from profiles.policy.schema import Policy
from profiles.reasons import Reason
from profiles.vocabulary import Hold
from profiles.writes import readmit


def check_categories(policy: Policy, categories: Collection[str], field: str) -> None:
    known = policy.categories
    if not all(category in known for category in categories):
        message = _("Each category must be one of: %(known)s.") % {"known": ", ".join(known)}
        raise Refusal(message, field=field, code="unknown_category")


def grant(edit: Edit, categories: Collection[str]) -> None:
    """Consent frees what was waiting for it, subject to any other hold."""
    check_categories(edit.policy, categories, "grant")
    edit.subject.consents = sorted({*edit.subject.consents, *categories})
    edit.touch()
    close_questions(edit, categories, "yes")
    waiting = edit.subject.memories.pending().filter(hold=Hold.CONSENT, sensitivity__in=categories)
    for memory_id in list(waiting.order_by("said_at").values_list("id", flat=True)):
        # Read afresh: freeing an earlier one may have settled it.
        memory = edit.memory(memory_id)
        if memory.hold == Hold.CONSENT:
            readmit(edit, memory, Change.Action.RELEASED, Reason.CONSENT_GRANTED)


def withdraw(edit: Edit, categories: Collection[str]) -> None:
    """Stops all use of these categories. The privacy app, which calls this, then erases them."""
    check_categories(edit.policy, categories, "withdraw")
    edit.subject.consents = sorted({*edit.subject.consents} - {*categories})
    edit.touch()
    close_questions(edit, categories, "no")
    session_state.clear(edit)


def close_questions(edit: Edit, categories: Collection[str], answer: str) -> None:
    asked = edit.subject.questions.filter(kind=Question.Kind.CONSENT, category__in=categories)
    asked.filter(closed_at=None).update(closed_at=edit.now, answer=answer)
