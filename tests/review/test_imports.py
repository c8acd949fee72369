import tempfile

import pytest
from django.test import Client

from profiles.keystore.models import Key
from tests.support.browsing import assert_accessible, sign_in
from tests.support.importing import as_file, run_imports, sample
from tests.support.staff import console_url
from transfers.models import Import, Piece

LARGE = sample("chats.csv") + b"\n" * 3_000_000


def test_an_upload_that_is_refused_leaves_nothing_anywhere(project, admin, monkeypatch):
    monkeypatch.setattr(tempfile, "_mkstemp_inner", lambda *_: pytest.fail("a temporary file"))
    url, forged = console_url(project, "imports"), Client(enforce_csrf_checks=True)
    page = admin.post(url, {"file": as_file(LARGE), "timezone": "Mars"})
    forged.cookies = admin.cookies

    assert "no such time zone" in page.text
    assert "Quillon" not in page.text
    assert forged.post(url, {"file": as_file(LARGE)}).status_code == 403
    assert [model.objects.count() for model in (Import, Piece, Key)] == [0, 0, 0]


def test_an_import_is_cancelled_from_its_page(project, admin):
    started = admin.post(console_url(project, "imports"), {"file": as_file(LARGE)})
    assert "Cancelled" in admin.post(started.url, {"do": "cancel"}, follow=True).text
    assert not Piece.objects.exists()


def test_a_file_is_uploaded_and_followed_in_the_browser(project, admin, page, live_server):
    sign_in(page, live_server, admin)
    page.goto(live_server.url + console_url(project, "imports"))
    assert_accessible(page)
    content = sample("chats.csv") + b"ada,s,soon,user,hi\n"
    page.get_by_label("File", exact=True).set_input_files(
        {"name": "chats.csv", "mimeType": "text/csv", "buffer": content}
    )
    page.get_by_role("button", name="Upload").click()
    page.get_by_text("Reading the file").wait_for()

    run_imports()
    page.get_by_text("5 / 5").wait_for()
    assert "Its time is not" in page.get_by_role("row", name="Line 8").inner_text()
    assert_accessible(page)
