import json

import yaml

from profiles import tasks
from profiles.models import Change
from profiles.policy.parsing import DEFAULT_SOURCE
from tests.support.staff import console_url

NO_HOMES = yaml.safe_dump(yaml.safe_load(DEFAULT_SOURCE) | {"blocked_fields": ["basic.home"]})


def dry_run(admin, project, source):
    fields = {"source": source, "base": 1, "dry_run": ""}
    return admin.post(console_url(project, "policy"), fields)


def test_a_dry_run_counts_what_would_change_without_showing_or_touching_it(project, admin, api):
    api.say("I live in Lisbon.")
    api.say("我住在杭州。", user_id="lin")
    api.say("I love jazz.", user_id="sam")
    changes = Change.objects.count()

    page = dry_run(admin, project, NO_HOMES)

    moves = page.context["run"].moves
    assert {move.after for move, _count in moves} == {("basic.home", "dropped")}
    assert sum(count for _move, count in moves) == 2
    assert "Its field or topic is blocked" in page.text
    assert "Lisbon" not in page.text
    assert Change.objects.count() == changes
    assert project.policy_versions.count() == 1


def test_the_policy_in_force_changes_nothing(project, admin, api):
    api.say("I live in Lisbon.")
    assert "Every decision would be the same" in dry_run(admin, project, DEFAULT_SOURCE).text


def test_another_projects_messages_are_not_read(api, outsider):
    api.say("I live in Lisbon.")
    theirs = outsider.user.memberships.get().project
    assert "No recent messages" in dry_run(outsider, theirs, NO_HOMES).text


def test_a_re_evaluation_proposes_and_leaves_the_memory_active(project, admin, api, redis_client):
    api.write("basic.home", "Lisbon")
    admin.post(console_url(project, "policy"), {"source": NO_HOMES, "base": 1, "publish": ""})

    admin.post(console_url(project, "reevaluate"))
    sent = json.loads(redis_client.lpop("default"))["headers"]
    assert sent["task"] == tasks.reevaluate.name
    tasks.reevaluate(str(project.pk))

    assert "1 open proposal" in admin.get(console_url(project, "policy")).text
    assert project.proposals.get().memory.status == "active"
