from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connections

from memsteward.integrations.models import Webhook
from memsteward.integrations.webhooks import sending
from tests.support.browsing import assert_accessible, sign_in
from tests.support.staff import console_url


def test_a_private_address_is_refused_on_the_form(project, admin, receiver, settings):
    settings.WEBHOOK_NETWORKS = []
    form = {"name": "CRM", "url": receiver.url, "events": ["memory.changed"]}

    assert "That address is private" in admin.post(console_url(project, "webhooks"), form).text
    assert not Webhook.objects.exists()


def test_an_admin_edits_pauses_rotates_and_removes_a_webhook(project, admin, receiver):
    form = {"name": "CRM", "url": receiver.url, "events": ["memory.changed"]}
    added = admin.post(console_url(project, "webhooks"), form)
    webhook = Webhook.objects.get()
    page, actions = (console_url(project, n, webhook.id) for n in ("webhook", "webhook_action"))
    assert webhook.secret in added.text
    assert webhook.secret not in admin.get(page).text

    admin.post(page, form | {"events": ["review.decided"]})
    admin.post(actions, {"action": "pause"})
    rotated, changed = admin.post(actions, {"action": "rotate"}), Webhook.objects.get()
    assert (changed.events, changed.paused) == (["review.decided"], True)
    assert changed.secret != webhook.secret
    assert changed.secret in rotated.text

    admin.post(actions, {"action": "remove"})
    assert not Webhook.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_the_log_shows_a_failure_and_sends_it_again(project, admin, receiver, live_server, page):
    def send():
        # In a thread, as Playwright has this one's event loop.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(sending.send_round).result()
            thread.submit(connections.close_all).result()

    sign_in(page, live_server, admin)
    page.goto(live_server.url + console_url(project, "webhooks"))
    page.get_by_label("Name").fill("CRM")
    page.get_by_label("Address").fill(receiver.url)
    page.get_by_role("button", name="Add webhook").click()
    secret, receiver.status = page.get_by_label("Signing secret").input_value(), 500
    page.get_by_role("button", name="Send a test").click()
    page.get_by_text("webhook.test").wait_for()
    send()
    page.get_by_text("HTTP 500").wait_for()
    assert_accessible(page)

    receiver.status = 200
    with page.expect_navigation():
        page.get_by_role("button", name="Send again").click()
    send()
    page.reload()
    page.get_by_text("attempt 2").wait_for()
    assert receiver.received[1].verified(secret)["type"] == "webhook.test"
