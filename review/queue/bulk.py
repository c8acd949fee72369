"""The pages of bulk actions."""

from uuid import UUID

from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render

from review.access.permissions import ConsoleRequest, Permission, console_view
from review.models import Batch, BatchEntry
from review.queue import batches
from review.queue.forms import BatchForm, FilterForm
from review.queue.overview import frame, readable

RECENT = 20
ENTRIES_PER_PAGE = 50


@console_view(Permission.REVIEW)
def new_batch(request: ConsoleRequest) -> HttpResponse:
    project = request.project
    filters, form = FilterForm(request.GET, project.policy), BatchForm(request.POST or None)
    # A filter that does not parse must never widen the batch to everything.
    if filters.is_valid() and form.is_valid():
        form.instance.reviewer, form.instance.filters = request.user, filters.query
        made = batches.preview(project, filters.filters(request.user.pk), form.instance)
        return redirect("console:batch", project.pk, made.pk)
    started = project.review_batches.exclude(state=Batch.State.PREVIEW).order_by("-created_at")
    recent = started.select_related("reviewer").annotate(size=Count("entries"))[:RECENT]
    context = frame(request, filters) | {"batch_form": form, "recent": recent}
    return render(request, "queue/batches.html", context)


@console_view(Permission.REVIEW)
def batch(request: ConsoleRequest, batch_id: UUID) -> HttpResponse:
    project = request.project
    found = get_object_or_404(project.review_batches.select_related("reviewer"), id=batch_id)
    if (order := request.POST.get("do")) in ("run", "undo"):
        batches.start(found, request.user, undo=order == "undo")
        return redirect("console:batch", project.pk, found.pk)
    tally = dict(found.entries.values_list("result").annotate(Count("id")))
    entries = found.entries.order_by("id")
    if (result := request.GET.get("result")) in tally:
        entries = entries.filter(result=result)
    page = Paginator(entries, ENTRIES_PER_PAGE).get_page(request.GET.get("page"))
    claims = readable(request, (entry.memory_id for entry in page))
    context = {
        "batch": found,
        "policy": project.policy,
        "verb": dict(BatchForm.base_fields["action"].widget.choices)[found.action],
        "filters": FilterForm(QueryDict(found.filters), project.policy).described(),
        "size": sum(tally.values()),
        "most": batches.MOST_ITEMS,
        "tally": [(each, tally[each]) for each in BatchEntry.Result if each in tally],
        "under_way": found.state in batches.UNDER_WAY,
        "page": page,
        "rows": [(entry, claims.get(entry.memory_id)) for entry in page],
    }
    return render(
        request, "queue/batch.html#batch" if request.htmx else "queue/batch.html", context
    )
