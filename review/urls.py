"""The console. Each area lists its own pages, which all sit under /console/<project id>/."""

from django.conf import settings
from django.urls import URLPattern, URLResolver, include, path

from review.access.views import start
from review.revealing import reveal
from review.settings.project import new_project

app_name = "console"

areas: list[URLPattern | URLResolver] = [
    path("", include("review.home.urls")),
    path("", include("review.queue.urls")),
    path("quality/", include("review.quality.urls")),
    path("people/", include("review.people.urls")),
    path("changes/", include("review.changes.urls")),
    path("insights/", include("review.insights.urls")),
    path("reveal/<uuid:subject_id>/", reveal, name="reveal"),
    path("playground/", include("review.playground.urls")),
    path("erasures/", include("review.erasures.urls")),
    path("imports/", include("review.imports")),
    path("settings/", include("review.settings.urls")),
    *(path(prefix, include(pages)) for prefix, pages in settings.CONSOLE_AREAS.items()),
]

urlpatterns = [
    path("", start, name="start"),
    path("new/", new_project, name="new_project"),
    path("<uuid:project_id>/", include(areas)),
]
