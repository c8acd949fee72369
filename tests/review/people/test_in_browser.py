from tests.support.browsing import assert_accessible, assert_fits, sign_in
from tests.support.people import SECRET, confide, fail_intake, last_edit
from tests.support.reviewing import contradict, doubt
from tests.support.staff import console_url


def test_a_person_is_looked_up_revealed_traced_and_reverted(api, project, admin, page, live_server):
    confide(api)
    api.write("basic.employer", "Acme")
    api.write("basic.employer", "<b>Birch</b>")
    sign_in(page, live_server, admin)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(live_server.url + console_url(project, "people"))

    page.get_by_label("User id").fill("ada")
    page.keyboard.press("Enter")
    page.get_by_label("Reason for revealing").select_option("support")
    assert SECRET not in page.content()
    page.get_by_role("button", name="Reveal").click()
    page.get_by_role("link", name=SECRET).wait_for()
    page.get_by_role("link", name="Preference graph").click()
    page.locator("svg.graph a", has_text="<b>Birch</b>").click()
    page.locator(".story a:has(time)").first.click()
    page.get_by_role("button", name="Revert").click()
    page.get_by_text("The log keeps both").wait_for()

    assert "Acme" in api.values()


def test_the_pages_pass_axe_and_fit_a_phone(api, project, admin, page, live_server):
    confide(api)
    contradict(api)
    doubt(api)
    fail_intake(api)
    api.write("basic.employer", "Acme")
    memory = api.write("basic.employer", "Birch" * 30)
    subject = api.subject().id
    sign_in(page, live_server, admin)
    for args in [
        *(["home"], ["people"], ["changes"], ["edit", last_edit()]),
        *([name, subject] for name in ("person", "person_graph", "person_timeline")),
        ["person_memory", subject, memory["id"]],
    ]:
        page.set_viewport_size({"width": 1280, "height": 800})
        page.goto(live_server.url + console_url(project, *args))
        assert_accessible(page)
        page.set_viewport_size({"width": 375, "height": 800})
        assert_fits(page)
