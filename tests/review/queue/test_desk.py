from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection, connections
from django.test.utils import CaptureQueriesContext

from privacy.models import AccessLog
from profiles.models import Change
from profiles.undoing import undo
from review import tasks
from review.models import Note, Role, Ruling, Skip, Ticket
from tests.profiles.test_undoing import STAFF
from tests.support.api import run_scheduler, run_worker
from tests.support.reviewing import (
    Desk,
    claim,
    consent,
    contradict,
    converse,
    decide,
    doubt,
    object_to,
    reviews,
)
from tests.support.staff import console_url, staff_client

CHAT = ["Any dinner ideas?", "What do you like?", "I quite like olives, I suppose", "Try tapenade."]
OLIVES = claim("I quite like olives", "olives")


@pytest.fixture
def colleague(project):
    return Desk(staff_client(project, Role.REVIEWER), project)


def reveal(desk, project, **fields):
    url = console_url(project, "reveal", desk.item.subject_id)
    return desk.client.post(url, {"purpose": "review"} | fields)


def test_a_card_shows_the_quote_in_its_conversation_and_why_it_is_held(api, desk):
    api.write("preference.food", "ramen")
    converse(api, CHAT, OLIVES)

    page = desk.open().text
    assert "<mark>I quite like olives</mark>, I suppose" in page
    for shown in (*CHAT[:2], CHAT[3], "Likes ramen", "below the threshold", "70%", "90%"):
        assert shown in page
    assert AccessLog.objects.get().action == "reviewed"


def test_the_turns_of_an_open_dispute_outlive_the_others(api, desk, clock, reviewer):
    converse(api, CHAT, OLIVES | {"confidence": 0.97})
    object_to(api, api.memories()[0])
    clock.advance(days=10)
    run_scheduler()

    reviewer.force_login(reviewer.user)
    assert "Try tapenade." in desk.open().text


def test_every_action_works_as_a_plain_form(api, desk, reviewer):
    doubt(api)
    item = desk.open().item

    sent = {"item": item.id, "version": item.version, "action": "reject", "reason": "trivial"}
    page = reviewer.post(desk.url, sent, follow=True)
    assert "Rejected." in page.text
    assert "Nothing is waiting here" in page.text
    ruling = Ruling.objects.get()
    assert (ruling.reason, ruling.claim_right, ruling.confidence) == ("trivial", False, 0.7)
    assert 0 < ruling.seconds_spent < ruling.seconds_queued


def test_a_refused_edit_keeps_the_card_and_what_was_typed(api, desk):
    doubt(api)
    desk.open().do("edit", value="figs", expires_on="2001-01-01")

    assert (desk.response.status_code, desk.value) == (422, "olives")
    assert 'value="figs"' in desk.text
    assert "The expiry must be in the future." in desk.text


def test_an_approval_that_leaves_a_hold_says_so(api, desk):
    api.write("basic.delivery_address", "12 Elm Street", source="confirmed")
    api.write("basic.delivery_address", "9 Oak Road")

    assert "once the user agrees" in desk.open().do("take_new").text
    assert api.values() == ["12 Elm Street"]


def test_two_reviewers_get_different_items_and_leased_is_not_empty(api, project, desk, colleague):
    doubt(api, "olives")
    doubt(api, "figs")
    third = Desk(staff_client(project, Role.REVIEWER), project)

    assert (desk.open().value, colleague.open().value) == ("olives", "figs")
    assert "Colleagues have the rest open" in third.open().text
    assert "A colleague has this item open" in third.open(item=desk.item.id).text
    assert decide(api, reviews(api)[0], "reject").json()["code"] == "leased"


def test_a_lease_lasts_while_renewed_and_a_lapsed_one_overwrites_nothing(
    api, project, clock, desk, colleague
):
    doubt(api)
    desk.open()

    def renew():
        return desk.client.post(console_url(project, "queue_lease"), {"item": desk.item.id})

    for _ in range(3):
        clock.advance(seconds=60)
        assert renew().status_code == 200
    assert colleague.open().card is None

    clock.advance(seconds=120)
    assert colleague.open().value == "olives"
    assert renew().status_code == 409
    colleague.do("approve")
    assert desk.do("reject").response.status_code == 409
    assert "already been decided" in desk.text
    assert api.values() == ["olives"]


