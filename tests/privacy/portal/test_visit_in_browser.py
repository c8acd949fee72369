"""A user's whole visit, on a small phone."""

import json

from playwright.sync_api import expect

from privacy.models import Erasure
from tests.support.api import ok, run_worker
from tests.support.browsing import assert_accessible


def test_a_user_reads_corrects_controls_and_erases_their_memories(
    api, browser, live_server, settings
):
    settings.BASE_URL = live_server.url
    api.write("basic.home", "Leeds")
    api.write("preference.food", "olives")
    api.write("preference.media", "jazz", source="inferred")
    api.write("basic.health", "asthma")
    api.remember("Keeps " + "verylongword" * 12)
    page = browser.new_context(viewport={"width": 360, "height": 720}).new_page()
    page.on("dialog", lambda dialog: dialog.accept())

    def press(name):
        page.get_by_role("button", name=name).click()

    def unfold(text):
        page.locator("summary", has_text=text).click()

    page.goto(ok(api.post("portal-links", user_id="ada"))["url"])
    assert_accessible(page)
    press("Open my memories")
    unfold("Lives in Leeds")
    assert_accessible(page)
    page.get_by_role("textbox", name="Correct this memory").fill("Lives in York")
    press("Save")
    assert "York" in api.recall("Where do I live?")["context"]

    press("Yes")
    unfold("Likes jazz")
    press("That’s right")
    unfold("Likes olives")
    press("Forget")
    unfold("Add something")
    page.get_by_role("textbox", name="What should we remember?").fill("I have a cat")
    press("Remember")
    texts = {memory["text"] for memory in api.memories()}
    assert {"Lives in York", "Likes jazz", "Health: asthma", "I have a cat"} < texts
    assert "Likes olives" not in texts

    page.get_by_role("searchbox").fill("jazz")
    expect(page.locator(".memory")).to_have_count(1)
    assert "jazz" not in page.url

    run_worker()
    page.get_by_role("link", name="Privacy").click()
    press("Pause learning")
    press("Take back Health")
    assert_accessible(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="JSON").click()
    exported = json.loads(download.value.path().read_text())
    assert "York" in str(exported)
    assert "asthma" not in str(exported["memories"])

    press("简体中文")
    expect(page.get_by_role("heading", name="敏感话题")).to_be_visible()
    assert_accessible(page)
    press("English")
    page.get_by_role("link", name="Erase everything").click()
    page.get_by_role("checkbox").check()
    press("Erase everything")
    assert api.memories() == []

    run_worker()
    page.reload()
    expect(page.get_by_role("heading", name="How it was checked")).to_be_visible()
    signed = Erasure.objects.get(scope="subject").receipt
    assert page.request.get(f"{page.url}receipt.jws").text().strip() == signed


def open_on_a_phone(api, browser, live_server, settings):
    settings.BASE_URL = live_server.url
    page = browser.new_context(viewport={"width": 360, "height": 720}, locale="en").new_page()
    page.goto(ok(api.post("portal-links", user_id="ada"))["url"])
    page.locator("main button").click()
    return page


def test_acting_on_a_memory_keeps_the_users_place(api, browser, live_server, settings, monkeypatch):
    monkeypatch.setattr("privacy.portal.memories.PAGE_SIZE", 12)
    for index in range(24):
        api.write("preference.food", f"dish {index}")
    page = open_on_a_phone(api, browser, live_server, settings)
    page.goto(page.url + "?page=2")
    last = page.locator(".memory", has_text="dish 23")

    last.locator("summary").click()
    last.get_by_role("button", name="That’s right").click()

    expect(page.get_by_text("Saved.")).to_be_in_viewport()
    expect(last).to_be_in_viewport()


def test_chinese_lasts_beyond_the_session_until_the_user_switches(
    api, browser, live_server, settings
):
    api.say("我住在苏州")
    page = open_on_a_phone(api, browser, live_server, settings)
    home = page.url
    page.goto(home + "erase")
    page.get_by_role("checkbox").check()
    page.get_by_role("button", name="清除全部").click()
    expect(page.get_by_role("heading", name="清除回执")).to_be_visible()

    page.goto(home)
    expect(page.locator("html")).to_have_attribute("lang", "zh-hans")
    page.get_by_role("button", name="English").click()
    expect(page.get_by_role("heading", name="This page has closed")).to_be_visible()
