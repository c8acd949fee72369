"""Decide an item, or take a decision back. Pages, the API and batches all come through here."""

from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, cast
from uuid import UUID

from django.utils.translation import gettext as _

from profiles import conflicts, decisions, outbox, reevaluation, undoing
from profiles.edits import Actor, Edit, editing
from profiles.errors import Gone, NotAllowed, Refusal, Stale
from profiles.models import Change, Conflict, Memory, OutboxMessage, Project, Proposal, Question
from profiles.policy.schema import Policy
from profiles.reasons import Reason
from profiles.text.secrets import mask_secrets
from profiles.vocabulary import Hold, Language, Lifetime, Source
from review.models import Action, Batch, Fault, Kind, Note, Ruling, Sample, Ticket
from review.quality import verdicts
from review.queue.waiting import CLAIM_COLUMNS, Item, find

# An item that the user has not settled by then returns to the queue.
TIME_TO_ANSWER = timedelta(days=7)
PASSED_ON = (Action.ASK, Action.ESCALATE)
FOR_CONFLICTS = {Action.APPROVE: Action.TAKE_NEW, Action.REJECT: Action.KEEP_OLD}
CLAIM_RIGHT = dict.fromkeys([Action.APPROVE, Action.TAKE_NEW, Action.KEEP_BOTH], True)
CLAIM_RIGHT |= dict.fromkeys([Action.REJECT, Action.KEEP_OLD, Action.EDIT, Action.MOVE], False)


class Leased(NotAllowed):
    code = "leased"

    def __init__(self) -> None:
        super().__init__(_("A colleague has this item open."))


class Settled(NotAllowed):
    code = "already_decided"

    def __init__(self) -> None:
        super().__init__(_("This item has already been decided."))


@dataclass(frozen=True, kw_only=True)
class Choice:
    action: str
    version: int
    reason: str = ""
    note: str = ""
    # To edit or merge: any of `text`, `value`, `field`, `scene` and `expires_at`.
    # To keep both: `old_scene` and `new_scene`.
    changes: dict[str, Any] = field(default_factory=dict)


def actions_for(item: Item, policy: Policy) -> list[Action]:
    """The one source of what may be done with an item."""
    if item.kind == Kind.AUDIT:
        return [Action.APPROVE, Action.REJECT]
    if item.kind == Kind.CANDIDATE and item.cause in (Hold.CONSENT, Hold.CONFIRMATION):
        return [Action.REJECT]
    actions = [Action.APPROVE, Action.EDIT, Action.REJECT]
    if item.kind == Kind.CONFLICT:
        actions = [Action.KEEP_OLD, Action.TAKE_NEW, Action.KEEP_BOTH, Action.MERGE]
    if item.kind == Kind.RECHECK:
        actions.append(Action.MOVE)
    # The user's yes cannot grant a privilege, and a dispute is their answer already.
    answerable = item.cause != Hold.PRIVILEGE and item.kind != Kind.DISPUTE
    if answerable and Source.CONFIRMED in policy.spec(item.field).allowed_sources:
        actions.append(Action.ASK)
    return [*actions, Action.ESCALATE]


def locate(project: Project, item_id: UUID) -> tuple[UUID, str]:
    """Whose item it is or was, and its kind where its table tells."""
    tables = {Memory: Kind.CANDIDATE, Conflict: Kind.CONFLICT, Sample: Kind.AUDIT, Proposal: ""}
    for model, kind in tables.items():
        rows = model._default_manager.filter(project=project, id=item_id)
        if subject_id := rows.values_list("subject", flat=True).first():
            return subject_id, kind
    raise Gone


