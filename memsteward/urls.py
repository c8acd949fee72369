from django.urls import URLPattern, URLResolver, include, path
from django.views.generic import RedirectView
from django.views.i18n import set_language

from memsteward import failures, health, metrics, reference
from privacy.portal.api import PortalLinks

urlpatterns: list[URLPattern | URLResolver] = [
    path("healthz", health.readiness),
    path("livez", health.liveness),
    path("metrics", metrics.metrics),
    path("openapi.json", reference.schema, name="openapi"),
    path("docs", reference.page, name="api-reference"),
    path("", RedirectView.as_view(pattern_name="console:start"), name="root"),
    path("api/v1/", include("profiles.api.urls")),
    path("api/v1/", include("review.queue.api")),
    path("api/v1/", include("transfers.api")),
    path("", include("privacy.erasure.urls")),
    path("api/v1/portal-links", PortalLinks.as_view()),
    path("my/", include("privacy.portal.urls")),
    path("", include("memsteward.integrations.urls")),
    path("api/v1/", include("review.insights.api")),
    path("accounts/", include("review.access.urls")),
    path("console/", include("review.urls")),
    path("language/", set_language, name="set_language"),
]

handler400 = failures.bad_request
handler404 = failures.not_found
handler500 = failures.server_error
