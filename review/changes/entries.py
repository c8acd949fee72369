"""Changes with their words, as far as one member of staff may read them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import F
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from privacy.models import AccessLog
from profiles.models import Change, ChangePayload, Memory, Project
from profiles.presenting import user_ids
from profiles.reasons import Reason
from profiles.sealing import Keyring
from profiles.vocabulary import Polarity, Source, Status
from review.actors import actor_names
from review.revealing import Veil, masked

State = dict[str, Any]
Action = Change.Action
TONES: dict[str, str] = {
    **dict.fromkeys((Action.APPROVED, Action.CONFIRMED, Action.RELEASED, Action.REVIVED), "ok"),
    **dict.fromkeys((Action.CREATED, Action.REFINED, Action.CORRECTED), "accent"),
    **dict.fromkeys((Action.REJECTED, Action.HIDDEN, Action.DELETED), "danger"),
    Action.REVERTED: "warn",
}
REASONS = dict(Reason.choices)
# The parts of a state that are named when a change alters them, beside its words and status.
DETAILS = {
    "field": _("Field"),
    "polarity": _("Polarity"),
    "source": _("Source"),
    "scene": _("Scene"),
    "valid_until": _("Expires"),
}
LABELS = {"polarity": dict(Polarity.choices), "source": dict(Source.choices)}


@dataclass(frozen=True)
class Entry:
    change: Change
    actor: str
    # Empty once the subject has been erased.
    user_id: str
    # Both are None once the memory is hidden or erased; `old` also when this created it.
    old: State | None
    new: State | None
    # The memory that this one replaced, or was replaced by, in the same edit.
    counterpart: State | None
    is_masked: bool

    @property
    def tone(self) -> str:
        return TONES.get(self.change.action, "")

    @property
    def reasons(self) -> list[StrOrPromise]:
        return [REASONS.get(reason, reason) for reason in self.change.reasons]

    @property
    def former(self) -> State | None:
        """What stood before: the memory that this one replaced, or else its own old state."""
        return self.counterpart if self.counterpart and not self.gave_way else self.old

    @property
    def gave_way(self) -> bool:
        return self.change.action == Action.SUPERSEDED

    @property
    def is_reworded(self) -> bool:
        return bool(self.former and self.new and self.former["text"] != self.new["text"])

    @property
    def details(self) -> list[tuple[StrOrPromise, object, object]]:
        if not (self.old and self.new):
            return []
        return [
            (label, shown(name, self.old.get(name)), shown(name, self.new.get(name)))
            for name, label in DETAILS.items()
            if self.old.get(name) != self.new.get(name)
        ]


def shown(name: str, value: str | None) -> object:
    if name == "valid_until" and value:
        return datetime.fromisoformat(value).date()
    return LABELS.get(name, {}).get(value or "", value or "–")


def entries_of(project: Project, changes: Sequence[Change], veil: Veil) -> list[Entry]:
    """Whoever is named in them is logged as opened. The number of queries is fixed."""
    users = user_ids({change.subject_id for change in changes})
    veil.log(users, AccessLog.Action.OPENED)
    actors = actor_names(project, ((change.actor_kind, change.actor_id) for change in changes))
    counterparts = counterparts_of(changes)
    states, covered = states_of([*(c.id for c in changes), *counterparts.values()], veil)

    def entry(change: Change) -> Entry:
        own, other = states.get(change.id, {}), counterparts.get(change.id, 0)
        side = "new" if change.action == Action.SUPERSEDED else "old"
        return Entry(
            change=change,
            actor=actors[change.actor_kind, change.actor_id],
            user_id=users.get(change.subject_id, ""),
            old=own.get("old"),
            new=own.get("new"),
            counterpart=states.get(other, {}).get(side),
            is_masked=bool({change.id, other} & covered),
        )

    return list(map(entry, changes))


def counterparts_of(changes: Sequence[Change]) -> dict[int, int]:
    """Pairs the change that superseded a memory with the one that brought in its successor."""
    linked = [change for change in changes if change.related_id]
    siblings = Change.objects.filter(
        edit_id__in={change.edit_id for change in linked}, related_id__isnull=False
    )
    found: dict[tuple[UUID, UUID, UUID | None], Change] = {
        (each.edit_id, each.memory_id, each.related_id): each for each in siblings.order_by("id")
    }
    return {
        change.id: other.id
        for change in linked
        if change.related_id
        and (other := found.get((change.edit_id, change.related_id, change.memory_id)))
        and Action.SUPERSEDED in (change.action, other.action)
    }


def states_of(
    change_ids: Sequence[int], veil: Veil
) -> tuple[dict[int, dict[str, State | None]], set[int]]:
    """Each change's `old` and `new`, and which of the changes are masked."""
    readable = Memory.objects.visible().in_status(Status.values)
    stored = ChangePayload.objects.filter(change__in=change_ids, memory__in=readable)
    states, covered = {}, set()
    for payload in Keyring().open_all(stored.annotate(sensitivity=F("memory__sensitivity"))):
        sides = payload.content
        # What was sensitive then stays masked, even if the memory has since been reworded.
        sensitive = payload.sensitivity or any(s and s.get("sensitivity") for s in sides.values())
        if sensitive and not veil.is_lifted(payload.subject_id):
            sides = {name: state and masked(state) for name, state in sides.items()}
            covered.add(payload.change_id)
        states[payload.change_id] = sides
    return states, covered