def decide(
    project: Project,
    item_id: UUID,
    choice: Choice,
    actor: Actor,
    *,
    senior: bool = False,
    batch: Batch | None = None,
) -> Ruling:
    """`senior` actors may decide what has been escalated."""
    reviewer_id = staff_id(actor)
    subject_id, kind = locate(project, item_id)
    with editing(subject_id, actor) as edit:
        item = find(project, item_id, kind)
        if item is None:
            raise Settled
        if item.version != choice.version:
            raise Stale(_("item"), item.version)
        ticket, _is_new = Ticket.objects.select_for_update().get_or_create(
            item_id=item.id, defaults={"subject": edit.subject}
        )
        mine = reviewer_id is not None and ticket.holder_id == reviewer_id
        if not mine and ticket.leased_until and ticket.leased_until > edit.now:
            raise Leased
        if ticket.escalated_at and not senior:
            raise NotAllowed(_("This item has been escalated to the admins."), code="escalated")
        action = checked_action(item, choice, edit.policy)
        ruling = Ruling(
            project=project,
            subject=edit.subject,
            item_id=item.id,
            memory_id=item.memory_id,
            edit_id=edit.id,
            kind=item.kind,
            action=action,
            reason=(choice.reason or Fault.OTHER) if action == Action.REJECT else "",
            claim_right=CLAIM_RIGHT.get(action),
            reviewer_id=reviewer_id,
            batch=batch,
            seconds_queued=(edit.now - item.created_at).total_seconds(),
            at=edit.now,
            **{column: getattr(item, column) for column in CLAIM_COLUMNS},
        )
        if mine and ticket.leased_at and not batch:
            ruling.seconds_spent = (edit.now - ticket.leased_at).total_seconds()
        if choice.note and item.memory_id and item.kind != Kind.AUDIT:
            add_note(edit, item.memory_id, choice.note)
        carry_out(edit, item, ruling, choice.changes)
        ruling.save(force_insert=True)
        pass_on(ticket, ruling)
        if action not in PASSED_ON:
            ids = {"review_id": str(item.id), "memory_id": item.memory_id and str(item.memory_id)}
            edit.announce(outbox.REVIEW_DECIDED, **ids, kind=item.kind, action=action)
    return ruling


def staff_id(actor: Actor) -> int | None:
    return int(actor.id) if actor.kind == Change.ActorKind.STAFF else None


def checked_action(item: Item, choice: Choice, policy: Policy) -> Action:
    action, allowed = Action(choice.action), actions_for(item, policy)
    if item.kind == Kind.CONFLICT:
        action = FOR_CONFLICTS.get(action, action)
    elif action == Action.APPROVE and choice.changes:
        action = Action.EDIT
    if action in allowed:
        return action
    if allowed == [Action.REJECT]:
        raise NotAllowed(_("Only the user can consent to or confirm this memory."))
    message = _("The action must be one of: %(actions)s.") % {"actions": ", ".join(allowed)}
    raise Refusal(message, field="action", code="unknown_action")


def carry_out(edit: Edit, item: Item, ruling: Ruling, changes: dict[str, Any]) -> None:
    if item.kind == Kind.AUDIT:
        verdicts.record(edit, ruling)
    elif ruling.action == Action.ASK:
        ask_user(edit, item)
    elif ruling.action == Action.ESCALATE:
        return
    elif item.kind == Kind.CONFLICT:
        resolve(edit, conflicts.open_conflict(edit, item.id), ruling.action, changes)
    elif item.kind == Kind.CANDIDATE:
        settle_candidate(edit, edit.memory(item.id), ruling, changes)
    else:
        settle_proposal(edit, Proposal.objects.get(id=item.id), ruling, changes)


def settle_candidate(edit: Edit, memory: Memory, ruling: Ruling, changes: dict[str, Any]) -> None:
    if ruling.action == Action.REJECT:
        decisions.reject(edit, memory, Reason.REVIEWER_REJECTED)
        return
    state = new_state(edit, memory, changes) if ruling.action == Action.EDIT else {}
    # A scene or an expiry narrows a claim without making it wrong.
    ruling.claim_right = "text" not in state
    decisions.approve(edit, memory, state)


def settle_proposal(
    edit: Edit, proposal: Proposal, ruling: Ruling, changes: dict[str, Any]
) -> None:
    memory = edit.memory(proposal.memory_id)
    if ruling.action == Action.MOVE:
        if not proposal.field:
            raise Refusal(_("No other field is proposed for this memory."), field="action")
        changes = {"field": proposal.field}
    reevaluation.close(edit, proposal)
    if ruling.action == Action.REJECT:
        decisions.reject(edit, memory, Reason.REVIEWER_REJECTED, proposal.reason)
    elif ruling.action != Action.APPROVE:
        decisions.correct(edit, memory, new_state(edit, memory, changes))


def resolve(edit: Edit, conflict: Conflict, action: str, changes: dict[str, Any]) -> None:
    if action == Action.KEEP_OLD:
        conflicts.keep_old(edit, conflict)
    elif action == Action.TAKE_NEW:
        conflicts.take_new(edit, conflict)
    elif action == Action.MERGE:
        merged = new_state(edit, conflict.new, changes)
        # The merged words may repeat the older side's.
        sensitivity = merged.get("sensitivity") or conflict.new.sensitivity
        merged["sensitivity"] = sensitivity or conflict.old.sensitivity
        conflicts.take_new(edit, conflict, merged)
    else:
        old_scene = changes.get("old_scene", conflict.old.scene)
        conflicts.keep_both(edit, conflict, old_scene, changes.get("new_scene", conflict.new.scene))


