"""Write one memory that a program or a person states outright."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from dataclasses import field as default
from datetime import datetime
from typing import Any
from uuid import UUID

import orjson
from django.db.models import Max
from django.utils.translation import gettext as _

from profiles.candidates import NOTE_FIELD, Candidate, Flag
from profiles.edits import Actor, Edit, editing_user
from profiles.errors import Refusal, Stale
from profiles.extraction.reading import read_statements
from profiles.gate.terms import Decision, Origin, Verdict
from profiles.intake.sessions import session_at
from profiles.judging import Embeddings, embeddings_of
from profiles.models import Project
from profiles.policy.routing import route
from profiles.policy.schema import Policy
from profiles.policy.values import expectation, typed_value
from profiles.reasons import Reason
from profiles.text.secrets import mask_secrets
from profiles.vocabulary import (
    GUESSES,
    Language,
    Lifetime,
    Polarity,
    Source,
    Status,
    Trigger,
    language_of,
)
from profiles.writes import Writer


@dataclass(frozen=True, kw_only=True)
class Statement:
    """Either `text`, which is kept as written, or `field` and `value`."""

    text: str = ""
    field: str = ""
    value: str = ""
    polarity: Polarity = Polarity.POSITIVE
    # Of the sentence made for a value; by default, the value's own.
    language: Language | None = None
    source: Source = Source.STATED
    confidence: float = 1.0
    at: datetime | None = None
    session_id: str | None = None
    agent: str = ""
    event_type: str = ""
    # Any of `scene`, `visible_to`, `metadata`, `valid_until` and `lifetime`.
    given: dict[str, Any] = default(default_factory=dict)
    # The id of a memory that this corrects.
    contradicts: UUID | None = None


def write_statement(
    project: Project,
    user_id: str,
    statement: Statement,
    *,
    actor: Actor,
    field_version: int | None = None,
) -> Decision:
    """Raises Refusal, with the gate's reason, for a statement that is not kept."""
    (candidate,) = candidates_of([statement], project.policy)
    embeddings = embeddings_of([candidate.text])
    with editing_user(project, user_id, actor) as edit:
        if field_version is not None:
            check_field_version(edit, target_field(statement, edit.policy), field_version)
        return keep(edit, statement, candidate, embeddings)


def keep(
    edit: Edit,
    statement: Statement,
    candidate: Candidate,
    embeddings: Embeddings | None = None,
) -> Decision:
    refuse_secrets(statement.given.get("metadata"))
    said_at = min(statement.at or edit.now, edit.now)
    origin = Origin(
        said_at=said_at,
        session=session_at(edit, statement.session_id, said_at),
        speaker=statement.agent or edit.actor.kind,
        given=statement.given,
        contradicts=edit.memory(statement.contradicts) if statement.contradicts else None,
    )
    if not edit.subject.turn_count:
        edit.subject.language = candidate.language
    edit.subject.last_seen_at = edit.now
    decision = Writer(edit, origin, embeddings).consider([candidate])[-1][1]
    if decision.verdict == Verdict.DROPPED:
        raise refused(decision.reasons[0], candidate, edit.policy)
    return decision


def refused(reason: Reason, candidate: Candidate, policy: Policy) -> Refusal:
    message = _("Not stored: %(reason)s.") % {"reason": reason.label}
    field = "text" if Flag.AS_WRITTEN in candidate.flags else "value"
    if reason == Reason.INVALID_VALUE:
        message += f" It must be {expectation(policy.spec(route(policy, candidate)[0]))}."
    named = {
        Reason.UNKNOWN_FIELD: "field",
        Reason.SOURCE_NOT_ALLOWED: "source",
        Reason.TOO_UNSURE: "confidence",
    }
    return Refusal(message, field=named.get(reason, field), code=reason)


def refuse_secrets(metadata: dict[str, Any] | None) -> None:
    if metadata and mask_secrets(orjson.dumps(metadata).decode()).kinds:
        message = _("Not stored: %(reason)s.") % {"reason": Reason.SECRET.label}
        raise Refusal(message, field="metadata", code=Reason.SECRET)


def check_field_version(edit: Edit, field: str, expected: int) -> None:
    """A field's version is the profile's at the last change to any of its active values."""
    active = edit.subject.memories.live().filter(field=field, status=Status.ACTIVE)
    current = active.aggregate(version=Max("profile_version"))["version"] or 0
    if current != expected:
        raise Stale("field", current)


def candidates_of(statements: Sequence[Statement], policy: Policy) -> list[Candidate]:
    """Read statements for what the screen needs: their sensitivity, and a field for bare text."""
    drafts = [worded(statement, policy) for statement in statements]
    candidates = []
    readings = read_statements([draft.text for draft in drafts], policy) if drafts else []
    for statement, draft, reading in zip(statements, drafts, readings, strict=True):
        candidate = replace(draft, sensitivity=reading.sensitivity, flags=frozenset(reading.flags))
        if reading.sensitivity and not statement.text:
            # A template's own words can sound sensitive, so the value alone has the last word.
            bare = read_statements([draft.value], policy)[0]
            candidate = replace(candidate, sensitivity=bare.sensitivity)
        if not statement.field:
            fits = takes_text(policy, reading.field, reading.value, statement.source)
            candidate = replace(
                candidate,
                field=reading.field if fits else NOTE_FIELD,
                value=reading.value,
                polarity=reading.polarity,
                sensitivity=reading.sensitivity or policy.spec(reading.field).sensitivity,
                flags=candidate.flags | {Flag.AS_WRITTEN},
            )
        candidates.append(candidate)
    return candidates


def worded(statement: Statement, policy: Policy) -> Candidate:
    """It keeps the caller's name for the field, which rules match on, but its target's sentence."""
    if statement.event_type or statement.source == Source.EVENT:
        trigger = Trigger.EXTERNAL_EVENT
    else:
        trigger = Trigger.NER_ENTITY if statement.source in GUESSES else Trigger.SLOT_FILLING
    bare = Candidate(
        field=statement.field,
        value=statement.value,
        text=statement.text,
        quote=statement.text,
        language=statement.language or language_of(statement.text or statement.value),
        confidence=statement.confidence,
        polarity=statement.polarity,
        source=statement.source,
        trigger=trigger,
    )
    spec = policy.spec(route(policy, bare, statement.event_type)[0])
    value = typed_value(spec, bare.value) or bare.value
    text = bare.text or spec.sentence(value, bare.polarity, bare.language)
    return replace(bare, value=value, text=text, quote=text)


def target_field(statement: Statement, policy: Policy) -> str:
    return route(policy, worded(statement, policy), statement.event_type)[0]


def takes_text(policy: Policy, field: str, value: str, source: Source) -> bool:
    """A guessed field must not be what refuses the text or cuts its life short, unless blocked."""
    spec = policy.fields.get(field)
    if spec is None or spec.lifetime != Lifetime.LASTING or spec.ttl:
        return field in policy.blocked_fields
    return source in spec.allowed_sources and typed_value(spec, value) is not None
