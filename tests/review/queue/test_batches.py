import pytest

from review import tasks
from review.models import Batch, Role, Ruling
from tests.support.reviewing import Desk, claim, consent, converse, doubt, object_to, reviews
from tests.support.staff import console_url, staff_client


def extract(api, food, extractor="bad-2"):
    quote = f"I like {food}"
    converse(api, [quote], claim(quote, food), extractor=extractor)
    return api.memories("pending")[-1]


@pytest.fixture
def preview(reviewer, project):
    def make(action="reject", query=""):
        url = f"{console_url(project, 'batches')}?{query}"
        return reviewer.post(url, {"action": action, "reason": "misread"}, follow=True)

    return make


def order(reviewer, page, what):
    return reviewer.post(page.request["PATH_INFO"], {"do": what}, follow=True)


def results(page):
    return {claim.value: entry.result for entry, claim in page.context["rows"]}


def test_a_batch_acts_on_what_was_previewed_and_reports_each_item(api, project, reviewer, preview):
    olives, figs, _ramen = (extract(api, food) for food in ("olives", "figs", "ramen"))
    extract(api, "tacos", extractor="good-1")
    page = preview(query="extractor=bad-2")
    assert results(page) == {"olives": "waiting", "figs": "waiting", "ramen": "waiting"}
    assert api.values("rejected") == []

    extract(api, "curry")
    api.patch(f"memories/{figs['id']}", metadata={"a": 1}, version=1)
    Desk(staff_client(project, Role.REVIEWER), project).open(item=olives["id"])
    page = order(reviewer, page, "run")
    assert results(page) == {"olives": "leased", "figs": "changed", "ramen": "done"}
    assert api.values("rejected") == ["ramen"]
    assert results(order(reviewer, page, "run")) == results(page)
    assert not Ruling.objects.verdicts().exists()


def test_undoing_a_batch_keeps_what_something_newer_depends_on(api, reviewer, preview):
    doubt(api, "olives")
    doubt(api, "Leeds", "basic.home")
    page = order(reviewer, preview("approve"), "run")
    api.write("basic.home", "York")

    assert results(order(reviewer, page, "undo")) == {"olives": "undone", "Leeds": "kept"}
    assert (api.values(), api.values("pending")) == (["York"], ["olives"])


def test_a_long_batch_is_finished_by_the_worker_even_if_its_message_is_lost(api, reviewer, preview):
    for number in range(17):
        doubt(api, user_id=f"user-{number}")
    page = order(reviewer, preview(), "run")
    assert (page.context["batch"].state, len(reviews(api))) == ("running", 2)

    tasks.resume_batches()
    assert (Batch.objects.get().state, reviews(api)) == ("done", [])


def test_a_batch_stops_when_its_reviewer_loses_the_role(api, reviewer, preview):
    doubt(api)
    preview()
    Batch.objects.update(state="running")
    reviewer.user.memberships.update(role=Role.ANALYST)

    tasks.resume_batches()
    assert len(reviews(api)) == 1


def test_disputes_and_high_harm_approvals_stay_out_of_a_batch(api, preview):
    consent(api, "health")
    doubt(api, "asthma", "basic.health")
    doubt(api, "olives")
    object_to(api, api.write("basic.employer", "Acme"))

    assert list(results(preview("approve"))) == ["olives"]
    rejecting = preview("reject")
    assert rejecting.context["size"] == 2
    assert "asthma" not in rejecting.text


def test_a_filter_that_does_not_parse_makes_no_batch(api, preview):
    doubt(api)
    preview(query="field=preference.fod")
    assert not Batch.objects.exists()
