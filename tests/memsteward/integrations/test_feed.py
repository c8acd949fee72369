import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest
from django.db import connections, transaction

from memsteward.integrations import feed
from profiles.api.base import PAGE_SIZE
from profiles.models import Change
from profiles.projects import ensure_project
from tests.support.api import Api, ok, run_worker


def poll(api, cursor="start"):
    return ok(api.get("changes", cursor=cursor))


def test_a_poller_gets_each_change_once_and_no_content(api):
    first = api.write("basic.home", "Lyon")
    Api(ensure_project("Other")).write("basic.home", "Oslo")
    page = poll(api)
    assert [(c["user_id"], c["memory_id"]) for c in page["results"]] == [("ada", first["id"])]
    assert "Lyon" not in str(page)
    assert poll(api, page["cursor"]) == {"results": [], "cursor": page["cursor"], "next": None}
    assert poll(api, "now")["cursor"] == page["cursor"]

    api.write("basic.home", "Turin")
    later = poll(api, page["cursor"])["results"]
    assert [change["action"] for change in later] == ["superseded", "created"]


def test_a_long_feed_comes_in_pages(api):
    memory = api.remember("Likes jazz")
    with api.editing() as edit:
        opened = edit.memory(memory["id"])
        for _ in range(PAGE_SIZE + 4):
            edit.change(opened, Change.Action.RATED, [], {})

    first = poll(api)
    following = urlsplit(first["next"])
    second = ok(api.client.get(f"{following.path}?{following.query}"))
    versions = [change["version"] for change in first["results"] + second["results"]]
    assert (versions, second["next"]) == (list(range(1, PAGE_SIZE + 6)), None)


@pytest.mark.django_db(transaction=True)
def test_a_change_that_commits_late_is_not_skipped(api, monkeypatch):
    monkeypatch.setattr(feed, "PATIENCE_SECONDS", 0.05)
    written, may_commit = threading.Event(), threading.Event()

    def write_slowly():
        try:
            with transaction.atomic():
                Api(api.project).write("basic.home", "Lyon", user_id="slow")
                written.set()
                may_commit.wait(60)
        finally:
            connections.close_all()

    with ThreadPoolExecutor() as pool:
        slow = pool.submit(write_slowly)
        assert written.wait(60)
        api.write("basic.home", "Oslo", user_id="quick")
        meanwhile = poll(api)
        may_commit.set()
        slow.result()

    assert meanwhile["results"] == []
    assert [c["user_id"] for c in poll(api, meanwhile["cursor"])["results"]] == ["slow", "quick"]


def test_an_erasure_shows_as_deletions_that_no_longer_name_the_user(api):
    memory = api.write("basic.home", "Lyon")
    ok(api.post("erasures", user_id="ada"))
    run_worker()

    seen = [(c["action"], c["memory_id"], c["user_id"]) for c in poll(api)["results"]]
    assert seen == [("created", memory["id"], None), ("deleted", memory["id"], None)]


def test_a_cursor_from_elsewhere_is_refused_rather_than_skipping_changes(api):
    other = Api(ensure_project("Other"))
    other.write("basic.home", "Oslo")

    assert api.get("changes", cursor=poll(other)["cursor"]).status_code == 410
    assert api.get("changes", cursor="12").json()["errors"][0]["field"] == "cursor"