def new_state(edit: Edit, memory: Memory, changes: dict[str, Any]) -> dict[str, Any]:
    """The screened state for a reviewer's changes. What they left as it was does not count."""
    words = {
        key: changes[key]
        for key in ("text", "value", "field")
        if changes.get(key) and changes[key] != getattr(memory, key)
    }
    if words.keys() == {"text"} and memory.value != memory.text:
        spec, language = edit.policy.spec(memory.field), cast("Language", memory.language)
        words["value"] = spec.value_in(words["text"], memory.polarity, language) or memory.value
    state = decisions.rewording(edit, memory, **words) if words else {}
    if changes.get("scene", memory.scene) != memory.scene:
        state["scene"] = changes["scene"]
    if (until := changes.get("expires_at", memory.valid_until)) != memory.valid_until:
        if until and until <= edit.now:
            raise Refusal(_("The expiry must be in the future."), field="expires_at")
        lifetime = Lifetime.TEMPORARY if until else Lifetime.LASTING
        state |= {"valid_until": until, "lifetime": lifetime}
    if not state:
        raise Refusal(_("Nothing was changed."), field="value", code="nothing_changed")
    return state


def ask_user(edit: Edit, item: Item) -> None:
    """A question that was handed out before, and never answered, is handed out again."""
    if item.kind == Kind.CONFLICT:
        question = edit.ask(Question.Kind.CONFLICT, conflict_id=item.id)
    else:
        question = edit.ask(Question.Kind.CONFIRMATION, memory_id=item.memory_id)
    Question.objects.filter(id=question.id).update(asked_at=None)
    edit.subject.has_unasked_questions = True


def add_note(edit: Edit, memory_id: UUID, comment: str) -> None:
    author_id = staff_id(edit.actor)
    note = Note(subject=edit.subject, memory_id=memory_id, author_id=author_id, created_at=edit.now)
    edit.ring.seal(note, {"comment": mask_secrets(comment).text}).save(force_insert=True)


def pass_on(ticket: Ticket, ruling: Ruling) -> None:
    if ruling.action not in PASSED_ON:
        ticket.delete()
        return
    ticket.holder = ticket.leased_at = ticket.leased_until = None
    ticket.escalated_at = ruling.at if ruling.action == Action.ESCALATE else None
    ticket.asked_until = ruling.at + TIME_TO_ANSWER if ruling.action == Action.ASK else None
    ticket.save()


def undo(ruling: Ruling, actor: Actor) -> None:
    """Put the item back as it was, unless something newer depends on the decision."""
    if ruling.subject_id is None:
        raise Gone
    with editing(ruling.subject_id, actor) as edit:
        standing = Ruling.objects.standing().filter(item_id=ruling.item_id)
        if not standing.filter(id=ruling.id).update(undone_at=edit.now):
            raise NotAllowed(_("This decision has already been undone."), code="already_undone")
        passed_on = ruling.action in PASSED_ON
        if standing.filter(at__gt=ruling.at).exists() or (
            passed_on and find(ruling.project, ruling.item_id, ruling.kind) is None
        ):
            raise undoing.superseded()
        undoing.revert(edit, ruling.edit_id, ruling.at)
        put_back(ruling)


def put_back(undone: Ruling) -> None:
    """Return the item to whoever had it before: the queue, the admins or the user."""
    Sample.objects.filter(id=undone.item_id).update(closed_at=None)
    Ticket.objects.filter(item_id=undone.item_id).update(escalated_at=None, asked_until=None)
    earlier = Ruling.objects.standing().filter(item_id=undone.item_id).order_by("at").last()
    if earlier and earlier.subject_id and earlier.action in PASSED_ON:
        pass_on(Ticket(item_id=earlier.item_id, subject_id=earlier.subject_id), earlier)


def hear_of_undo(message: OutboxMessage) -> None:
    """A decision that was reverted from the change log no longer counts in any figure."""
    for ruling in Ruling.objects.standing().filter(edit_id=message.details["edit_id"]):
        ruling.undone_at = message.created_at
        ruling.save(update_fields=["undone_at"])
        put_back(ruling)
