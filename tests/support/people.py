"""A user with a history, for the pages that show one."""

from django.db import connections
from django.test.utils import CaptureQueriesContext

from profiles.models import Change, Intake
from tests.support.api import USER_ID
from tests.support.reviewing import claim, consent, converse
from tests.support.staff import console_url

SECRET = "糖尿病"


def confide(api, user_id=USER_ID):
    """A sensitive memory, and a plain one whose quote runs on into it."""
    consent(api, "health", user_id)
    said = f"我有{SECRET}，所以喜欢喝无糖茶"
    ailment = claim(f"我有{SECRET}", SECRET, 0.97, "basic.note", sensitivity="health")
    converse(api, [said], ailment, claim(said, "无糖茶", 0.95), user_id=user_id)


def fail_intake(api, user_id=USER_ID, error="timeout"):
    intake = api.say(f"Message {Intake.objects.count()}", user_id=user_id, wait=False)
    Intake.objects.filter(id=intake["id"]).update(status="failed", error=error, attempts=5)
    return intake["id"]


def reveal(client, project, subject):
    client.post(console_url(project, "reveal", subject.id), {"purpose": "support"})


def last_edit():
    return Change.objects.latest("id").edit_id


def person_urls(project, subject):
    """Every page that can show this user's words."""
    pages = ("person", "person_graph", "person_timeline")
    edits = Change.objects.filter(subject_id=subject.id).values_list("edit_id", flat=True)
    return [
        *(console_url(project, name, subject.id) for name in pages),
        *(console_url(project, "person_memory", subject.id, m.id) for m in subject.memories.all()),
        *(console_url(project, "edit", edit_id) for edit_id in edits.distinct()),
        *(console_url(project, name) for name in ("changes", "export_changes")),
    ]


def body(client, url):
    response = client.get(url)
    assert response.status_code == 200, url
    return response.getvalue().decode("utf-8-sig")


def query_count(client, url):
    """In both databases, on a second visit: the first one also logs it."""
    body(client, url)
    main, keys = (CaptureQueriesContext(connections[alias]) for alias in ("default", "keys"))
    with main, keys:
        body(client, url)
        return len(main) + len(keys)
