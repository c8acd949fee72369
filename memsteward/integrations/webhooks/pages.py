"""The Webhooks tab of the settings, and each webhook's page with its delivery log."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from memsteward.integrations.models import Delivery, Webhook
from memsteward.integrations.webhooks import endpoints
from profiles.errors import Refusal
from review.access.permissions import ConsoleRequest, Permission, console_view

LOG_PAGE_SIZE = 25


class WebhookForm(forms.Form):
    name = forms.CharField(
        label=_("Name"),
        max_length=100,
        help_text=_("Such as “CRM”. Users see it on their erasure receipts."),
    )
    url = forms.CharField(
        label=_("Address"),
        max_length=1000,
        widget=forms.URLInput({"placeholder": "https://example.com/hooks"}),
    )
    events = forms.MultipleChoiceField(
        label=_("Send an event when"),
        choices=Webhook.Event.choices,
        initial=Webhook.Event.values,
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": _("Choose at least one.")},
    )


@console_view(Permission.MANAGE)
def webhooks(request: ConsoleRequest) -> HttpResponse:
    form = WebhookForm(request.POST or None)
    if form.is_valid():
        try:
            added = endpoints.add_webhook(request.project, **form.cleaned_data)
            return webhook_page(request, added, show_secret=True)
        except Refusal as refusal:
            form.add_error(refusal.field, str(refusal))
    failed = Count("deliveries", filter=Q(deliveries__status=Delivery.Status.FAILED))
    listed = request.project.webhooks.annotate(failed=failed).order_by("created_at")
    return render(request, "webhooks/webhooks.html", {"webhooks": listed, "form": form})


@console_view(Permission.MANAGE)
def detail(request: ConsoleRequest, webhook_id: UUID) -> HttpResponse:
    webhook = get_object_or_404(request.project.webhooks, id=webhook_id)
    if request.method != "POST":
        return webhook_page(request, webhook)
    form = WebhookForm(request.POST)
    if form.is_valid():
        try:
            endpoints.change_webhook(webhook, **form.cleaned_data)
            messages.success(request, _("The webhook is saved."))
            return redirect("console:webhook", request.project.pk, webhook.id)
        except Refusal as refusal:
            form.add_error(refusal.field, str(refusal))
    return webhook_page(request, webhook, form)


@console_view(Permission.MANAGE)
@require_POST
def act(request: ConsoleRequest, webhook_id: UUID) -> HttpResponse:
    webhook = get_object_or_404(request.project.webhooks, id=webhook_id)
    match request.POST.get("action"):
        case "remove":
            endpoints.remove_webhook(webhook)
            messages.success(request, _("The webhook is removed."))
            return redirect("console:webhooks", request.project.pk)
        case "rotate":
            endpoints.rotate_secret(webhook)
            return webhook_page(request, webhook, show_secret=True)
        case "pause" | "resume" as action:
            endpoints.change_webhook(webhook, paused=action == "pause")
        case "test" if not webhook.paused:
            endpoints.send_test(webhook)
    return redirect("console:webhook", request.project.pk, webhook.id)


@console_view(Permission.MANAGE)
@require_POST
def resend(request: ConsoleRequest, delivery_id: UUID) -> HttpResponse:
    delivery = get_object_or_404(Delivery, webhook__project=request.project, id=delivery_id)
    try:
        endpoints.resend(delivery)
    except Refusal as refusal:
        messages.warning(request, str(refusal))
    return redirect("console:webhook", request.project.pk, delivery.webhook_id)


def webhook_page(
    request: ConsoleRequest,
    webhook: Webhook,
    form: WebhookForm | None = None,
    *,
    show_secret: bool = False,
) -> HttpResponse:
    deliveries, status = webhook.deliveries.order_by("-created_at"), request.GET.get("status")
    if status in Delivery.Status.values:
        deliveries = deliveries.filter(status=status)
    page = Paginator(deliveries, LOG_PAGE_SIZE).get_page(request.GET.get("page"))
    context = {
        "webhook": webhook,
        "form": form or WebhookForm(initial=vars(webhook)),
        "secret": webhook.secret if show_secret else "",
        "page": page,
        "status": status,
        "statuses": Delivery.Status.choices,
        "awaits_first_attempt": not webhook.paused and any(not each.attempts for each in page),
    }
    template = "webhooks/webhook.html#log" if request.htmx else "webhooks/webhook.html"
    return render(request, template, context)


urlpatterns = [
    path("", webhooks, name="webhooks"),
    path("<uuid:webhook_id>/", detail, name="webhook"),
    path("<uuid:webhook_id>/action/", act, name="webhook_action"),
    path("deliveries/<uuid:delivery_id>/resend/", resend, name="resend_delivery"),
]