def test_a_card_that_changed_is_shown_again_and_not_decided(api, desk):
    memory = doubt(api)
    desk.open()
    api.patch(f"memories/{memory['id']}", value="figs", version=1)

    assert (desk.do("approve").response.status_code, desk.value) == (409, "figs")
    assert api.values() == []


@pytest.mark.django_db(transaction=True)
def test_reviewers_who_all_ask_at_once_decide_each_item_once(api, project):
    for number in range(12):
        doubt(api, user_id=f"user-{number}")
    clients = [staff_client(project, Role.REVIEWER) for _ in range(4)]
    together = Barrier(len(clients))

    def work(client):
        # Read from the page: the test client's record of contexts is shared between threads.
        url, statuses = console_url(project, "queue"), []
        together.wait()
        page = client.get(url).text
        while 'data-item="' in page:
            item = page.partition('data-item="')[2][:36]
            sent = {"item": item, "version": 1, "action": "reject"}
            answer = client.post(url, sent, headers={"HX-Request": "true"})
            page = answer.text
            statuses.append(answer.status_code)
        connections.close_all()
        return statuses

    with ThreadPoolExecutor(len(clients)) as pool:
        statuses = [status for each in pool.map(work, clients) for status in each]
    assert statuses == [200] * 12
    assert Ruling.objects.values("item_id").distinct().count() == 12


def test_a_skip_is_for_one_reviewer_and_one_day(api, clock, desk, colleague):
    doubt(api)

    assert "Only what you skipped is left" in desk.open().do("skip").text
    assert desk.open(stage="skipped").value == "olives"
    desk.open()
    assert colleague.open().value == "olives"

    clock.advance(days=1, minutes=1)
    tasks.tend_queue()
    assert not Skip.objects.exists()
    assert not Ticket.objects.exists()
    assert desk.open().value == "olives"


def test_skipping_among_skipped_items_goes_round_them(api, desk):
    doubt(api, "olives")
    doubt(api, "figs")
    desk.open().do("skip").do("skip").open(stage="skipped")
    desk.url += "?stage=skipped"

    assert [desk.value, desk.do("skip").value, desk.do("skip").value] == [
        "olives",
        "figs",
        "olives",
    ]


def test_an_escalation_reaches_an_admin_with_its_sealed_note(api, project, desk, admin):
    doubt(api)
    assert desk.open().do("escalate", note="Sounds sarcastic").card is None
    assert b"sarcastic" not in bytes(Note.objects.get().sealed)

    assert desk.open(stage="escalated").response.context["actions"] == set()
    assert desk.do("approve").response.status_code == 409
    senior = Desk(admin, project).open(stage="escalated")
    assert "Sounds sarcastic" in senior.text
    senior.do("approve")
    assert api.values() == ["olives"]


def test_undo_walks_back_through_ones_own_decisions_only(api, desk, colleague):
    doubt(api, "olives")
    doubt(api, "figs")
    desk.open().do("approve").do("reject")
    theirs = desk.response.context["last"].id

    assert colleague.open().do("undo", ruling=theirs).response.status_code == 409
    assert [desk.undo().value, desk.undo().value] == ["figs", "olives"]
    assert api.values("pending") == ["olives", "figs"]


def test_a_decision_reverted_from_the_change_log_stops_counting(api, project, desk):
    doubt(api)
    desk.open().do("approve")

    undo(project, Change.objects.latest("id").edit_id, STAFF)
    run_worker()
    assert not Ruling.objects.verdicts().exists()


def test_a_spent_budget_holds_back_only_low_harm_doubts(api, desk):
    api.change_policy(lambda policy: policy["review"].update(daily_budget=1))
    doubt(api, "olives")
    doubt(api, "figs")

    assert "budget is used" in desk.open().do("approve").text
    contradict(api)
    assert desk.open().value == "York"


