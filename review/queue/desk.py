"""The page where a reviewer works: one card at a time, and the next in answer to each decision."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import ObjectDoesNotExist
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from django_stubs_ext import StrOrPromise

from privacy.models import AccessLog
from profiles.edits import editing
from profiles.errors import Gone, Refusal
from profiles.models import Memory
from profiles.vocabulary import Hold, Status
from review.access.permissions import ConsoleRequest, Permission, console_view
from review.models import Action, Fault, Kind, Ruling
from review.queue import deciding, leases
from review.queue.cards import Card, Dealer
from review.queue.forms import ChangesForm, DecisionForm, FilterForm, ItemForm
from review.queue.lanes import Stage
from review.queue.overview import frame
from review.queue.waiting import Item, find
from review.revealing import Veil, staff_actor

# The desk offers to undo a reviewer's own decisions for this long; the change log does after.
UNDO_WINDOW = timedelta(hours=8)


@dataclass(frozen=True)
class Outcome:
    message: StrOrPromise = ""
    status: int = 200
    # The item to show instead of the next.
    stay_on: UUID | None = None
    # Outside the main section a skip only turns the page.
    move_past: Item | None = None


@console_view(Permission.REVIEW)
def desk(request: ConsoleRequest, kind: str = "") -> HttpResponse:
    """`?item=` opens one item; the other parameters are filters."""
    form = FilterForm(request.GET, request.project.policy, kind)
    here = f"{request.path}?{form.query}".rstrip("?")
    outcome = act(request) if request.method == "POST" else Outcome(stay_on=item_in(request.GET))
    changed = request.method == "POST" and outcome.status == 200 and not outcome.move_past
    if changed and not request.htmx:
        messages.success(request, outcome.message)
        return redirect(address_of(outcome.stay_on, request, form) if outcome.stay_on else here)
    context = frame(request, form) | {"here": here, "outcome": outcome}
    if not form.errors:
        context |= next_card(request, form, outcome)
    mine = request.project.rulings.standing().filter(reviewer=request.user, batch=None)
    context["last"] = mine.filter(at__gt=timezone.now() - UNDO_WINDOW).order_by("at").last()
    template = "queue/desk.html#desk" if request.htmx else "queue/desk.html"
    return render(request, template, context, status=outcome.status)


def item_in(data: Any) -> UUID | None:
    form = ItemForm(data)
    form.is_valid()
    return form.cleaned_data.get("item")


def address_of(item_id: UUID, request: ConsoleRequest, form: FilterForm) -> str:
    return f"{request.path}?item={item_id}&{form.query}".rstrip("&")


def next_card(request: ConsoleRequest, form: FilterForm, outcome: Outcome) -> dict[str, Any]:
    project, me, veil = request.project, request.user.pk, Veil.of(request)
    filters, dealt, context = form.filters(me), leases.Dealt(), {}
    if outcome.stay_on:
        try:
            dealt = leases.Dealt(held(request, outcome.stay_on))
        except Refusal as refusal:
            context["outcome"] = outcome if outcome.status != 200 else Outcome(str(refusal), 409)
    elif outcome.move_past:
        dealt = leases.deal(project, filters, me, after=outcome.move_past)
    if dealt.item is None:
        dealt = leases.deal(project, filters, me)
    while item := dealt.item:
        try:
            card = Dealer(project, veil).card(item)
        except (Gone, ObjectDoesNotExist):
            # Erased since it was dealt or, in a restored backup, left without its key.
            dealt = leases.deal(project, filters, me, after=item)
            continue
        veil.log([item.subject_id], AccessLog.Action.REVIEWED)
        back = address_of(item.id, request, form)
        return context | controls(request, card, outcome) | {"card": card, "back": back}
    return context | {"lull": dealt.lull}


def held(request: ConsoleRequest, item_id: UUID) -> Item:
    """The item, leased to this reviewer."""
    _subject_id, kind = deciding.locate(request.project, item_id)
    item = find(request.project, item_id, kind)
    if item is None:
        raise deciding.Settled
    if not leases.take(item, request.user.pk):
        raise deciding.Leased
    return item


def controls(request: ConsoleRequest, card: Card, outcome: Outcome) -> dict[str, Any]:
    policy = request.project.policy
    actions = set(deciding.actions_for(card.item, policy))
    if card.covered:
        actions &= {Action.ASK, Action.ESCALATE}
    if not (card.proposal and card.proposal.field):
        actions.discard(Action.MOVE)
    escalated = bool(card.ticket and card.ticket.escalated_at)
    if escalated:
        actions.discard(Action.ESCALATE)
    # Someone who can only look must not keep the admins out.
    if only_looking := escalated and not request.may["manage"]:
        actions.clear()
        leases.release(request.user.pk)
    refused = outcome.status == 422 and outcome.stay_on == card.item.id
    typed: Any = request.POST if refused else {}
    old = card.old.memory if card.old else None
    return {
        "actions": actions,
        "leased": not only_looking,
        "faults": Fault.choices,
        "changes": ChangesForm.for_claim(card.claim.memory, old, policy, typed),
        "refused_action": typed.get("action"),
        "typed_note": typed.get("note", ""),
    }


def act(request: ConsoleRequest) -> Outcome:
    handler = {"undo": undo, "skip": skip, "note": note}.get(request.POST.get("action", ""), decide)
    try:
        return handler(request)
    except Refusal as refusal:
        return Outcome(str(refusal), 422 if refusal.status == 422 else 409, item_in(request.POST))


def checked(form: forms.Form) -> dict[str, Any]:
    for field in form:
        if field.errors:
            raise Refusal(f"{field.label}: {field.errors[0]}")
    return form.cleaned_data


def decide(request: ConsoleRequest) -> Outcome:
    form = DecisionForm(request.POST)
    item_id, actor, senior = checked(form)["item"], staff_actor(request), request.may["manage"]
    ruling = deciding.decide(request.project, item_id, form.choice(), actor, senior=senior)
    return Outcome(consequence(ruling))


def consequence(ruling: Ruling) -> StrOrPromise:
    """An approval lifts only the holds that are a reviewer's to lift, so say what is left."""
    if ruling.kind == Kind.AUDIT:
        return _("Verdict recorded.")
    admitting = (Action.APPROVE, Action.EDIT, Action.TAKE_NEW, Action.MERGE, Action.KEEP_BOTH)
    if ruling.memory_id and ruling.action in admitting:
        stored = Memory.objects.filter(id=ruling.memory_id)
        match stored.values_list("status", "hold").first():
            case (_status, Hold.CONFLICT):
                return _("Approved, but it contradicts another memory and is now a conflict.")
            case (_status, Hold.CONSENT | Hold.CONFIRMATION):
                return _("Approved. It will be used once the user agrees.")
            case (Status.SUPERSEDED | Status.EXPIRED, _hold):
                return _("Approved, but it is out of date and is kept only as history.")
    return _("%(done)s.") % {"done": ruling.outcome_label}


