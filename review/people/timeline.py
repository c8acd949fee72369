"""What a user said and what became of it, as one list: the answer to "how did you know that?"."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import BigIntegerField, Exists, OuterRef, QuerySet, UUIDField, Value
from django.db.models.functions import Cast

from profiles.models import Change, Evidence, Memory, Subject
from profiles.sealing import Keyring
from review.changes.entries import Entry, entries_of
from review.people.holdings import readable
from review.revealing import Veil, masked

# A time, and either a change's id or a piece of evidence's.
Moment = tuple[Any, int, UUID | None]


@dataclass(frozen=True)
class Quote:
    evidence: Evidence
    is_masked: bool

    @property
    def speaker(self) -> object:
        return dict(Change.ActorKind.choices).get(self.evidence.speaker, self.evidence.speaker)


def moments(subject: Subject, memory: Memory | None) -> QuerySet[Any, Any]:
    """Newest first. At the same instant, evidence comes before the change that it caused."""
    changes = Change.objects.filter(subject_id=subject.id)
    evidence = Evidence.objects.filter(subject=subject, memory__in=readable(subject))
    if memory:
        changes, evidence = changes.filter(memory_id=memory.id), evidence.filter(memory=memory)
    no_change, no_evidence = Cast(Value(0), BigIntegerField()), Cast(Value(None), UUIDField())
    changed = changes.annotate(quote=no_evidence).values_list("at", "id", "quote")
    said = evidence.order_by().values_list("said_at", no_change, "id")
    return changed.union(said, all=True).order_by("-at", "-id", "quote")


def events_of(subject: Subject, chosen: Sequence[Moment], veil: Veil) -> list[Entry | Quote]:
    changes = Change.objects.filter(id__in=[change_id for _, change_id, _ in chosen])
    events: dict[object, Entry | Quote] = {
        entry.change.id: entry for entry in entries_of(subject.project, list(changes), veil)
    }
    # A quote can run on into something sensitive that was said in the same breath.
    same_turn = Evidence.objects.filter(turn_id=OuterRef("turn_id"), memory__sensitivity__gt="")
    stored = Evidence.objects.filter(id__in=[each for *_, each in chosen if each])
    stored_with_risk = stored.select_related("memory").annotate(beside_sensitive=Exists(same_turn))
    for evidence in Keyring().open_all(stored_with_risk):
        sensitive = evidence.memory.sensitivity or evidence.beside_sensitive
        if is_masked := bool(sensitive) and not veil.is_lifted(subject.id):
            evidence.content = masked(evidence.content)
        events[evidence.id] = Quote(evidence, is_masked)
    keys = (evidence_id or change_id for _, change_id, evidence_id in chosen)
    return [events[key] for key in keys if key in events]
