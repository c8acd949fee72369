from typing import Any
from uuid import UUID

from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone

from profiles.models import Change, Memory, Subject
from profiles.recall.graph import graph_of
from profiles.sealing import Keyring
from profiles.vocabulary import Status, page_language
from review.access.permissions import ConsoleRequest, Permission, console_view
from review.people import holdings
from review.people.drawing import Value, draw
from review.people.lookup import LookupForm
from review.people.timeline import events_of, moments
from review.queue.cards import ADJUSTMENTS
from review.revealing import MASK, Veil

PROFILE_PAGE, GRAPH_PAGE, TIMELINE_PAGE = 200, 500, 50
RECENT_PEOPLE, RECENT_CHANGES = 10, 500


@console_view(Permission.VIEW_PEOPLE)
def people(request: ConsoleRequest) -> HttpResponse:
    form = LookupForm(request.POST if request.method == "POST" else None, request.project)
    if form.is_valid():
        return redirect("console:person", request.project.pk, form.cleaned_data["user_id"].id)
    context = {"form": form, "recent": recently_changed(request)}
    return render(request, "people/lookup.html", context, status=422 if form.errors else 200)


def recently_changed(request: ConsoleRequest) -> list[tuple[Subject, Any]]:
    """By their random ids, so that the list names nobody."""
    newest = Change.objects.filter(project_id=request.project.id).order_by("-at", "-id")
    changed_at: dict[UUID, Any] = {}
    for subject_id, at in newest.values_list("subject_id", "at")[:RECENT_CHANGES]:
        changed_at.setdefault(subject_id, at)
    shown = Q(memories__hidden_at=None)
    in_use = set(Subject.objects.in_use().filter(id__in=changed_at).values_list("id", flat=True))
    subjects = Subject.objects.filter(id__in=[i for i in changed_at if i in in_use][:RECENT_PEOPLE])
    counted = subjects.annotate(
        active=Count("memories", shown & Q(memories__status=Status.ACTIVE)),
        pending=Count("memories", shown & Q(memories__status=Status.PENDING)),
    )
    return sorted(((s, changed_at[s.id]) for s in counted), key=lambda pair: pair[1], reverse=True)


def opened(request: ConsoleRequest, subject_id: UUID) -> tuple[Subject, Veil]:
    found = Keyring().open_all(request.project.subjects.filter(id=subject_id, erased_at=None))
    if not found:
        raise Http404
    veil = Veil.of(request)
    veil.log_opening(subject_id)
    return found[0], veil


@console_view(Permission.VIEW_PEOPLE)
def profile(request: ConsoleRequest, subject_id: UUID) -> HttpResponse:
    (subject, veil), policy = opened(request, subject_id), request.project.policy
    held = Paginator(holdings.held_in_order(subject, policy), PROFILE_PAGE)
    page, pending = held.get_page(request.GET.get("page")), holdings.pending_of(subject)
    lines = holdings.profile_lines(list(page), policy, veil)
    waiting = holdings.pending_lines(pending[: holdings.PENDING_SHOWN], veil)
    context = {
        "subject": subject,
        "page": page,
        "lines": lines,
        "pending": waiting,
        "pending_count": pending.count(),
        "consents": [
            (label.in_language(page_language()), name in subject.consents)
            for name, label in policy.categories.items()
        ],
        "guests": subject.guests.filter(erased_at=None).order_by("created_at"),
        "accesses": holdings.recent_accesses(subject),
        "is_masked": any(line.is_masked for line in (*lines, *waiting)),
    }
    return render(request, "people/profile.html", context)


@console_view(Permission.VIEW_PEOPLE)
def graph(request: ConsoleRequest, subject_id: UUID) -> HttpResponse:
    subject, veil = opened(request, subject_id)
    values = graph_values(request, subject, veil)
    page = Paginator(values, GRAPH_PAGE).get_page(request.GET.get("page"))
    context = {
        "subject": subject,
        "page": page,
        "timeline": reverse("console:person_timeline", args=[request.project.pk, subject.pk]),
        "drawing": draw(list(page)),
        "is_masked": any(value.is_masked for value in page),
    }
    return render(request, "people/graph.html", context)


def graph_values(request: ConsoleRequest, subject: Subject, veil: Veil) -> list[Value]:
    found = graph_of(request.project, subject, language=page_language())
    labels = {node["id"]: node["label"] for node in found["nodes"]}
    edges = {edge["to"]: edge for edge in found["edges"] if "polarity" in edge}
    plain = {
        str(each) for each in subject.memories.filter(sensitivity="").values_list("id", flat=True)
    }
    values = []
    for memory_id in map(str, holdings.held_in_order(subject, request.project.policy)):
        if edge := edges.get(memory_id):
            is_masked = memory_id not in plain and not veil.is_lifted(subject.id)
            label, field = MASK if is_masked else labels[memory_id], edge["from"]
            values.append(Value(memory_id, field, labels[field], label, edge, is_masked))
    return values


@console_view(Permission.VIEW_PEOPLE)
def timeline(
    request: ConsoleRequest, subject_id: UUID, memory_id: UUID | None = None
) -> HttpResponse:
    subject, veil = opened(request, subject_id)
    memory = one_memory(subject, memory_id) if memory_id else None
    page = Paginator(moments(subject, memory), TIMELINE_PAGE).get_page(request.GET.get("page"))
    events = events_of(subject, list(page), veil)
    covered = memory is not None and veil.mask(memory)
    context = {
        "subject": subject,
        "memory": memory,
        "status": memory and Status(memory.status_at(timezone.now())),
        "adjustments": memory and [(ADJUSTMENTS.get(n, n), a) for n, a in memory.adjustments],
        "page": page,
        "events": events,
        "is_masked": covered or any(event.is_masked for event in events),
    }
    return render(request, "people/timeline.html", context)


def one_memory(subject: Subject, memory_id: UUID) -> Memory:
    found = Keyring().open_all(holdings.readable(subject).filter(id=memory_id))
    if not found:
        raise Http404
    return found[0]
