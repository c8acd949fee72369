from datetime import timedelta

import pytest
import redis
from django.utils import timezone

from privacy.models import Erasure
from profiles import heartbeats
from profiles.models import Intake
from review.home import intakes, tasks, views
from tests.support.api import Api, ok, run_worker
from tests.support.people import fail_intake, query_count
from tests.support.reviewing import contradict, doubt
from tests.support.staff import console_url


@pytest.fixture
def home(project):
    return lambda client: client.get(console_url(project, "home"))


def erasure_due_in(api, user_id, days):
    api.write("basic.home", "Leeds", user_id=user_id)
    erasure_id = ok(api.post("erasures", user_id=user_id))["id"]
    Erasure.objects.filter(id=erasure_id).update(due_at=timezone.now() + timedelta(days=days))
    return erasure_id


def beat():
    for name in ("default", "erasure", heartbeats.SCHEDULER):
        heartbeats.record(name)


def test_a_new_project_is_told_how_to_start(api, admin, home):
    assert "No conversations yet" in home(admin).text
    api.write("basic.home", "Leeds")
    assert "No conversations yet" not in home(admin).text


def test_overdue_items_come_before_the_oldest_of_the_rest(clock, api, reviewer, home):
    doubt(api, "olives")
    clock.advance(days=1)
    contradict(api)
    clock.advance(days=4)
    context = home(reviewer).context

    assert (context["backlog"].total, context["backlog"].overdue) == (2, 1)
    assert [(i.kind, i.is_overdue) for i in context["items"]] == [
        ("conflict", True),
        ("candidate", False),
    ]


def test_only_erasures_near_their_deadline_are_listed(api, privacy_officer, home):
    soon, late = erasure_due_in(api, "a", 3), erasure_due_in(api, "b", -1)
    erasure_due_in(api, "c", 20)
    context = home(privacy_officer).context

    assert [str(erasure.id) for erasure in context["erasures"]] == [late, soon]
    assert context["erasure_totals"] == {"open": 3, "pressing": 2, "overdue": 1}
    run_worker()
    assert not home(privacy_officer).context["erasures"]


def test_an_analyst_gets_the_totals_and_no_individual(api, admin, analyst, home):
    ids = [doubt(api)["id"], fail_intake(api), erasure_due_in(api, "bo", 1), api.subject().id]
    page = home(analyst)

    assert (page.context["backlog"].total, page.context["failed"]) == (1, 1)
    assert "The model did not answer in time." in page.text
    assert not [each for each in ids if str(each) in page.text]
    assert [each for each in ids if str(each) in home(admin).text] == ids


def test_a_failed_intake_is_retried_and_then_read(api, project, reviewer, home):
    intake_id = fail_intake(api)
    retry = console_url(project, "retry_intake", intake_id)
    assert retry in home(reviewer).text

    assert retry not in reviewer.post(retry, follow=True).text
    run_worker()
    assert Intake.objects.get(id=intake_id).status == "done"


def test_retry_all_goes_on_in_the_worker_and_keeps_to_its_project(
    api, project, reviewer, outsider, monkeypatch
):
    monkeypatch.setattr(intakes, "BATCH_SIZE", 2)
    for module in (views, tasks):
        monkeypatch.setattr(
            module, "send", lambda _, *ids: tasks.retry_intakes(*map(str, ids)) or 1
        )
    theirs = fail_intake(Api(outsider.user.memberships.get().project))
    for number in range(5):
        fail_intake(api, f"user-{number}")

    reviewer.post(console_url(project, "retry_intakes"))
    assert [str(intake.id) for intake in Intake.objects.filter(status="failed")] == [theirs]


def test_health_follows_the_heartbeats_and_the_backlog(clock, api, analyst, home):
    assert "Not heard from" in home(analyst).text
    api.say("Hello there", wait=False)
    beat()
    assert "Healthy" in home(analyst).text
    clock.advance(minutes=10)
    assert "Silent for 10" in home(analyst).text
    beat()
    assert "Falling behind" in home(analyst).text


def test_home_still_opens_while_redis_is_down(analyst, home, monkeypatch, tmp_path):
    stopped = redis.Redis(unix_socket_path=str(tmp_path / "stopped.sock"), retry=None)
    monkeypatch.setattr(heartbeats, "redis_client", lambda: stopped)
    assert "Does not answer" in home(analyst).text


def test_the_query_count_does_not_grow_with_the_page(api, project, admin):
    counts = []
    for number in range(3):
        doubt(api, user_id=f"a{number}")
        fail_intake(api, f"b{number}")
        erasure_due_in(api, f"c{number}", 1)
        counts.append(query_count(admin, console_url(project, "home")))
    assert len(set(counts)) == 1
