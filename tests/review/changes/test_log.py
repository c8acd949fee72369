import csv
import random
import re
from datetime import UTC, datetime, timedelta
from html import unescape
from uuid import uuid4

import pytest

from privacy.models import AccessLog
from profiles.models import Change
from review.changes import search, views
from review.changes.search import Search, combinations
from tests.support.api import Api, ok, run_worker
from tests.support.people import body, last_edit
from tests.support.reviewing import Desk, doubt
from tests.support.staff import console_url


@pytest.fixture
def log(project, reviewer):
    def read(**filters):
        return reviewer.post(console_url(project, "changes"), filters | {"go": 1}, follow=True)

    return read


def values(page):
    return [entry.new["value"] for entry in page.context["entries"]]


def sheet(client, project, query=""):
    text = body(client, f"{console_url(project, 'export_changes')}?{query}")
    return list(csv.DictReader(text.splitlines(keepends=True)))


def test_old_stands_beside_new_across_a_replacement(api, log):
    api.write("basic.employer", "Acme")
    api.write("basic.employer", "Birch")
    page = log()
    assert "<del>Works at Acme</del>" in page.text
    assert "<ins>Works at Birch</ins>" in page.text
    assert "Replaced by “Works at Birch”" in page.text


def test_each_filter_narrows_the_log(clock, api, project, reviewer, log):
    api.write("basic.home", "Leeds")
    clock.advance(days=1)
    api.write("preference.hobby", "chess", user_id="bo", source="inferred", confidence=0.6)
    clock.advance(days=1)
    doubt(api, "olives")
    Desk(reviewer, project).open().do("approve")
    guess = Change.objects.get(source="inferred")

    assert values(log()) == ["olives", "olives", "chess", "Leeds"]
    assert values(log(user_id="bo")) == ["chess"]
    assert values(log(field="basic.home")) == ["Leeds"]
    assert values(log(source="inferred")) == ["chess"]
    assert values(log(rule_id=guess.rule_id)) == ["chess"]
    assert values(log(action="approved")) == ["olives"]
    assert values(log(actor=f"staff:{reviewer.user.pk}")) == ["olives"]
    assert values(log(actor="api")) == ["olives", "chess", "Leeds"]
    assert values(log(since="2026-03-03", until="2026-03-03")) == ["chess"]
    assert values(log(user_id="ada", field="basic.home", until="2026-03-02")) == ["Leeds"]
    assert values(log(field="basic.home", actor="staff")) == []
    assert (
        reviewer.user.username
        in dict(log().context["form"].fields["actor"].widget.choices).values()
    )


def test_a_user_id_is_posted_and_never_enters_a_url(api, project, reviewer, log):
    api.write("basic.home", "Leeds", user_id="quillon")
    api.write("basic.home", "York")
    page = log(user_id="quillon")

    assert page.redirect_chain[0][0].endswith(f"?subject={api.subject('quillon').id}")
    assert not re.search(r'(href|action)="[^"]*quillon', page.text)
    by_get = reviewer.get(console_url(project, "changes"), {"user_id": "quillon"})
    assert values(by_get) == ["York", "Leeds"]


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"user_id": "nobody"}, "No user has this id"),
        ({"since": "2026-03-05", "until": "2026-03-01"}, "before the first one"),
        ({"since": "soon"}, "valid date"),
        ({"subject": "7"}, "valid UUID"),
        ({"field": "a\0"}, "Null characters"),
    ],
)
def test_a_bad_filter_is_explained_and_shows_no_rows(api, log, filters, message):
    api.write("basic.home", "Leeds")
    page = log(**filters)
    assert (page.status_code, message in page.text, "Leeds" in page.text) == (422, True, False)


@pytest.mark.parametrize("before", ["x", "-1", "9" * 30, "9" * 5000, ""])
def test_a_bad_cursor_gives_the_first_page(api, project, reviewer, before):
    api.write("basic.home", "Leeds")
    assert values(reviewer.get(console_url(project, "changes"), {"before": before})) == ["Leeds"]


def test_another_projects_subject_shows_nothing(project, outsider, log):
    theirs = Api(outsider.user.memberships.get().project)
    theirs.write("basic.home", "Leeds", user_id="quillon")
    for page in (log(), log(subject=theirs.subject("quillon").id), log(field="basic.home")):
        assert "Leeds" not in page.text
        assert "quillon" not in page.text


