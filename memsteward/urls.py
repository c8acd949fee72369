from django.urls import URLPattern, URLResolver, path

from memsteward import health, metrics, reference

urlpatterns: list[URLPattern | URLResolver] = [
    path("healthz", health.readiness),
    path("livez", health.liveness),
    path("metrics", metrics.metrics),
    path("openapi.json", reference.schema, name="openapi"),
    path("docs", reference.page, name="api-reference"),
]
