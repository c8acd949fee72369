import hmac
from typing import Any
from uuid import UUID

from django.http import HttpRequest, JsonResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_POST
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from memsteward.integrations.models import Delivery, Webhook
from memsteward.integrations.webhooks import endpoints
from memsteward.integrations.webhooks.events import acknowledgement_proof
from privacy.erasure import recipients
from profiles.api.base import ApiView
from profiles.api.fields import BoundedList
from profiles.api.problems import CONTENT_TYPE, problem
from profiles.api.schema import CURSOR, page_of
from profiles.models import ApiKey

ADMIN = ApiKey.Scope.ADMIN


class WebhookSerializer(s.Serializer[Any]):
    id = s.UUIDField(read_only=True)
    name = s.CharField(max_length=100, help_text="Shown on the public page of a receipt.")
    url = s.CharField(max_length=1000)
    events = BoundedList(child=s.ChoiceField(Webhook.Event.values), min_length=1, max_length=20)
    paused = s.BooleanField(read_only=True)
    created_at = s.DateTimeField(read_only=True)


class WebhookWithSecretSerializer(WebhookSerializer):
    secret = s.CharField(help_text="It is shown only here.")


class WebhookChangeSerializer(s.Serializer[Any]):
    name = s.CharField(max_length=100, required=False)
    url = s.CharField(max_length=1000, required=False)
    events = s.ListField(
        child=s.ChoiceField(Webhook.Event.values), min_length=1, max_length=20, required=False
    )
    paused = s.BooleanField(required=False)


class AttemptSerializer(s.Serializer[Any]):
    at = s.DateTimeField()
    status_code = s.IntegerField(allow_null=True)
    error = s.ChoiceField(Delivery.Error.values, allow_null=True)
    ms = s.IntegerField()


class DeliverySerializer(s.Serializer[Any]):
    id = s.UUIDField(help_text="Sent as `webhook-id`, the same in every attempt.")
    event = s.CharField()
    status = s.ChoiceField(Delivery.Status.values)
    attempts = AttemptSerializer(many=True)
    due_at = s.DateTimeField(help_text="While it is pending, the next attempt's earliest time.")
    created_at = s.DateTimeField()


class DeliveryQuerySerializer(s.Serializer[Any]):
    status = s.ChoiceField(Delivery.Status.values, required=False)


class WebhookView(ApiView):
    scopes = dict.fromkeys(["GET", "POST", "PATCH", "DELETE"], ADMIN)

    def webhook(self, webhook_id: UUID) -> Webhook:
        return get_object_or_404(self.project.webhooks, id=webhook_id)


@extend_schema(tags=["webhooks"])
class WebhookList(WebhookView):
    @extend_schema(
        operation_id="list_webhooks", parameters=[CURSOR], responses=page_of(WebhookSerializer)
    )
    def get(self, request: Request) -> Response:
        return self.page(
            self.project.webhooks.all(), lambda rows: [WebhookSerializer(w).data for w in rows]
        )

    @extend_schema(
        operation_id="add_webhook",
        request=WebhookSerializer,
        responses={201: WebhookWithSecretSerializer},
    )
    def post(self, request: Request) -> Response:
        """A private address is refused unless the operator allows its network."""
        webhook = endpoints.add_webhook(self.project, **self.body(WebhookSerializer))
        return Response(WebhookWithSecretSerializer(webhook).data, status=201)


@extend_schema(tags=["webhooks"])
class WebhookDetail(WebhookView):
    @extend_schema(operation_id="get_webhook", responses=WebhookSerializer)
    def get(self, request: Request, webhook_id: UUID) -> Response:
        return Response(WebhookSerializer(self.webhook(webhook_id)).data)

    @extend_schema(
        operation_id="change_webhook", request=WebhookChangeSerializer, responses=WebhookSerializer
    )
    def patch(self, request: Request, webhook_id: UUID) -> Response:
        """While a webhook is paused, only news of erasures is kept for it."""
        webhook = self.webhook(webhook_id)
        endpoints.change_webhook(webhook, **self.body(WebhookChangeSerializer))
        return Response(WebhookSerializer(webhook).data)

    @extend_schema(operation_id="remove_webhook", responses={204: None})
    def delete(self, request: Request, webhook_id: UUID) -> Response:
        endpoints.remove_webhook(self.webhook(webhook_id))
        return Response(status=204)


@extend_schema(tags=["webhooks"])
class WebhookSecret(WebhookView):
    @extend_schema(
        operation_id="rotate_webhook_secret", request=None, responses=WebhookWithSecretSerializer
    )
    def post(self, request: Request, webhook_id: UUID) -> Response:
        """For 24 hours, deliveries are signed with both the old secret and the new."""
        webhook = self.webhook(webhook_id)
        endpoints.rotate_secret(webhook)
        return Response(WebhookWithSecretSerializer(webhook).data)


@extend_schema(tags=["webhooks"])
class DeliveryList(WebhookView):
    @extend_schema(
        operation_id="list_deliveries",
        parameters=[DeliveryQuerySerializer, CURSOR],
        responses=page_of(DeliverySerializer),
    )
    def get(self, request: Request, webhook_id: UUID) -> Response:
        """The last 30 days' deliveries, oldest first."""
        rows = self.webhook(webhook_id).deliveries.filter(**self.query(DeliveryQuerySerializer))
        return self.page(rows, lambda found: [DeliverySerializer(each).data for each in found])

    @extend_schema(operation_id="test_webhook", request=None, responses={202: DeliverySerializer})
    def post(self, request: Request, webhook_id: UUID) -> Response:
        """Send a `webhook.test` event."""
        delivery = endpoints.send_test(self.webhook(webhook_id))
        return Response(DeliverySerializer(delivery).data, status=202)


@extend_schema(tags=["webhooks"])
class DeliveryRetry(WebhookView):
    @extend_schema(operation_id="retry_delivery", request=None, responses={202: DeliverySerializer})
    def post(self, request: Request, webhook_id: UUID, delivery_id: UUID) -> Response:
        """Send it again now, under the same `webhook-id`."""
        delivery = get_object_or_404(self.webhook(webhook_id).deliveries, id=delivery_id)
        endpoints.resend(delivery)
        return Response(DeliverySerializer(delivery).data, status=202)


@require_POST
def acknowledge(
    request: HttpRequest, erasure_id: UUID, webhook_id: UUID, proof: str
) -> JsonResponse:
    """The `acknowledge_url` of an `erasure.requested` event."""
    expected = acknowledgement_proof(erasure_id, webhook_id)
    genuine = hmac.compare_digest(proof.encode(), expected.encode())
    if genuine and recipients.acknowledge(erasure_id, str(webhook_id)):
        return JsonResponse({"erasure_id": erasure_id, "acknowledged": True})
    refusal = problem(404, "not_found", "POST to `acknowledge_url` exactly as it was given.")
    return JsonResponse(refusal.data, status=404, content_type=CONTENT_TYPE)
