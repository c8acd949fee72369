from playwright.sync_api import expect

from memsteward.demo.traffic import simulate_traffic
from profiles.projects import ensure_project
from review.insights.upkeep import keep_current
from review.models import Role
from review.quality import sampling
from review.queue.waiting import backlog
from tests.support.api import Api, ok
from tests.support.browsing import assert_accessible, assert_fits, sign_in
from tests.support.staff import console_url, staff_client

PAGES = [
    ("insights",),
    ("insights_field", "basic.pets"),
    ("insights_holdouts",),
    ("insights_health",),
    ("insights_drift",),
    ("insights_learning",),
    ("new_holdout",),
]


def test_the_simulated_traffic_gives_every_chart_something_to_say(live_server, page):
    project = ensure_project("Demo", is_sample=True)
    # As in `up`, the worker has seen the project while it was still empty.
    keep_current(project)
    simulate_traffic(project)
    recalls = project.recalls.count()
    simulate_traffic(project)
    keep_current(project)
    sampling.draw_daily(project)
    api = Api(project)

    assert project.recalls.count() == recalls
    assert backlog(project).total == 0
    assert not project.holdouts.running().exists()
    assert api.memories(user_id="simulated-000")
    assert {row["field"]: row["verdict"] for row in rows(api, "holdouts")} == {
        "*": "helps",
        "preference.size": "helps",
        "preference.brand": "harms",
        "basic.pets": "negligible",
    }
    assert rows(api, "fields", field="basic.pets")[0]["association"] > 0.1
    assert rows(api, "health")[0]["hidden"] == []
    assert all(row["audits"] for row in rows(api, "audits"))
    assert any(row["flagged"] for row in rows(api, "origins"))
    assert len(rows(api, "suggestions")[0]["changes"]) >= 2

    sign_in(page, live_server, staff_client(project, Role.ANALYST))
    for name in PAGES:
        page.set_viewport_size({"width": 1280, "height": 800})
        page.goto(live_server.url + console_url(project, *name))
        assert page.locator(".unplotted, .empty").count() == 0, name
        assert "simulated-0" not in page.content()
        assert_accessible(page)
        page.set_viewport_size({"width": 390, "height": 800})
        assert_fits(page)

    estimate = page.locator("#plan")
    expect(estimate).to_contain_text("not enough data", timeout=30_000)
    page.get_by_label("Smallest effect that matters").fill("30")
    page.get_by_label("Users who go without").focus()
    expect(estimate).not_to_contain_text("not enough data", timeout=30_000)
    expect(estimate).to_contain_text("About")


def rows(api, name, **filters):
    return ok(api.get(f"insights/{name}", **filters))["results"]
