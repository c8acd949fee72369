"""Every run starts its own Postgres and Valkey, in the throwaway home of tests/settings.py."""

import os
import shutil

import pytest
import redis
from django.conf import settings
from django.db import connection

from memsteward.embedded import postgres, valkey
from memsteward.home import Home
from profiles import vectors
from profiles.projects import ensure_project
from tests.support.stack import Stack

pytest_plugins = ["tests.support.api", "tests.support.staff", "tests.support.reviewing"]

HOME = Home(settings.HOME)
CHROMIUM_NAMES = ("chromium", "chromium-browser", "google-chrome")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Give the key store to every test that uses the main database."""
    for item in items:
        marker = item.get_closest_marker("django_db")
        if marker or {"db", "transactional_db", "live_server"} & set(item.fixturenames):
            args, kwargs = (marker.args, marker.kwargs) if marker else ((), {})
            both = pytest.mark.django_db(*args, **{"databases": "__all__", **kwargs})
            item.add_marker(both, append=False)


@pytest.fixture(scope="session")
def django_db_modify_db_settings():
    HOME.create()
    server = postgres.server(HOME, durable=False)
    server.start()
    server.wait_until(lambda: postgres.is_ready(HOME))
    yield
    server.stop()


@pytest.fixture(scope="session")
def django_db_keepdb():
    """Dropping the databases would be wasted work: the whole home is thrown away."""
    return True


@pytest.fixture(scope="session")
def redis_client():
    HOME.create()
    server = valkey.server(HOME)
    server.start()
    server.wait_until(lambda: valkey.is_ready(HOME))
    with redis.Redis.from_url(settings.REDIS_URL) as client:
        yield client
    server.stop()


@pytest.fixture(autouse=True)
def _empty_redis(redis_client):
    redis_client.flushall()


@pytest.fixture(autouse=True)
def _empty_ledger():
    shutil.rmtree(settings.LEDGER_DIR, ignore_errors=True)


@pytest.fixture(autouse=True)
def _empty_working_vectors(request, django_db_blocker):
    """After a test that commits, Django empties only the tables that have a model."""
    yield
    marker = request.node.get_closest_marker("django_db")
    by_fixture = {"transactional_db", "live_server"} & set(request.fixturenames)
    if by_fixture or (marker and marker.kwargs.get("transaction")):
        with django_db_blocker.unblock(), connection.cursor() as cursor:
            cursor.execute(f"DELETE FROM {vectors.TABLE}")


@pytest.fixture
def stack(tmp_path):
    """A new home, not yet started; whatever the test starts in it is stopped afterwards."""
    with Stack(tmp_path / "home") as stack:
        yield stack


@pytest.fixture(scope="module")
def up(tmp_path_factory):
    """`up` running as a process, shared by the tests of one module."""
    with Stack(tmp_path_factory.mktemp("up") / "home") as stack:
        yield stack.start()


@pytest.fixture
def project(db):
    return ensure_project("Shop")


@pytest.fixture
def browser(monkeypatch):
    """Headless Chromium, for one test: while Playwright is up, `asyncio.run` cannot be used."""
    executable = next(filter(None, map(shutil.which, CHROMIUM_NAMES)), None)
    if executable is None:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("Browser tests need Chromium, and there is none on PATH.")

    from playwright.sync_api import sync_playwright

    # Django would take Playwright's event loop for async code and refuse queries.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=executable, args=["--disable-gpu"])
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser):
    return browser.new_context(viewport={"width": 1280, "height": 800}).new_page()