def test_doubts_beyond_the_budget_go_to_the_user_one_at_a_time(api, clock):
    api.change_policy(lambda policy: policy["review"].update(daily_budget=1))
    doubt(api, "olives")
    api.write("preference.food", "figs", confidence=0.8)
    tasks.tend_queue()
    assert api.questions() == []

    clock.advance(days=8)
    tasks.tend_queue()
    tasks.tend_queue()
    (question,) = api.questions()
    assert (reviews(api), len(reviews(api, stage="with_user"))) == ([], 2)
    api.answer(question, "yes")
    assert api.values() == ["figs"]


def test_sensitive_words_stay_on_the_server_until_revealed(api, project, clock, desk, colleague):
    consent(api, "health")
    turns = ["I think I have asthma", "Asthma can be managed."]
    converse(api, turns, claim("I have asthma", "asthma", field="basic.health"))
    desk.open().do("note", note="Is asthma likely?")

    assert "asthma" not in desk.text.lower()
    assert "asthma" not in desk.client.get(console_url(project, "queue_list")).text
    assert "approve" not in desk.response.context["actions"]
    reveal(desk, project, purpose="")
    assert "asthma" not in desk.open().text

    assert reveal(desk, project, next="//elsewhere.example/").url == console_url(project, "home")
    assert "Asthma can be managed." in desk.open().text
    assert AccessLog.objects.get(action="revealed").actor_id == str(desk.client.user.pk)
    assert "asthma" not in colleague.client.get(console_url(project, "queue_list")).text
    clock.advance(minutes=11)
    assert "asthma" not in desk.open().text


def test_a_neighbouring_turn_gives_away_nothing_sensitive(api, project, desk):
    turns = ["I have asthma", "Asthma is common.", "I quite like olives"]
    converse(api, turns, claim("I have asthma", "asthma", 0.97, "basic.health"), OLIVES)

    assert "asthma" not in desk.open().text.lower()
    assert "<mark>I quite like olives</mark>" in desk.text
    reveal(desk, project)
    assert "Asthma is common." in desk.open().text


def test_a_neighbouring_turn_gives_away_nothing_deleted(api, project, desk):
    turns = ["I live in Leeds", "Leeds is nice.", "I quite like olives"]
    converse(api, turns, claim("I live in Leeds", "Leeds", 0.97, "basic.home"), OLIVES)
    api.delete(f"memories/{api.memories()[0]['id']}")

    reveal(desk.open(), project)
    assert "Leeds" not in desk.open().text
    assert desk.value == "olives"


def test_a_filter_that_does_not_parse_shows_nothing(api, desk):
    doubt(api)
    assert desk.open(language="klingon").card is None
    assert "not valid" in desk.text


@pytest.mark.parametrize("page", ["queue", "conflicts", "queue_list", "queue_counts", "api"])
def test_queries_do_not_grow_with_the_queue(api, project, reviewer, page):
    def queries_after_adding(numbers):
        for number in numbers:
            user_id = f"user-{number}"
            converse(api, CHAT, OLIVES, user_id=user_id)
            contradict(api, user_id=user_id)
            object_to(api, api.write("basic.employer", "Acme", user_id=user_id), "No", user_id)
        client, url = (api.client, "/api/v1/reviews") if page == "api" else (reviewer, None)
        client.get(url := url or console_url(project, page))
        with (
            CaptureQueriesContext(connection) as main,
            CaptureQueriesContext(connections["keys"]) as keys,
        ):
            assert client.get(url).status_code == 200
        return len(main), len(keys)

    assert queries_after_adding([0]) == queries_after_adding(range(1, 5))


def test_undo_says_which_decision_it_would_take_back(api, desk):
    converse(api, CHAT, OLIVES)
    desk.open()
    desk.do("approve")
    assert "Your last decision: Approved · Food and drink" in desk.open().text


def test_a_card_that_waits_for_consent_asks_the_reviewer_nothing(api, project, reviewer):
    held = api.write("basic.health", "asthma")
    page = reviewer.get(console_url(project, "queue"), {"item": held["id"]}).text
    assert "Only the user can agree" in page
    assert "Reveal it before you decide" in page
    assert "Due in" not in page
