from collections.abc import Callable
from datetime import timedelta

from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from review.access.permissions import ConsoleRequest, Permission, console_view
from review.models import Audited, Fault, Kind
from review.models.queue import RulingQuerySet
from review.quality import sampling
from review.quality.measures import Share, kappa, upheld_by
from review.queue.lanes import SAMPLE_LIFE, Filters
from review.queue.waiting import backlog
from review.templatetags.queue import field_label

PERIOD = timedelta(days=90)
ROWS = 8
# For a project that has turned the daily sample off.
SAMPLE_ON_REQUEST = 10


@console_view(Permission.REVIEW)
def quality(request: ConsoleRequest) -> HttpResponse:
    project = request.project
    if request.method == "POST":
        return draw(request)
    audits = project.rulings.audits().filter(at__gt=timezone.now() - PERIOD)
    accepts = audits.filter(audited=Audited.ACCEPT)
    second_looks = audits.filter(audited=Audited.DECISION)
    overall = upheld_by(audits, "audited")
    verdicts = second_looks.values_list("claim_right", "agrees")
    languages = {"en": _("English"), "zh": _("Chinese")}
    faults = accepts.filter(agrees=False).values_list("reason").annotate(number=Count("id"))
    breakdowns: list[tuple[str, RulingQuerySet, str, Callable[[str], str | None]]] = [
        (_("Precision by field"), accepts, "field", lambda f: field_label(project.policy, f)),
        (_("Precision by language"), accepts, "language", languages.get),
        (_("Precision by extractor"), accepts, "extractor", str),
        (_("Agreement by reviewer"), second_looks, "original__reviewer__username", str),
    ]
    unnamed = {
        "extractor": _("No extractor"),
        "original__reviewer__username": _("No named reviewer"),
    }
    context = {
        "overall": {each: overall.get(each, Share(0, 0)) for each in Audited.values},
        "kappa": kappa((bool(right), right == agrees) for right, agrees in verdicts),
        "tables": [
            (
                title,
                [
                    (label(key) if key else unnamed.get(column, "–"), share)
                    for key, share in found.items()
                ][:ROWS],
            )
            for title, rows, column, label in breakdowns
            if (found := upheld_by(rows, column))
        ],
        "faults": [(Fault(fault).label, number) for fault, number in faults.order_by("-number")],
        "waiting": backlog(project, Filters(kind=Kind.AUDIT, reviewer_id=request.user.pk)).total,
        "days": PERIOD.days,
    }
    return render(request, "quality/quality.html", context)


def draw(request: ConsoleRequest) -> HttpResponse:
    size = request.project.policy.review.audits_per_day or SAMPLE_ON_REQUEST
    if drawn := sampling.draw(request.project, timezone.now() - SAMPLE_LIFE, size):
        done = ngettext("%(count)d item was drawn.", "%(count)d items were drawn.", drawn)
        messages.success(request, done % {"count": drawn})
    else:
        messages.info(request, _("The past week has nothing that has not been drawn already."))
    return redirect("console:quality", request.project.pk)
