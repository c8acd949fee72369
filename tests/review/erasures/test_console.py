"""The privacy officer's pages."""

import re
from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F

from privacy import tasks
from privacy.erasure import workflow
from privacy.models import AccessLog, Erasure, ErasureRules
from profiles.models import Subject
from tests.support.api import EVERY_STATUS, ok, run_worker
from tests.support.browsing import assert_accessible, sign_in
from tests.support.erasing import ask_in_chat, erase, erasures, readable, state_of
from tests.support.staff import console_url

CONFIRMED = {"identity": "contact", "typed": "ada"}


@pytest.fixture
def ada(api):
    api.write("basic.home", "Lyon")
    api.write("preference.food", "olives")
    return api.subject()


@pytest.fixture
def url(project):
    return lambda name, *arguments: console_url(project, name, *arguments)


def test_an_officer_finds_previews_and_erases_a_user(api, ada, url, privacy_officer):
    found = privacy_officer.post(url("erasures"), {"user_id": "ada"})
    assert "Lyon" in privacy_officer.get(found.url).text
    assert AccessLog.objects.filter(subject=ada).exists()

    request = privacy_officer.post(found.url, CONFIRMED)
    run_worker()

    assert "Open the receipt" in privacy_officer.get(request.url).text
    erasure = Erasure.objects.get()
    assert (erasure.identity, erasure.actor_id) == ("contact", str(privacy_officer.user.pk))
    assert readable() == ""
    assert request.url in privacy_officer.post(url("erasures"), {"user_id": "ada"}).text


@pytest.mark.parametrize(
    ("query", "form"),
    [
        ("", CONFIRMED | {"typed": "Ada"}),
        ("", {"typed": "ada"}),
        ("?scope=field:nonesuch", CONFIRMED),
        ("?scope=memory:nonsense", CONFIRMED),
    ],
)
def test_nothing_is_erased_on_a_doubtful_confirmation(api, ada, url, privacy_officer, query, form):
    assert privacy_officer.post(url("erase_subject", ada.id) + query, form).status_code == 200
    assert not Erasure.objects.exists()


def test_the_previewed_scope_is_the_one_erased(api, ada, url, privacy_officer):
    page = url("erase_subject", ada.id) + "?scope=field:basic.home"
    preview = privacy_officer.get(page).text
    assert ("Lyon" in preview, "olives" in preview) == (True, False)

    privacy_officer.post(page, CONFIRMED)
    run_worker()

    assert api.values(EVERY_STATUS) == ["olives"]


def test_a_preview_masks_sensitive_values_and_an_export_is_logged(api, ada, url, privacy_officer):
    api.write("basic.health", "asthma")

    assert "asthma" not in privacy_officer.get(url("erase_subject", ada.id)).text
    assert "asthma" in privacy_officer.post(url("export_subject", ada.id)).text
    assert AccessLog.objects.filter(action="revealed", purpose="privacy").exists()


def test_an_unconfirmed_request_falls_due_and_is_confirmed(api, clock, ada, url, privacy_officer):
    request = ask_in_chat(api, "Lyon")
    page, overdue = url("erasure", request["id"]), url("erasures") + "?show=overdue"
    assert page not in privacy_officer.get(overdue).text
    clock.advance(days=32)
    privacy_officer.force_login(privacy_officer.user)
    assert page in privacy_officer.get(overdue).text

    privacy_officer.post(page, CONFIRMED)
    run_worker()

    assert state_of(api, request)["status"] == "complete"
    assert api.questions() == []
    assert "Lyon" not in readable()


def test_an_officer_withdraws_a_request_that_was_not_meant(api, ada, url, privacy_officer):
    request = ask_in_chat(api)

    privacy_officer.post(url("withdraw_erasure", request["id"]))

    assert state_of(api, request)["status"] == "withdrawn"
    assert api.values() == ["Lyon", "olives"]


def test_a_request_that_the_user_confirmed_cannot_be_withdrawn(api, ada, url, privacy_officer):
    request = ask_in_chat(api)
    api.answer(api.questions()[0], "yes")

    answer = privacy_officer.post(url("withdraw_erasure", request["id"]), follow=True)

    assert "already been settled" in answer.text
    assert api.values() == []


def test_a_legal_hold_stops_use_and_keeps_the_data_until_released(api, ada, url, privacy_officer):
    privacy_officer.post(url("place_hold", ada.id), {"reason": "Case 2026/114"})

    erasure = erase(api)

    assert (erasure["status"], api.values()) == ("held", [])
    assert "Lyon" in readable()
    assert "Case 2026/114" in privacy_officer.get(url("legal_holds")).text
    assert "hold" not in api.client.get(erasure["receipt_url"]).text.split("<main")[1]
    privacy_officer.post(url("retry_erasure", erasure["id"]))
    run_worker()
    assert "Lyon" in readable()

    privacy_officer.post(url("release_hold", ada.id))
    run_worker()
    assert state_of(api, erasure)["status"] == "complete"
    assert readable() == ""


