"""The floor under any call: an empty DRF view with one ORM query, behind the same middleware."""

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import path

settings.ROOT_URLCONF = __name__
application = get_wsgi_application()

from rest_framework.renderers import JSONRenderer  # noqa: E402
from rest_framework.request import Request  # noqa: E402
from rest_framework.response import Response  # noqa: E402
from rest_framework.views import APIView  # noqa: E402

from profiles.models import Project  # noqa: E402


class Empty(APIView):
    authentication_classes = permission_classes = ()
    renderer_classes = (JSONRenderer,)

    def get(self, request: Request) -> Response:
        return Response({"found": Project.objects.filter(name="Benchmark").exists()})


urlpatterns = [path("api/v1/profile", Empty.as_view())]