def undo(request: ConsoleRequest) -> Outcome:
    mine = request.project.rulings.filter(reviewer=request.user)
    ruling = None
    with suppress(ValueError):
        ruling = mine.filter(id=UUID(request.POST.get("ruling", ""))).first()
    if ruling is None:
        raise Gone
    deciding.undo(ruling, staff_actor(request))
    return Outcome(_("Undone."), stay_on=ruling.item_id)


def skip(request: ConsoleRequest) -> Outcome:
    item_id = checked(ItemForm(request.POST))["item"]
    item = find(request.project, item_id)
    if item is None or request.GET.get("stage", "") not in ("", Stage.OPEN):
        return Outcome(_("Skipped."), move_past=item)
    leases.skip(item, request.user.pk)
    return Outcome(_("Skipped for you until tomorrow."))


def note(request: ConsoleRequest) -> Outcome:
    given = checked(ItemForm(request.POST))
    item = find(request.project, given["item"])
    if item is None or item.memory_id is None or item.kind == Kind.AUDIT:
        raise deciding.Settled
    if not given["note"]:
        raise Refusal(_("The note is empty."))
    with editing(item.subject_id, staff_actor(request)) as edit:
        deciding.add_note(edit, edit.memory(item.memory_id).id, given["note"])
    return Outcome(_("Note added."), stay_on=item.id)


@console_view(Permission.REVIEW)
@require_POST
def renew(request: ConsoleRequest) -> HttpResponse:
    """Keeps the open card's lease, or says why it is no longer this reviewer's."""
    try:
        held(request, checked(ItemForm(request.POST))["item"])
    except Refusal as refusal:
        return render(request, "queue/desk.html#lost", {"cause": str(refusal)}, status=409)
    return HttpResponse()
