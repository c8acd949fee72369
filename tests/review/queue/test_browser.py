import pytest
from playwright.sync_api import expect

from review import tasks
from review.models import Role, Ruling, Ticket
from tests.support.browsing import assert_accessible, assert_fits, sign_in
from tests.support.reviewing import claim, consent, contradict, converse, doubt, object_to
from tests.support.staff import console_url, staff_client

MARKUP = '"><img src=x onerror=alert(1)><b>bold</b>'


@pytest.fixture
def visit(page, live_server, project, reviewer):
    sign_in(page, live_server, reviewer)

    def go(name="queue", query="", page=page):
        page.goto(live_server.url + console_url(project, name) + query)

    return go


def showing(page, text):
    expect(page.locator("#claim")).to_have_text(text)
    expect(page.locator("#card")).to_be_focused()


def outcome(page, text):
    expect(page.locator("#outcome")).to_contain_text(text)


def test_a_queue_is_cleared_by_keyboard_alone(api, page, visit):
    for food in ("olives", "figs", "ramen", "tacos", "curry", "sushi"):
        doubt(api, food)
    visit()
    keys = page.keyboard

    showing(page, "Likes olives")
    keys.press("a")
    showing(page, "Likes figs")
    keys.type("r2")
    showing(page, "Likes ramen")
    # Each of these letters is also a shortcut.
    keys.type("equasarxnu\n")
    showing(page, "Likes tacos")
    keys.type("nAsked around\n")
    outcome(page, "Note added")
    keys.type("x\n")
    showing(page, "Likes curry")
    keys.press("q")
    showing(page, "Likes sushi")
    keys.press("s")

    expect(page.locator("#card")).to_contain_text("Only what you skipped is left")
    expect(page.locator("#counts")).to_contain_text("0 waiting")
    assert api.values() == ["olives", "quasarxnu"]
    assert Ruling.objects.get(action="reject").reason == "other_person"
    assert len(api.questions()) == 1


def test_a_held_key_decides_one_card_and_an_ime_none(api, page, visit):
    for food in ("olives", "figs", "ramen"):
        doubt(api, food)
    visit()

    page.keyboard.down("a")
    showing(page, "Likes figs")
    for _repeat in range(3):
        page.keyboard.down("a")
    page.keyboard.up("a")
    page.dispatch_event("#card", "keydown", {"key": "a", "isComposing": True, "bubbles": True})
    page.keyboard.press("Control+a")
    for _repeat in range(3):
        page.keyboard.down("e")
    page.keyboard.up("e")

    expect(page.get_by_label("Value", exact=True)).to_have_value("figs")
    page.keyboard.press("Escape")
    page.keyboard.press("s")
    showing(page, "Likes ramen")
    assert api.values() == ["olives"]


def test_a_conflict_is_resolved_undone_and_resolved_again(api, page, visit):
    contradict(api)
    visit("conflicts")
    expect(page.get_by_label("Old value", exact=True)).to_contain_text("Lives in Leeds")

    page.keyboard.press("2")
    outcome(page, "Took the new value")
    assert api.values() == ["York"]
    page.keyboard.press("u")
    showing(page, "Lives in York")
    assert api.values() == ["Leeds"]

    page.keyboard.type("b\n")
    expect(page.locator("#keep_both-panel")).to_contain_text("give each a different scene")
    page.keyboard.type("home")
    page.keyboard.press("Tab")
    page.keyboard.type("work\n")
    outcome(page, "Kept both")
    assert [memory["scene"] for memory in api.memories()] == ["home", "work"]


def test_two_reviewers_race_and_neither_overwrites_the_other(
    api, project, browser, live_server, page, visit
):
    doubt(api)
    other = browser.new_context().new_page()
    sign_in(other, live_server, staff_client(project, Role.REVIEWER))
    page.clock.install()
    visit()
    visit(page=other)
    expect(other.locator("#card")).to_contain_text("Colleagues have the rest open")

    granted = Ticket.objects.get().leased_until
    with page.expect_response("**/lease/"):
        page.clock.fast_forward(31_000)
    assert Ticket.objects.get().leased_until > granted

    # As if the first reviewer's laptop had slept.
    Ticket.objects.update(leased_until=Ticket.objects.get().leased_at)
    other.reload()
    showing(other, "Likes olives")
    page.clock.fast_forward(31_000)
    expect(page.locator("#lease")).to_contain_text("A colleague has this item open")
    page.keyboard.type("r1")
    other.keyboard.press("a")

    outcome(other, "Approved")
    expect(page.get_by_role("alert").first).to_be_visible()
    assert api.values() == ["olives"]
    assert Ruling.objects.count() == 1


def test_a_masked_card_is_revealed_by_keyboard(api, page, visit):
    consent(api, "health")
    doubt(api, "asthma", "basic.health")
    visit()
    assert_accessible(page)

    page.keyboard.type("av")
    expect(page.locator("#claim")).to_contain_text("asthma")
    assert api.values() == []


def test_every_page_is_accessible_and_shows_markup_as_text(api, page, visit):
    quote = f"I like {MARKUP}"
    converse(api, [f"Hi {MARKUP}. {quote}", MARKUP], claim(quote, MARKUP), extractor=MARKUP)
    converse(api, [quote], claim(quote, MARKUP, 0.97), user_id="bo", extractor=MARKUP)
    contradict(api, f"Leeds {MARKUP}", f"York {MARKUP}")
    object_to(api, api.write("basic.employer", MARKUP, scene=MARKUP), MARKUP)
    tasks.tend_queue()

    def check():
        expect(page.locator("main")).to_contain_text(MARKUP)
        assert page.locator("main :is(img, b)").count() == 0
        assert_accessible(page)

    visit(query="?kind=candidate")
    page.keyboard.type(f"n{MARKUP}\n")
    outcome(page, "Note added")
    page.keyboard.press("e")
    expect(page.get_by_label("Value", exact=True)).to_have_value(MARKUP)
    check()
    visit(query="?kind=dispute")
    page.keyboard.press("r")
    check()
    visit("audits")
    check()
    page.keyboard.press("a")
    outcome(page, "Verdict recorded")
    for name in ("quality", "queue_list", "conflicts"):
        visit(name)
        check()
    visit("batches")
    assert_accessible(page)
    page.get_by_role("button", name="Preview").click()
    check()

    page.set_viewport_size({"width": 375, "height": 700})
    for name in ("queue", "conflicts", "queue_list", "quality", "batches"):
        visit(name)
        assert_fits(page)
