"""Files to import, and the ways to import them."""

import io
from pathlib import Path

from django.core.files.uploadedfile import SimpleUploadedFile

from tests.support.api import ok
from transfers import tasks
from transfers.models import Import

SAMPLES = Path(__file__).parent.parent / "transfers" / "samples"
HEADER = "user_id,session_id,timestamp,role,content\n"


def sample(name):
    return (SAMPLES / name).read_bytes()


def as_bytes(content):
    return content if isinstance(content, bytes) else content.encode()


def as_file(content):
    return SimpleUploadedFile("Ada Quillon's chats", as_bytes(content))


def upload(api, content, headers=None, **options):
    return api.client.post(
        "/api/v1/imports", {"file": as_file(content), **options}, headers=headers
    )


def run_imports():
    """What the worker would do, to the end."""
    while Import.objects.filter(status__in=Import.UNDER_WAY).exists():
        tasks.advance_imports()


def imported(api, content, **options):
    job = ok(upload(api, content, **options))
    run_imports()
    return ok(api.get(f"imports/{job['id']}"))


def opener(content):
    return lambda: io.BytesIO(as_bytes(content))
