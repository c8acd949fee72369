"""The queue seen whole: its sections, its counts, and its items as a list."""

from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django.core.cache import cache
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse

from privacy.models import AccessLog
from profiles.models import Memory
from profiles.sealing import Keyring
from review.access.permissions import ConsoleRequest, Permission, console_view
from review.models import Kind
from review.queue.budget import decided_today
from review.queue.forms import FilterForm
from review.queue.lanes import Stage
from review.queue.waiting import backlog, waiting
from review.revealing import Veil

LISTED = 100
# Counting a long queue takes a while, and one decision hardly changes its count.
LONG, LONG_COUNT_SECONDS = 2000, 60
WORKED = (Stage.OPEN, Stage.SKIPPED, Stage.ESCALATED)
WATCHED = (Stage.WITH_USER, Stage.POOL)
SECTIONS: dict[str, tuple[Stage, ...]] = {Kind.AUDIT: WORKED[:2], Kind.CONFLICT: WORKED}
DESKS = {"": "queue", Kind.CONFLICT: "conflicts", Kind.AUDIT: "audits"}


def frame(request: ConsoleRequest, form: FilterForm, *, as_list: bool = False) -> dict[str, Any]:
    """What the desk and the list share: the tabs, the filters and the links between the two."""
    current = form.chosen.get("stage", Stage.OPEN)
    kind = form.only_kind
    desk = DESKS[kind]

    def url(name: str, stage: str = current) -> str:
        query = form.chosen | {"stage": "" if stage == Stage.OPEN else stage}
        if kind and name != desk:
            query["kind"] = kind
        given = {key: value for key, value in query.items() if value}
        return reverse(f"console:{name}", args=[request.project.pk], query=given)

    stages = SECTIONS.get(kind, WORKED + WATCHED)
    return {
        "form": form,
        "stage": current,
        "policy": request.project.policy,
        "links": [
            {
                "label": stage.label,
                "url": url("queue_list" if as_list or stage in WATCHED else desk, stage),
                "current": stage == current,
            }
            for stage in stages
        ],
        "urls": {name: url(name) for name in ("queue", "queue_list", "queue_counts", "batches")},
    }


@console_view(Permission.REVIEW)
def counts(request: ConsoleRequest) -> HttpResponse:
    project = request.project
    form = FilterForm(request.GET, project.policy)
    key = f"backlog:{project.pk}:{request.user.pk}:{form.query}"
    if (found := cache.get(key)) is None:
        counted = backlog(project, form.filters(request.user.pk))
        found = {"total": counted.total, "overdue": counted.overdue}
        if counted.total >= LONG:
            cache.set(key, found, LONG_COUNT_SECONDS)
    today = {"decided": decided_today(project), "budget": project.policy.review.daily_budget}
    return render(request, "queue/frame.html#counts", found | today)


@console_view(Permission.REVIEW)
def listing(request: ConsoleRequest) -> HttpResponse:
    form = FilterForm(request.GET, request.project.policy)
    filters = form.filters(request.user.pk)
    items = [] if form.errors else waiting(request.project, filters, limit=LISTED + 1)
    shown = items[:LISTED]
    claims = readable(request, (item.memory_id for item in shown if item.kind != Kind.AUDIT))
    rows = [
        (item, None if item.kind == Kind.AUDIT else claims.get(item.memory_id)) for item in shown
    ]
    context = {"rows": rows, "has_more": len(items) > LISTED}
    return render(request, "queue/list.html", frame(request, form, as_list=True) | context)


def readable(request: ConsoleRequest, ids: Iterable[UUID | None]) -> dict[UUID | None, Memory]:
    """These memories, opened, masked where they must be, and logged as seen."""
    stored = Memory.objects.visible().filter(project=request.project, id__in=[*filter(None, ids)])
    opened, veil = Keyring().open_all(stored), Veil.of(request)
    seen = [memory.subject_id for memory in opened if not veil.mask(memory)]
    veil.log(seen, AccessLog.Action.REVIEWED)
    return {memory.id: memory for memory in opened}
