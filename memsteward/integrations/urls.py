from django.urls import include, path

from memsteward.integrations import feed
from memsteward.integrations.mcp import tokens, view
from memsteward.integrations.webhooks import api as webhooks

urlpatterns = [
    path("mem0/", include("memsteward.integrations.mem0.urls")),
    path("mcp", view.endpoint),
    path("api/v1/mcp-tokens", tokens.TokenList.as_view()),
    path("api/v1/mcp-tokens/<uuid:token_id>", tokens.TokenDetail.as_view()),
    path("api/v1/changes", feed.ChangeFeed.as_view()),
    path("api/v1/webhooks", webhooks.WebhookList.as_view()),
    path("api/v1/webhooks/<uuid:webhook_id>", webhooks.WebhookDetail.as_view()),
    path("api/v1/webhooks/<uuid:webhook_id>/secret", webhooks.WebhookSecret.as_view()),
    path("api/v1/webhooks/<uuid:webhook_id>/deliveries", webhooks.DeliveryList.as_view()),
    path(
        "api/v1/webhooks/<uuid:webhook_id>/deliveries/<uuid:delivery_id>/retry",
        webhooks.DeliveryRetry.as_view(),
    ),
    path(
        "api/v1/acknowledgements/<uuid:erasure_id>/<uuid:webhook_id>/<str:proof>",
        webhooks.acknowledge,
        name="acknowledge_erasure",
    ),
]
