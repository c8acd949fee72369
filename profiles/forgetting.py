"""Hide memories at once. Erasing them is the privacy app's work, which the outbox sets off."""

from collections.abc import Callable, Sequence
from functools import partial
from uuid import UUID

from profiles import outbox, session_state, tombstones, vectors
from profiles.candidates import Candidate, Flag
from profiles.edits import Actor, Edit, editing
from profiles.errors import Gone
from profiles.gate.terms import Origin, Verdict
from profiles.models import Change, Memory, Question
from profiles.policy.schema import Policy
from profiles.reasons import Reason
from profiles.text.topics import mentions_topic
from profiles.vocabulary import ADMITTED, LIVE, Status, normalised
from profiles.writes import readmit

# Hiding a whole profile on a misreading costs too much for an even chance to do it.
ERASE_FROM = 0.7
# A description names the memories closest to it, if any is close at all.
NAMED_FROM = 0.5
NAMED_WITHIN = 0.08
# What "forget that" points back to.
POINTERS = {"", "that", "this", "it", "这个", "那个", "这件事", "这条", "刚才"}


def hide(edit: Edit, opened: Sequence[Memory], reason: Reason = Reason.ERASURE) -> None:
    """Stop all use of these memories, and of whatever could hold a copy of their words."""
    for memory in opened:
        edit.change(memory, Change.Action.HIDDEN, [reason], {"hidden_at": edit.now})
    tombstones.bury_memories(edit.subject, opened, edit.now)
    session_state.clear(edit)
    edit.subject.forgot_at = edit.now
    edit.subject.stored_answers.update(sealed=b"")
    edit.touch()


def delete_memories(subject_id: UUID, memory_ids: Sequence[UUID], *, actor: Actor) -> None:
    with editing(subject_id, actor) as edit:
        memories = edit.subject.memories.filter(id__in=memory_ids, hidden_at=None)
        if not (opened := edit.ring.open_all(memories)):
            raise Gone
        hide_for_erasure(edit, opened)


def hide_for_erasure(edit: Edit, opened: Sequence[Memory]) -> None:
    hide(edit, opened)
    edit.announce(
        outbox.MEMORIES_DELETED,
        memory_ids=[str(memory.id) for memory in opened],
        actor_kind=edit.actor.kind,
        actor_id=edit.actor.id,
    )


def is_request(candidate: Candidate) -> bool:
    return bool(candidate.flags & {Flag.FORGET, Flag.ERASE})


def why_ignored(request: Candidate, origin: Origin, policy: Policy) -> Reason | None:
    if origin.imported:
        return Reason.IMPORTED_REQUEST
    if request.flags & {Flag.NOT_REAL, Flag.PLANTED, Flag.OTHER_PERSON}:
        return Reason.NOT_REAL
    floor = ERASE_FROM if Flag.ERASE in request.flags else policy.limits.drop_below
    return Reason.TOO_UNSURE if request.confidence < floor else None


def obey(edit: Edit, request: Candidate, origin: Origin) -> tuple[Verdict, Reason]:
    """Act on "forget that I…" or "delete my data". No rule and no pause is consulted."""
    if reason := why_ignored(request, origin, edit.policy):
        return Verdict.DROPPED, reason
    everything = Flag.ERASE in request.flags
    memories = edit.ring.open_all(edit.subject.memories.filter(hidden_at=None))
    cosines = partial(vectors.similarities, edit.ring, edit.subject.id, [m.id for m in memories])
    named = named_by(request, memories, origin, edit.policy, cosines)
    hide(edit, named, Reason.DELETION_REQUEST)
    if not named and not everything:
        return Verdict.DROPPED, Reason.NOTHING_MATCHED
    question = edit.ask(
        Question.Kind.ERASE if everything else Question.Kind.FORGET,
        hidden_ids=[memory.id for memory in named],
        turn_id=origin.turn_id,
    )
    edit.announce(outbox.DELETION_ASKED, question_id=str(question.id))
    return Verdict.HIDDEN, Reason.DELETION_REQUEST


def named_by(
    request: Candidate,
    memories: Sequence[Memory],
    origin: Origin,
    policy: Policy,
    similarities: Callable[[vectors.Vector], dict[UUID, float]],
) -> list[Memory]:
    """The memories that a request names: by their value, or else by their field or meaning."""
    words = request.value
    if Flag.ERASE in request.flags or not memories:
        return list(memories)
    if normalised(words) in POINTERS:
        recent = [m for m in memories if m.said_at >= origin.said_at - policy.limits.session_gap]
        latest = max((memory.said_at for memory in recent), default=None)
        return [memory for memory in recent if memory.said_at == latest]
    by_value = [
        memory
        for memory in memories
        if (len(memory.value) > 1 and mentions_topic(words, [memory.value]))
        or mentions_topic(memory.text, [words])
    ]
    if by_value:
        return by_value
    query = vectors.embed(words)
    cosines = similarities(query)
    for field in {memory.field for memory in memories}:
        spec = policy.spec(field)
        names = [spec.label.en, spec.label.zh, spec.description.replace("the user", "I")]
        closeness = max(float(vectors.embed(name) @ query) for name in names if name)
        cosines |= {
            m.id: max(closeness, cosines.get(m.id, 0)) for m in memories if m.field == field
        }
    floor = max(NAMED_FROM, max(cosines.values()) - NAMED_WITHIN)
    return [memory for memory in memories if cosines[memory.id] >= floor]


def unhide(edit: Edit, memory_ids: Sequence[UUID]) -> None:
    hidden = edit.subject.memories.filter(id__in=memory_ids, hidden_at__isnull=False)
    restored, reason = Change.Action.RESTORED, Reason.REQUEST_WITHDRAWN
    for memory in edit.ring.open_all(hidden.order_by("said_at")):
        if memory.status in LIVE and memory.status != Status.DORMANT:
            lifted = ADMITTED if memory.status == Status.ACTIVE else ()
            readmit(edit, memory, restored, reason, {"hidden_at": None}, lifted)
        else:
            edit.change(memory, restored, [reason], {"hidden_at": None})
