"""The list of memories, and what a user can do to each."""

from collections.abc import Callable
from dataclasses import replace
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from privacy.portal import listing
from privacy.portal.visits import PortalRequest, back, portal_view, typed
from profiles import decisions, forgetting, proposals, questions, statements
from profiles.candidates import Flag
from profiles.edits import USER, Edit, editing
from profiles.errors import Refusal
from profiles.models import Memory, Question
from profiles.reasons import Reason
from profiles.vocabulary import Hold, Source, Status, page_language

PAGE_SIZE = 100


@portal_view
def page(request: PortalRequest) -> HttpResponse:
    return show(request)


def show(request: PortalRequest, *, status: int = 200, **unsaved: object) -> HttpResponse:
    """A search is a POST, which keeps its words out of URLs and the browser's history."""
    subject, policy, language = request.subject, request.project.policy, page_language()
    search = typed(request, "search", required=False)
    found = listing.find(subject, policy, language, search)
    shown = Paginator(found, PAGE_SIZE).get_page(request.GET.get("page"))
    context: dict[str, object] = {
        "page": shown,
        "sections": listing.sections(list(shown), policy, language),
        "search": search,
    }
    if request.htmx:
        return render(request, "portal/memories.html#list", context)
    unsettled = questions.with_sides(Question.objects.open().filter(subject=subject))
    context |= unsaved | {
        "questions": questions.word(unsettled.order_by("created_at"), policy, language),
        "passing": listing.passing_state(subject),
    }
    return render(request, "portal/memories.html", context, status=status)


def tell_outcome(request: PortalRequest, memory: Memory) -> None:
    if memory.status == Status.ACTIVE:
        messages.success(request, _("Saved. It counts from your next message."))
    elif memory.hold == Hold.PRIVILEGE:
        messages.info(request, _("Saved. A person will check it before it is used."))
    else:
        messages.info(
            request, _("Saved. It will not be used until you have answered our question.")
        )


@require_POST
@portal_view
def add(request: PortalRequest) -> HttpResponse:
    try:
        text = typed(request, "text")
        statement = statements.Statement(text=text, source=Source.CONFIRMED)
        (written,) = statements.candidates_of([statement], request.project.policy)
        # Unlike a program's text, it meets the other memories: a new home replaces the old one.
        candidate = replace(written, flags=written.flags - {Flag.AS_WRITTEN}, span=(0, len(text)))
        with editing(request.subject.id, USER) as edit:
            tell_outcome(request, statements.keep(edit, statement, candidate).memory)
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return show(request, status=422, unsaved_text=request.POST.get("text", ""))
    return back(request)


def correct(request: PortalRequest, edit: Edit, memory: Memory) -> None:
    changes = decisions.rewording(edit, memory, text=typed(request, "text"))
    tell_outcome(request, decisions.confirm(edit, memory, changes))


def confirm(request: PortalRequest, edit: Edit, memory: Memory) -> None:
    tell_outcome(request, decisions.confirm(edit, memory))


def dispute(request: PortalRequest, edit: Edit, memory: Memory) -> None:
    # What is not in use yet needs no reviewer to be turned down.
    if memory.status == Status.PENDING:
        decisions.reject(edit, memory, Reason.USER_DENIED)
        messages.success(request, _("Thank you. It will not be used."))
        return
    proposals.dispute(edit, memory, typed(request, "comment", required=False))
    messages.success(request, _("Thank you. A person will look into it."))


def forget(request: PortalRequest, edit: Edit, memory: Memory) -> None:
    forgetting.hide_for_erasure(edit, [memory])
    messages.success(request, _("Forgotten. You will find its receipt under Privacy."))


ACTIONS: dict[str, Callable[[PortalRequest, Edit, Memory], None]] = {
    action.__name__: action for action in (correct, confirm, dispute, forget)
}


@require_POST
@portal_view
def act(request: PortalRequest, memory_id: UUID) -> HttpResponse:
    action = ACTIONS.get(request.POST.get("action", ""))
    if action is None:
        raise Http404
    try:
        with editing(request.subject.id, USER) as edit:
            memory = edit.memory(memory_id)
            # Nobody should vouch for words that they have not seen.
            if action is confirm and request.POST.get("version") != str(memory.version):
                raise Refusal(_("This has just changed. Please read it again."))
            action(request, edit, memory)
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return show(
            request, status=422, open_id=memory_id, unsaved_correction=request.POST.get("text")
        )
    # The form's address holds the page, and its fragment outlasts the redirect.
    home = reverse("portal:memories", args=[request.visit.id])
    return redirect(f"{home}?{request.GET.urlencode()}".rstrip("?"))


@require_POST
@portal_view
def answer(request: PortalRequest, question_id: UUID) -> HttpResponse:
    questions.answer_question(request.subject.id, question_id, typed(request, "answer"))
    messages.success(request, _("Thank you for your answer."))
    return back(request)
