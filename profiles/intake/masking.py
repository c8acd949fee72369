"""Take out of a turn what must never be saved or sent to a model."""

from collections.abc import Sequence

from profiles.edits import Edit
from profiles.extraction.interface import Utterance
from profiles.extraction.local import local_extractor
from profiles.forgetting import is_request
from profiles.models import Turn
from profiles.reasons import Reason
from profiles.text.secrets import mask_secrets
from profiles.text.topics import BLOCKED_MASK, mask_topics


def masked_texts(edit: Edit, turns: Sequence[tuple[str, str]]) -> tuple[list[str], list[Reason]]:
    """Each (role, text) as it may be saved, and the reasons for whatever was masked."""
    policy = edit.policy
    topics = [*policy.blocked_topics, *edit.opened_subject.blocked]
    texts: list[str] = []
    reasons: dict[Reason, None] = {}
    asked = last_question(edit) if turns and turns[0][0] == Turn.Role.USER else ""
    for role, text in turns:
        masked = mask_secrets(text, asked=asked)
        allowed = mask_topics(masked.text, topics)
        if edit.subject.learning_paused:
            allowed = only_requests(edit, allowed) if role == Turn.Role.USER else ""
            reasons[Reason.PAUSED] = None
        elif role == Turn.Role.USER:
            allowed = mask_claims(
                edit, Utterance(allowed, asked), {*policy.blocked_fields, *topics}
            )
        if masked.kinds:
            reasons[Reason.SECRET] = None
        if allowed != masked.text and not edit.subject.learning_paused:
            reasons[Reason.BLOCKED] = None
        texts.append(allowed)
        asked = allowed if role == Turn.Role.ASSISTANT else ""
    return texts, list(reasons)


def last_question(edit: Edit) -> str:
    """The assistant's turn that ended the previous call, if one did."""
    if not edit.subject.turn_count:
        return ""
    last = edit.subject.turns.filter(position=edit.subject.turn_count, role=Turn.Role.ASSISTANT)
    return "".join(turn.text for turn in edit.ring.open_all(last))


def mask_claims(edit: Edit, utterance: Utterance, blocked: set[str]) -> str:
    """A blocked field or category has no fixed words, so the local extractor finds its claims."""
    policy, text = edit.policy, utterance.text
    fields = {policy.field_named(name) for name in blocked} - {None}
    categories = blocked & policy.categories.keys()
    if not fields and not categories:
        return text
    spans = {
        candidate.span
        for candidate in local_extractor().extract([utterance], policy)[0]
        if candidate.span
        and not is_request(candidate)
        and (candidate.field in fields or candidate.sensitivity in categories)
    }
    limit = len(text)
    for start, end in sorted(spans, reverse=True):
        text, limit = text[:start] + BLOCKED_MASK + text[min(end, limit) :], start
    return text


def only_requests(edit: Edit, text: str) -> str:
    """While learning is paused nothing is saved, but a request to forget must still be heard."""
    candidates = local_extractor().extract([Utterance(text)], edit.policy)[0]
    return text if any(map(is_request, candidates)) else ""
