"""The REST API as a host application calls it, and a clock to move."""

from datetime import UTC, datetime, timedelta

import pytest
import time_machine
import yaml
from django.test import Client

from privacy.erasure import workflow
from privacy.models import Erasure
from profiles import outbox, tasks
from profiles.edits import USER, editing_user
from profiles.intake.processing import process_queue
from profiles.models import Subject
from profiles.policy.parsing import DEFAULT_SOURCE
from profiles.projects import issue_key, publish_policy

USER_ID = "ada"
EVERY_STATUS = "active,pending,superseded,dormant,expired,rejected"


class Api:
    """The verbs return responses; the named calls assert success and return the body."""

    def __init__(self, project, **key_options):
        self.project = project
        self.key, self.secret = issue_key(project, name="tests", **key_options)
        self.client = Client(headers={"Authorization": f"Bearer {self.secret}"})

    def get(self, path, **query):
        return self.client.get(f"/api/v1/{path}", query)

    def post(self, path, headers=None, **body):
        return self.send("post", path, body, headers)

    def patch(self, path, **body):
        return self.send("patch", path, body)

    def delete(self, path):
        return self.client.delete(f"/api/v1/{path}")

    def send(self, method, path, body, headers=None):
        call = getattr(self.client, method)
        return call(f"/api/v1/{path}", body, content_type="application/json", headers=headers)

    def say(self, *turns, user_id=USER_ID, at=None, wait=True, **options):
        """Each turn is the user's words, or a whole message."""
        messages = [{"role": "user", "content": t} if isinstance(t, str) else t for t in turns]
        if at:
            messages = [{"at": at} | message for message in messages]
        return ok(self.post("messages", user_id=user_id, messages=messages, wait=wait, **options))

    def write(self, field, value, user_id=USER_ID, **options):
        return ok(self.post("memories", user_id=user_id, field=field, value=value, **options))

    def remember(self, text, user_id=USER_ID, **options):
        return ok(self.post("memories", user_id=user_id, text=text, **options))

    def event(self, id, type, user_id=USER_ID, wait=True, **options):
        return ok(self.post("events", user_id=user_id, id=id, type=type, wait=wait, **options))

    def recall(self, query, user_id=USER_ID, **options):
        return ok(self.post("recall", user_id=user_id, query=query, **options))

    def memories(self, status="active", user_id=USER_ID):
        return ok(self.get("memories", user_id=user_id, status=status))["results"]

    def values(self, status="active", user_id=USER_ID):
        return [memory["value"] for memory in self.memories(status, user_id)]

    def memory(self, memory):
        return ok(self.get(f"memories/{memory['id']}"))

    def history(self, memory):
        return ok(self.get(f"memories/{memory['id']}/history"))["results"]

    def questions(self, user_id=USER_ID):
        return ok(self.get("questions", user_id=user_id))["results"]

    def answer(self, question, answer):
        return ok(self.post(f"questions/{question['id']}/answer", answer=answer))

    def subject(self, user_id=USER_ID):
        return Subject.objects.named(self.project, user_id).get()

    def editing(self, user_id=USER_ID, actor=USER):
        return editing_user(self.project, user_id, actor)

    def change_policy(self, change):
        """`change` edits the default policy, parsed, in place."""
        policy = yaml.safe_load(DEFAULT_SOURCE)
        change(policy)
        publish_policy(self.project, yaml.safe_dump(policy, allow_unicode=True, sort_keys=False))


def ok(response):
    assert response.status_code < 300, response.content.decode()
    return response.json()


def run_worker():
    """What the worker would do: every queued intake, then the outbox and erasures."""
    for subject_id in Subject.objects.exclude(due_at=None).values_list("id", flat=True):
        process_queue(subject_id)
    while outbox.deliver_batch():
        pass
    unfinished = Erasure.objects.open().order_by("requested_at").values_list("id", flat=True)
    for erasure_id in (*unfinished, *workflow.unrecorded()):
        workflow.run(erasure_id)
    outbox.deliver_batch()


def run_scheduler():
    """Every lifecycle sweep, to its end."""
    for sweep in tasks.SWEEPS.values():
        cursor = sweep(None)
        while cursor:
            cursor = sweep(cursor)
    run_worker()


class Clock:
    def __init__(self, traveller):
        self.traveller = traveller

    def advance(self, **duration):
        self.traveller.shift(timedelta(**duration))

    def ago(self, **duration):
        return (datetime.now(UTC) - timedelta(**duration)).isoformat()


@pytest.fixture
def api(project):
    return Api(project)


@pytest.fixture
def clock():
    """Starts on a Monday morning, and ticks."""
    with time_machine.travel(datetime(2026, 3, 2, 9, tzinfo=UTC)) as traveller:
        yield Clock(traveller)
