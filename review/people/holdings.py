"""What is held about one subject, arranged for staff."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from profiles.decay import is_outdated
from profiles.models import Conflict, Memory, Proposal, Subject
from profiles.policy.schema import Policy
from profiles.reasons import Reason
from profiles.sealing import Keyring
from profiles.vocabulary import Status
from review.actors import actor_names
from review.revealing import Veil

NAMESPACES = {"basic": _("Basics"), "preference": _("Preferences"), "state": _("Current state")}
PENDING_SHOWN = 20
ACCESSES_SHOWN = 8


@dataclass(frozen=True)
class Line:
    memory: Memory
    is_masked: bool
    note: StrOrPromise = ""

    @property
    def namespace(self) -> StrOrPromise:
        return NAMESPACES.get(self.memory.field.partition(".")[0], _("Other"))


def readable(subject: Subject) -> QuerySet[Memory]:
    return Memory.objects.visible().filter(subject=subject).in_status(Status.values)


def held_in_order(subject: Subject, policy: Policy) -> list[Any]:
    """The ids of what the profile holds: by namespace, then as the schema lists its fields."""
    held = Memory.objects.visible().filter(subject=subject)
    rows = held.in_status([Status.ACTIVE, Status.DORMANT]).order_by("-confidence", "created_at")
    namespaces, fields = [*NAMESPACES], {name: place for place, name in enumerate(policy.fields)}

    def place(row: tuple[Any, str]) -> tuple[int, int, str]:
        namespace = row[1].partition(".")[0]
        group = namespaces.index(namespace) if namespace in namespaces else len(namespaces)
        return group, fields.get(row[1], len(fields)), row[1]

    return [memory_id for memory_id, _field in sorted(rows.values_list("id", "field"), key=place)]


def profile_lines(ids: Sequence[Any], policy: Policy, veil: Veil) -> list[Line]:
    now, places = timezone.now(), {memory_id: place for place, memory_id in enumerate(ids)}
    conflicts = Conflict.objects.open().filter(old=OuterRef("id"), new__in=Memory.objects.pending())
    stored = Memory.objects.filter(id__in=ids).annotate(is_contested=Exists(conflicts))

    def note(memory: Any) -> StrOrPromise:
        if memory.status == Status.DORMANT:
            return Status.DORMANT.label
        stale = memory.is_contested or is_outdated(memory, policy, now)
        return _("Possibly outdated") if stale else ""

    opened = sorted(Keyring().open_all(stored), key=lambda memory: places[memory.id])
    return [Line(memory, veil.mask(memory), note(memory)) for memory in opened]


def pending_of(subject: Subject) -> QuerySet[Any]:
    """Candidates, and active memories that somebody has put in doubt."""
    doubts = Proposal.objects.open().filter(memory=OuterRef("id")).order_by("created_at")
    live = Memory.objects.live().filter(subject=subject)
    doubted = live.annotate(doubt=Subquery(doubts.values("reason")[:1]))
    return doubted.filter(Q(status=Status.PENDING) | Q(doubt__isnull=False)).order_by("-updated_at")


def pending_lines(pending: Iterable[Any], veil: Veil) -> list[Line]:
    reasons = dict(Reason.choices)
    return [
        Line(memory, veil.mask(memory), reasons.get(memory.doubt) or memory.get_hold_display())
        for memory in Keyring().open_all(pending)
    ]


def recent_accesses(subject: Subject) -> list[tuple[Any, str]]:
    accesses = list(subject.accesses.order_by("-at", "-id")[:ACCESSES_SHOWN])
    names = actor_names(subject.project, ((each.actor_kind, each.actor_id) for each in accesses))
    return [(each, names[each.actor_kind, each.actor_id]) for each in accesses]
