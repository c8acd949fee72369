"""What all pages share: the layout, its scripts, error pages and translations."""

import shutil

import polib
import pytest
from django.core.management import call_command
from django.template.loader import render_to_string
from django.test import Client

from tests.support.browsing import assert_accessible, assert_fits, sign_in
from tests.support.routes import CONSOLE_ROUTES
from tests.support.staff import PASSWORD, console_url

PHONE, DESK = {"width": 360, "height": 740}, {"width": 1280, "height": 800}
OUTSIDE_PROJECTS = ["/console/new/", "/accounts/2fa/", "/accounts/password/"]


def is_whole_page(answer):
    return answer.status_code == 200 and answer.getvalue().lstrip().startswith(b"<!doctype")


def test_every_console_page_is_accessible_fits_a_phone_and_obeys_the_policy(
    page, live_server, project, superuser
):
    urls = [route.url(project, route.arguments(project)) for route in CONSOLE_ROUTES]
    pages = [url for url in urls if is_whole_page(superuser.get(url))]
    complaints = []
    page.on("console", lambda said: said.type == "error" and complaints.append(said.text))
    page.on("pageerror", complaints.append)
    sign_in(page, live_server, superuser)

    assert len(pages) > 5
    for url in pages + OUTSIDE_PROJECTS:
        page.set_viewport_size(DESK)
        page.goto(live_server.url + url)
        assert_accessible(page)
        page.set_viewport_size(PHONE)
        assert_fits(page)
        assert not complaints, url


def test_on_a_phone_one_signs_in_opens_the_menu_and_changes_language(
    page, live_server, project, reviewer
):
    page.set_viewport_size(PHONE)
    page.goto(live_server.url)
    assert_accessible(page)
    page.get_by_label("Email").fill(reviewer.user.email)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()

    page.get_by_role("button", name="Menu", exact=True).click()
    page.locator(".menu.up summary").click()
    page.get_by_role("button", name="简体中文").click()

    page.get_by_role("button", name="菜单").wait_for()
    assert page.url == live_server.url + console_url(project, "home")
    assert page.locator("html").get_attribute("lang") == "zh-hans"


def test_a_failed_request_is_announced(page, live_server, project, admin):
    sign_in(page, live_server, admin)
    page.goto(live_server.url + console_url(project, "policy"))
    admin.user.memberships.all().delete()
    page.get_by_role("button", name="Check").click()

    page.get_by_text("That did not go through").wait_for()
    assert page.locator("#source").is_visible()


def test_a_refusal_is_a_page_in_the_visitors_language(project, analyst):
    chinese = {"Accept-Language": "zh-CN"}

    assert "页面不存在" in Client().get("/nowhere", headers=chinese).text
    assert "你无权打开此页面" in analyst.get(console_url(project, "policy"), headers=chinese).text


def test_the_page_for_a_crash_needs_no_request_or_database():
    assert "Something went wrong" in render_to_string("500.html")


@pytest.mark.skipif(not shutil.which("xgettext"), reason="Finding strings needs GNU gettext.")
def test_every_string_has_its_chinese(settings, tmp_path):
    for folder in (
        "locale",
        "memsteward",
        "privacy",
        "profiles",
        "review",
        "templates",
        "transfers",
    ):
        only_text = shutil.ignore_patterns("__pycache__", "*.safetensors", "*.npz")
        shutil.copytree(settings.ASSETS / folder, tmp_path / folder, ignore=only_text)
    settings.ASSETS, settings.LOCALE_PATHS = tmp_path, [tmp_path / "locale"]

    call_command("translations")

    catalogue = polib.pofile(str(tmp_path / "locale/zh_Hans/LC_MESSAGES/django.po"))
    assert len(catalogue) > 200
    assert [entry.msgid for entry in catalogue if not entry.translated()] == []