def test_a_hold_needs_a_reason(api, ada, url, privacy_officer):
    privacy_officer.post(url("place_hold", ada.id), {"reason": " "})

    assert erase(api)["status"] == "complete"


def test_a_failed_erasure_shows_why_and_is_retried(api, ada, url, privacy_officer, monkeypatch):
    with monkeypatch.context() as broken:
        broken.setitem(workflow.STEPS, Erasure.Step.CACHES, lambda erasure: 1 / 0)
        erasure = erase(api)
    assert "ZeroDivisionError" in privacy_officer.get(url("erasure", erasure["id"])).text

    privacy_officer.post(url("retry_erasure", erasure["id"]))
    run_worker()

    assert state_of(api, erasure)["status"] == "complete"


def test_verifying_again_also_reads_other_users_rows(api, ada, url, privacy_officer):
    erasure = erase(api)
    with connection.cursor() as cursor:
        cursor.execute(
            "CREATE TABLE stray AS SELECT gen_random_uuid() subject_id, %s::uuid friend", [ada.id]
        )

    privacy_officer.post(url("verify_erasure", erasure["id"]))
    tasks.verify_again(erasure["id"])

    assert "<code>stray</code>" in privacy_officer.get(url("erasure", erasure["id"])).text


def test_inactive_users_are_erased_and_active_or_held_ones_kept(api, clock, url, privacy_officer):
    for user_id in ("idle", "held", "chatting", "recalled", "written", "account"):
        api.write("basic.home", "Lyon", user_id=user_id)
    api.say("hello", user_id="guest")
    ok(api.post("users/merge", user_id="guest", into="account"))
    privacy_officer.post(url("place_hold", api.subject("held").id), {"reason": "Case 1"})
    clock.advance(days=100)
    privacy_officer.force_login(privacy_officer.user)
    api.say("hello again", user_id="chatting")
    api.say("hello again", user_id="guest")
    api.recall("home", user_id="recalled")
    api.write("preference.food", "figs", user_id="written")

    warning = privacy_officer.post(url("erasure_rules"), {"inactive_days": 90})
    assert "would erase 1 user straight away" in warning.text
    assert not ErasureRules.objects.exists()
    privacy_officer.post(url("erasure_rules"), {"inactive_days": 90, "typed": "1"})
    tasks.erase_inactive()
    run_worker()

    assert [each["channel"] for each in erasures(api, user_id="idle")] == ["retention"]
    assert Subject.objects.count() == 6


def test_a_project_sets_its_own_due_date(api, clock, url, privacy_officer):
    privacy_officer.post(url("erasure_rules"), {"due_days": 15})

    assert ok(api.post("erasures", user_id="ada"))["due_at"].startswith("2026-03-17")


def test_an_officer_erases_a_field_in_a_browser(api, ada, url, privacy_officer, page, live_server):
    sign_in(page, live_server, privacy_officer)
    page.goto(live_server.url + url("erasures"))
    page.get_by_label("Erase, hold or export a user").fill("ada")
    page.get_by_role("button", name="Find").click()
    with page.expect_navigation():
        page.get_by_label("What to erase").select_option("field:basic.home")
    assert_accessible(page)
    page.get_by_label("Showed an identity document").check()
    page.get_by_label("Type the user id to confirm").fill("ada")
    page.get_by_role("button", name="Erase for good").click()
    page.get_by_text("Destroy the keys").wait_for()

    run_worker()

    page.get_by_role("link", name="Open the receipt").wait_for()
    assert_accessible(page)
    page.get_by_role("link", name="Open the receipt").click()
    page.set_viewport_size({"width": 360, "height": 740})
    page.get_by_text("The signature is genuine, and").wait_for()
    assert_accessible(page)
    assert api.values() == ["olives"]


@pytest.mark.parametrize(
    ("language", "received"),
    [("en", r"[A-Z][a-z]{2} \d+, \d{4} \d\d:\d\d"), ("zh-hans", r"\d{4}年\d+月\d+日 \d\d:\d\d")],
)
def test_an_overdue_request_fits_a_laptop_and_is_dated_in_the_readers_language(
    page, live_server, api, ada, url, privacy_officer, settings, language, received
):
    ask_in_chat(api, "Lyon")
    Erasure.objects.update(due_at=F("requested_at") - timedelta(days=1))
    sign_in(page, live_server, privacy_officer)
    cookie = {"name": settings.LANGUAGE_COOKIE_NAME, "value": language, "url": live_server.url}
    page.context.add_cookies([cookie])
    page.set_viewport_size({"width": 1200, "height": 800})
    page.goto(live_server.url + url("erasures"))

    assert re.fullmatch(received, page.locator("td a").inner_text())
    assert page.locator(".table-scroll").evaluate("box => box.scrollWidth - box.clientWidth") == 0
