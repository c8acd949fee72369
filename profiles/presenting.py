"""Memories and their changes as the API and exports give them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from profiles.decay import is_outdated
from profiles.gate.terms import Decision, Verdict
from profiles.models import Change, ChangePayload, Conflict, Evidence, Memory, Subject
from profiles.policy.schema import Policy
from profiles.sealing import Keyring
from profiles.vocabulary import Status

Json = dict[str, Any]
SHOWN_STATE = ("text", "value", "field", "polarity", "status", "confidence", "scene")


def memories_json(memories: Iterable[Memory], policy: Policy) -> list[Json]:
    """Opens stored memories and their evidence in a fixed number of queries."""
    ring = Keyring()
    opened = ring.open_all(memories)
    evidence: dict[UUID, list[Evidence]] = defaultdict(list)
    for each in ring.open_all(Evidence.objects.filter(memory__in=opened)):
        evidence[each.memory_id].append(each)
    rivals = conflict_partners(opened)
    return [memory_json(m, policy, evidence[m.id], rivals[m.id]) for m in opened]


def decided_json(decision: Decision, policy: Policy) -> Json:
    """The memory that a direct write led to, even where it is session state and has no row."""
    memory = decision.memory
    if memory.sealed and (stored := memories_json([memory], policy)):
        return stored[0]
    memory.created_at = memory.updated_at = timezone.now()
    status = Status.ACTIVE if decision.verdict == Verdict.SESSION else Status.REJECTED
    return memory_json(memory.assign({"status": status, "expires_at": memory.valid_until}), policy)


def conflict_partners(memories: Sequence[Memory]) -> dict[UUID, list[UUID]]:
    partners: dict[UUID, list[UUID]] = defaultdict(list)
    conflicts = Conflict.objects.open().filter(subject__in={m.subject_id for m in memories})
    unexpired = Q(new__expires_at=None) | Q(new__expires_at__gt=timezone.now())
    for old, new in conflicts.filter(unexpired).values_list("old", "new"):
        partners[old].append(new)
        partners[new].append(old)
    return partners


def memory_json(
    memory: Memory,
    policy: Policy,
    evidence: Sequence[Evidence] = (),
    conflicts_with: Sequence[UUID] = (),
) -> Json:
    now = timezone.now()
    status = memory.status_at(now)
    contested = status == Status.ACTIVE and bool(conflicts_with)
    return {
        "id": memory.id,
        "text": memory.text,
        "field": memory.field,
        "value": memory.value,
        "polarity": memory.polarity,
        "status": status,
        "hold": memory.hold if status == Status.PENDING else None,
        "lifetime": memory.lifetime,
        "source": memory.source,
        "confidence": memory.confidence,
        "adjustments": [{"name": name, "amount": amount} for name, amount in memory.adjustments],
        "possibly_outdated": contested or is_outdated(memory, policy, now),
        "language": memory.language,
        "scene": memory.scene or None,
        "visible_to": memory.visible_to,
        "sensitivity": memory.sensitivity or None,
        "metadata": memory.metadata,
        "version": memory.version,
        "evidence": [
            {
                "quote": each.quote,
                "at": each.said_at,
                "source": each.source,
                "speaker": each.speaker,
            }
            for each in evidence
        ],
        "conflicts_with": conflicts_with,
        "dated": memory.content.get("dated"),
        "said_at": memory.said_at,
        "created_at": memory.created_at,
        "updated_at": memory.updated_at,
        "expires_at": memory.expires_at,
    }


def user_ids(subject_ids: Collection[UUID]) -> dict[UUID, str]:
    """The caller's ids of those subjects that have not been erased."""
    subjects = Subject.objects.in_use().filter(id__in=subject_ids).only("sealed")
    return {subject.id: subject.user_id for subject in Keyring().open_all(subjects)}


def change_header_json(change: Change) -> Json:
    """For other systems. Not even the field is in it, as that can tell of health or faith."""
    return {
        "id": change.id,
        "memory_id": str(change.memory_id),
        "action": change.action,
        "status": change.new_status or None,
        "version": change.memory_version,
        "at": change.at.isoformat(),
    }


def changes_json(changes: Sequence[Change]) -> list[Json]:
    """`old` and `new` are null once their memory is hidden or erased."""
    ring = Keyring()
    visible = Memory.objects.visible()
    stored = ChangePayload.objects.filter(change__in=changes, memory__in=visible)
    payloads = {payload.change_id: payload.content for payload in ring.open_all(stored)}
    related = ring.open_all(visible.filter(id__in=[c.related_id for c in changes if c.related_id]))
    words = {m.id: {"id": m.id, "text": m.text, "value": m.value} for m in related}

    def side(change: Change, name: str) -> Json | None:
        state = payloads.get(change.id, {}).get(name)
        return state and {key: state[key] for key in SHOWN_STATE}

    return [
        {
            "id": change.id,
            "memory_id": change.memory_id,
            "action": change.action,
            "field": change.field,
            "old": side(change, "old"),
            "new": side(change, "new"),
            "related": words.get(change.related_id) if change.related_id else None,
            "actor": {"kind": change.actor_kind, "id": change.actor_id or None},
            "source": change.source,
            "rule_id": change.rule_id or None,
            "policy_version": change.policy_version,
            "reasons": change.reasons,
            "confidence": change.confidence,
            "version": change.memory_version,
            "at": change.at,
        }
        for change in changes
    ]
