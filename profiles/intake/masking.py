"""Take out of a turn what must never be saved or sent to a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from profiles.extraction.interface import Utterance
from profiles.extraction.local import local_extractor
from profiles.forgetting import is_request
from profiles.gate.terms import Standing
from profiles.models import Turn
from profiles.policy.schema import Policy
from profiles.reasons import Reason
from profiles.text.secrets import Masked, mask_secrets, request_for_secrets
from profiles.text.topics import BLOCKED_MASK, mask_topics


@dataclass(frozen=True)
class Spoken:
    role: str
    text: str

    @cached_property
    def masked(self) -> Masked:
        """Without the secrets that show in it alone, whatever was said before."""
        return mask_secrets(self.text)

    def masked_after(self, asked: str) -> Masked:
        return mask_secrets(self.text, asked) if request_for_secrets(asked) else self.masked


def masked_texts(
    turns: Sequence[Spoken], standing: Standing, asked: str = ""
) -> tuple[list[str], list[Reason]]:
    """Each turn's text as it may be saved, and the reasons for whatever was masked.

    `asked` is the assistant's turn before the first.
    """
    texts: list[str] = []
    reasons: dict[Reason, None] = {}
    for turn in turns:
        masked, by_user = turn.masked_after(asked), turn.role == Turn.Role.USER
        allowed = mask_topics(masked.text, standing.blocked_topics)
        if standing.learning_paused:
            allowed = only_requests(allowed, standing.policy) if by_user else ""
            reasons[Reason.PAUSED] = None
        elif by_user:
            allowed = mask_claims(Utterance(allowed, asked), standing)
        if masked.kinds:
            reasons[Reason.SECRET] = None
        if allowed != masked.text and not standing.learning_paused:
            reasons[Reason.BLOCKED] = None
        texts.append(allowed)
        # Not as it is saved: a question that is masked for its topic still gets its answer.
        asked = "" if by_user else masked.text
    return texts, list(reasons)


def mask_claims(utterance: Utterance, standing: Standing) -> str:
    """A blocked field or category has no fixed words, so the local extractor finds its claims."""
    policy, text, blocked = standing.policy, utterance.text, standing.blocked_names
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


def only_requests(text: str, policy: Policy) -> str:
    """While learning is paused nothing is saved, but a request to forget must still be heard."""
    candidates = local_extractor().extract([Utterance(text)], policy)[0]
    return text if any(map(is_request, candidates)) else ""
