"""The privacy tab: pausing, consent, blocked topics, downloads and erasing everything."""

from django.contrib import messages
from django.http import Http404, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from privacy import blocking
from privacy.erasure.requests import Channel, change_consents, request_erasure
from privacy.export import export_subject
from privacy.models import Erasure, Visit
from privacy.portal import listing
from privacy.portal.visits import PortalRequest, back, keep_language, portal_view, typed
from profiles.edits import USER, editing
from profiles.models import Turn
from profiles.sealing import Keyring
from profiles.vocabulary import page_language

LISTED = 10
RECEIPTS = "/receipts/"
SWITCHES = {"learning": "learning_paused", "use": "use_paused"}


@portal_view
def page(request: PortalRequest) -> HttpResponse:
    subject = Keyring().open(request.subject)
    labels = topic_labels(request)
    erasures = Erasure.objects.filter(lookup=subject.lookup, subject_ids__contains=[subject.id])
    context = {
        "categories": [(name, labels[name]) for name in request.project.policy.categories],
        "blocked": [(topic, labels.get(topic, topic)) for topic in subject.blocked],
        "suggestions": dict.fromkeys(
            labels[name] for name in labels if name not in subject.blocked
        ),
        "accesses": subject.accesses.order_by("-at")[:LISTED],
        "erasures": erasures.exclude(status=Erasure.Status.WITHDRAWN).order_by("-requested_at")[
            :LISTED
        ],
    }
    return keep_language(render(request, "portal/privacy.html", context), RECEIPTS)


def topic_labels(request: PortalRequest) -> dict[str, str]:
    topics = blocking.topics(request.project)
    return {name: label.in_language(page_language()) for name, label in topics.items()}


def saved(request: PortalRequest) -> HttpResponse:
    messages.success(request, _("Saved."))
    return back(request, "privacy")


@require_POST
@portal_view
def pause(request: PortalRequest) -> HttpResponse:
    switch = SWITCHES.get(request.POST.get("pause") or request.POST.get("resume") or "")
    if switch is None:
        raise Http404
    with editing(request.subject.id, USER) as edit:
        setattr(edit.subject, switch, "pause" in request.POST)
        edit.touch()
    return saved(request)


@require_POST
@portal_view
def consent(request: PortalRequest) -> HttpResponse:
    change_consents(
        request.project,
        Keyring().open(request.subject).user_id,
        grant=request.POST.getlist("grant"),
        withdraw=request.POST.getlist("withdraw"),
        actor=USER,
    )
    return saved(request)


@require_POST
@portal_view
def block(request: PortalRequest) -> HttpResponse:
    blocking.block(request.subject, typed(request, "topic", most=100))
    return saved(request)


@require_POST
@portal_view
def unblock(request: PortalRequest) -> HttpResponse:
    blocking.unblock(request.subject, typed(request, "topic"))
    return saved(request)


def as_download(response: HttpResponse, name: str) -> HttpResponse:
    response["Content-Disposition"] = str(content_disposition_header(True, name))
    return response


@portal_view
def download_json(request: PortalRequest) -> HttpResponse:
    readable = {"ensure_ascii": False, "indent": 2}
    export = JsonResponse(export_subject(request.subject), json_dumps_params=readable)
    return as_download(export, "my-memories.json")


@portal_view
def download_page(request: PortalRequest) -> HttpResponse:
    """One file that needs nothing else to open."""
    ring, policy, language = Keyring(), request.project.policy, page_language()
    subject = ring.open(request.subject)
    labels = topic_labels(request)
    turns = ring.open_all(subject.turns.exclude(role=Turn.Role.EVENT).order_by("position"))
    context = {
        "sections": listing.sections(listing.find(subject, policy, language, ""), policy, language),
        "passing": listing.passing_state(subject),
        "turns": [turn for turn in turns if turn.text],
        "consents": [labels.get(name, name) for name in subject.consents],
        "blocked": [labels.get(name, name) for name in subject.blocked],
        "accesses": subject.accesses.order_by("at"),
    }
    return as_download(render(request, "portal/download.html", context), "my-memories.html")


@portal_view
def erase(request: PortalRequest) -> HttpResponse:
    if "understood" not in request.POST:
        return render(request, "portal/erase.html")
    erasure = request_erasure(request.project, request.subject, actor=USER, channel=Channel.PORTAL)
    return keep_language(redirect("receipt", erasure.id), RECEIPTS)


@require_POST
@portal_view
def leave(request: PortalRequest) -> HttpResponse:
    Visit.objects.filter(id=request.visit.id).delete()
    return back(request)
