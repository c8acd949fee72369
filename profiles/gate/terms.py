"""What the gate is given, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Self
from uuid import UUID

from django.db.models import TextChoices
from django.utils.translation import gettext_lazy as _

from profiles.models import Memory, Session, Subject
from profiles.policy.schema import Policy
from profiles.reasons import Reason
from profiles.text.topics import mentions_topic
from profiles.vocabulary import Hold, Relation, Status


@dataclass(frozen=True, kw_only=True)
class Origin:
    """Where, when and how a candidate arrived."""

    said_at: datetime
    session: Session | None = None
    turn_id: UUID | None = None
    # The turn has not been written yet, so its claims take their ids from it.
    is_queued: bool = False
    speaker: str = "user"
    extractor: str = ""
    event_type: str = ""
    imported: bool = False
    # The conversation's scene, which only some fields keep; a direct write's always holds.
    scene: str = ""
    # State that the caller sets outright, such as `scene`, `metadata` or `valid_until`.
    given: dict[str, Any] = field(default_factory=dict)
    # What is learned from it lasts no longer than this.
    until: datetime | None = None
    # The memory that the caller says is wrong. The gate still decides whether it gives way.
    contradicts: Memory | None = None


@dataclass(frozen=True, kw_only=True)
class Standing:
    """What is so of the subject at this moment."""

    policy: Policy
    now: datetime
    consents: Sequence[str] = ()
    blocked: Sequence[str] = ()
    learning_paused: bool = False
    memory_count: int = 0
    # The fields that this message has already made active.
    filled_fields: frozenset[str] = frozenset()
    # This very fact was erased after it was said.
    erased_since: bool = False

    @classmethod
    def of(cls, opened: Subject, policy: Policy, now: datetime) -> Self:
        return cls(
            policy=policy,
            now=now,
            consents=opened.consents,
            blocked=opened.blocked,
            learning_paused=opened.learning_paused,
        )

    @property
    def blocked_topics(self) -> list[str]:
        """The policy's and the user's own, to be looked for as words."""
        return [*self.policy.blocked_topics, *self.blocked]

    @property
    def blocked_names(self) -> set[str]:
        """Any of these may name a field, an event's key or a sensitive category."""
        return {*self.policy.blocked_fields, *self.blocked_topics}

    def blocks(self, text: str, field: str, *other_names: str | None) -> bool:
        names = {field, field.rpartition(".")[2], *other_names}
        return bool(names & self.blocked_names) or mentions_topic(text, self.blocked_topics)


@dataclass(frozen=True)
class Match:
    """What a claim is to one memory."""

    memory: Memory
    relation: Relation
    sure: bool = True
    # For a repeat: the sessions and the normalised quotes that already bear the memory out.
    sessions: frozenset[UUID] = frozenset()
    quotes: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Placement:
    """The status that a memory is to have, and what that does to others."""

    status: Status
    reasons: tuple[Reason, ...]
    hold: Hold | None = None
    supersedes: tuple[Memory, ...] = ()
    conflicts: tuple[tuple[Memory, Reason], ...] = ()
    superseded_by: Memory | None = None


class Verdict(TextChoices):
    ACTIVATED = "activated", _("Activated")
    HELD = "held", _("Held")
    CONFLICT = "conflict", _("Opened a conflict")
    MERGED = "merged", _("Merged with a memory")
    REFINED = "refined", _("Refined a memory")
    ARCHIVED = "archived", _("Kept as history")
    SESSION = "session", _("Session state")
    HIDDEN = "hidden", _("Hid memories")
    DELETED = "deleted", _("Deleted memories")
    DROPPED = "dropped", _("Dropped")


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    reasons: tuple[Reason, ...]
    # The candidate as an unsaved memory.
    claim: Memory
    placement: Placement | None = None
    # The memory that the claim repeats or refines, and how that changes it.
    target: Memory | None = None
    changes: dict[str, Any] = field(default_factory=dict)
    # What session state overlays, or what a rule deletes.
    affected: tuple[Memory, ...] = ()

    @property
    def memory(self) -> Memory:
        return self.target or self.claim

    def outcome(self) -> dict[str, Any]:
        """What callers are told. It holds no words of the user's, so it can be stored in clear."""
        saved = self.verdict not in (Verdict.DROPPED, Verdict.SESSION, Verdict.DELETED)
        return {
            "decision": self.verdict,
            "reasons": list(self.reasons),
            "field": self.claim.field,
            "source": self.claim.source,
            "confidence": self.claim.confidence,
            "rule_id": self.claim.rule_id or None,
            "memory_id": str(self.memory.id) if saved else None,
        }