def test_paging_skips_and_repeats_nothing_while_changes_arrive(api, project, reviewer, monkeypatch):
    monkeypatch.setattr(views, "PAGE_SIZE", 2)
    towns = ["Bath", "Derby", "Hull", "Leeds", "York"]
    for town in towns:
        api.write("basic.home", town, user_id=town)
    url, seen = console_url(project, "changes"), []
    page = reviewer.get(url, {"field": "basic.home"})
    while True:
        seen += values(page)
        api.write("basic.home", "Ely", user_id=str(uuid4()))
        if not (older := re.search(r'rel="next" href="([^"]+)"', page.text)):
            break
        page = reviewer.get(url + unescape(older[1]))
    assert seen == towns[::-1]


def test_pages_and_exports_match_a_plain_scan_for_any_filter(project, monkeypatch):
    monkeypatch.setattr(search, "EXPORT_CHUNK", 17)
    rng, start = random.Random(6), datetime(2026, 1, 1, tzinfo=UTC)
    options = {"field": "abc", "source": "ab", "action": "ab", "rule_id": ["", "a"]}
    options |= {"actor_kind": "ab", "actor_id": ["", "a", "B"]}
    ids = dict.fromkeys(("subject_id", "memory_id", "edit_id"), uuid4())
    fixed = {"confidence": 1, "memory_version": 1, "policy_version": 1, "reasons": [], **ids}
    rows = Change.objects.bulk_create(
        Change(
            project_id=project.id,
            at=start + timedelta(days=rng.randrange(30)),
            **{name: rng.choice(each) for name, each in options.items()},
            **fixed,
        )
        for _ in range(300)
    )
    known = combinations(project)
    for _ in range(25):
        facets = {
            name: rng.choice(options[name]) for name in rng.sample([*options], rng.randrange(4))
        }
        wanted = Search(project, facets, since=start + timedelta(days=rng.randrange(20)))
        fitting = [r for r in rows if facets.items() <= vars(r).items() and r.at >= wanted.since]
        expected = sorted(fitting, key=lambda row: (row.at, row.id), reverse=True)
        paged = page = wanted.page(9, known)
        while page:
            page = wanted.older_than(page[-1]).page(9, known)
            paged = paged + page
        assert paged == expected == [row for chunk in wanted.chunks() for row in chunk]


def test_reverting_brings_the_old_value_back_and_is_logged(api, project, reviewer):
    api.write("basic.employer", "Acme")
    api.write("basic.employer", "Birch")
    revert = console_url(project, "revert", last_edit())
    assert revert in body(reviewer, console_url(project, "edit", last_edit()))

    page = reviewer.post(revert, follow=True)

    assert api.values() == ["Acme"]
    assert {(e.change.action, e.actor) for e in page.context["entries"]} == {
        ("reverted", reviewer.user.username)
    }
    again = reviewer.post(revert, follow=True).text
    assert "something newer depends on it" in again
    assert ("reverted already" in again, revert in again) == (True, False)
    assert api.values() == ["Acme"]


def test_an_erased_user_leaves_headers_that_cannot_be_reverted(api, project, reviewer, log):
    api.write("basic.home", "Leeds", user_id="quillon")
    created = last_edit()
    ok(api.post("erasures", user_id="quillon"))
    run_worker()
    edit = body(reviewer, console_url(project, "edit", created))
    refused = reviewer.post(console_url(project, "revert", created), follow=True).text

    assert "cannot be reverted" in edit
    assert "has been erased" in refused
    assert "created" in [row["action"] for row in sheet(reviewer, project)]
    for text in (log().text, edit, str(sheet(reviewer, project))):
        assert "Leeds" not in text
        assert "quillon" not in text


def test_the_export_streams_what_is_filtered_and_holds_no_formula(api, project, reviewer):
    api.write("basic.employer", "=SUM(A1:A9)", user_id="@林晓")
    api.write("basic.employer", "青禾科技", user_id="@林晓")
    api.write("basic.home", "Leeds")

    assert reviewer.get(console_url(project, "export_changes")).streaming
    newest, _ = sheet(reviewer, project, "field=basic.employer&action=created")
    assert (newest["user_id"], newest["old_value"], newest["new_value"]) == (
        "'@林晓",
        "'=SUM(A1:A9)",
        "青禾科技",
    )
    assert [each.subject for each in AccessLog.objects.all()] == [api.subject("@林晓")]


def test_changes_that_wait_too_long_for_the_chain_are_pointed_out(clock, api, log):
    api.write("basic.home", "Leeds")
    assert "to join the chain" not in log().text
    clock.advance(minutes=11)
    assert "to join the chain" in log().text
