import gc
import io
import os
import sys
from collections.abc import Iterable
from contextlib import closing
from wsgiref.types import StartResponse, WSGIEnvironment

from django.conf import settings
from django.core.cache import close_caches
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, reset_queries
from django.http import HttpResponse
from django.urls import get_resolver

from memsteward.connections import drop_dead_connections

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memsteward.settings")
_django = get_wsgi_application()

from memsteward.warmup import warm_up  # noqa: E402 - it needs the apps loaded
from profiles.recall import upkeep  # noqa: E402

get_resolver().reverse_dict  # noqa: B018 - imports every view
warm_up()
upkeep.start()
# A thread back from the encoder or the database would otherwise wait up to 5 ms for its turn.
sys.setswitchinterval(0.0002)
# Opened subjects live long and have few cycles: pass them on in short pauses, and seldom return.
gc.set_threshold(1_000, 0, 15_000)
request_started.connect(drop_dead_connections)
# Connections are checked after each request as well, and no queries are logged to be reset.
request_started.disconnect(close_old_connections)
request_started.disconnect(reset_queries)
# The Redis cache keeps its connections, so there is nothing for this to close.
request_finished.disconnect(close_caches)


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    # Django reads a body of unstated length as empty. One byte over the limit gets its refusal.
    is_upload = environ.get("CONTENT_TYPE", "").startswith("multipart/")
    if "HTTP_TRANSFER_ENCODING" in environ and not is_upload:
        body = environ["wsgi.input"].read(settings.DATA_UPLOAD_MAX_MEMORY_SIZE + 1)
        environ |= {"wsgi.input": io.BytesIO(body), "CONTENT_LENGTH": str(len(body))}
    response = _django(environ, start_response)
    if not isinstance(response, HttpResponse):
        return response
    # The server sends a list in one step, and anything else piece by piece across threads.
    with closing(response):
        return [response.content]
