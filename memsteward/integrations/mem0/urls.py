from django.urls import path, register_converter
from django.urls.converters import PathConverter

from memsteward.integrations.mem0 import base, entities, memories, reading, writing


class AnyText(PathConverter):
    """A user's id may hold a slash, or a line break."""

    regex = r"[\s\S]+"


register_converter(AnyText, "any")

urlpatterns = [
    path("v3/memories/search/", reading.Search.as_view(is_v3=True)),
    path("v3/memories/add/", writing.Add.as_view()),
    path("v3/memories/", reading.GetAll.as_view(is_v3=True)),
    path("v2/memories/search/", reading.Search.as_view()),
    path("v2/memories/", reading.GetAll.as_view()),
    path("v2/entities/<str:kind>/<any:rest>/", entities.Entity.as_view()),
    path("v1/ping/", base.Ping.as_view()),
    path("v1/memories/search/", reading.Search.as_view()),
    path("v1/memories/", memories.Memories.as_view()),
    path("v1/memories/<str:memory_id>/", memories.OneMemory.as_view()),
    path("v1/memories/<str:memory_id>/history/", memories.History.as_view()),
    path("v1/batch/", memories.Batch.as_view()),
    path("v1/feedback/", writing.GiveFeedback.as_view()),
    path("v1/entities/", entities.Entities.as_view()),
    path("v1/event/<str:event_id>/", entities.Event.as_view()),
    path("v1/events/", entities.Events.as_view()),
    path("<any:rest>", base.Unsupported.as_view()),
]
