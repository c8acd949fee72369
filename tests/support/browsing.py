"""Helpers for tests in Chromium."""

from axe_playwright_python.sync_playwright import Axe
from django.conf import settings


def sign_in(page, live_server, client):
    session = client.cookies[settings.SESSION_COOKIE_NAME]
    page.context.add_cookies(
        [{"name": session.key, "value": session.value, "url": live_server.url}]
    )


def assert_accessible(page):
    """axe finds nothing serious, light or dark, and the page does not scroll sideways."""
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        # Preloading fetches stylesheets by XHR, for rules that do not apply to us.
        found = Axe().run(page, options={"resultTypes": ["violations"], "preload": False})
        serious = [
            f"{violation['id']}: {node['html']}\n{node['failureSummary']}"
            for violation in found.response["violations"]
            if violation["impact"] in ("serious", "critical")
            for node in violation["nodes"]
        ]
        assert not serious, f"{page.url} in {scheme} mode:\n" + "\n".join(serious)
    assert_fits(page)


def assert_fits(page):
    overflow = page.evaluate("document.documentElement.scrollWidth - window.innerWidth")
    assert overflow <= 0, f"{page.url} is {overflow}px wider than the window"
