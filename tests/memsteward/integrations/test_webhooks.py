import os
from urllib.parse import urlsplit

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from standardwebhooks import WebhookVerificationError

from memsteward.integrations.models import Delivery, Webhook
from memsteward.integrations.webhooks import sending, transport
from privacy.erasure.rotation import rewrap_all
from profiles.models import OutboxMessage
from profiles.projects import ensure_project
from tests.support.api import Api, ok, run_worker
from tests.support.receiver import Receiver


def add(api, receiver, events=tuple(Webhook.Event.values), name="CRM"):
    return ok(api.post("webhooks", name=name, url=receiver.url, events=events))


def deliver():
    run_worker()
    while sending.send_round():
        pass


def log_of(api, webhook, **query):
    return ok(api.get(f"webhooks/{webhook['id']}/deliveries", **query))["results"]


def test_a_change_arrives_signed_with_ids_and_no_content(api, receiver):
    webhook = add(api, receiver)
    memory = api.write("preference.food", "zabaglione", user_id="张三")
    deliver()

    (received,) = receiver.received
    event = received.verified(webhook["secret"])
    assert (event["type"], event["data"]["user_id"]) == ("memory.changed", "张三")
    (change,) = event["data"]["changes"]
    assert (change["memory_id"], change["action"]) == (memory["id"], "created")
    assert b"zabaglione" not in received.body
    assert b"food" not in received.body
    (logged,) = log_of(api, webhook)
    assert (logged["id"], logged["status"]) == (received.headers["webhook-id"], "delivered")
    assert "张三" not in str(Delivery.objects.values().get())


def test_questions_and_review_decisions_are_told_to_those_who_asked_for_them(api, receiver):
    add(api, receiver, ["question.raised", "review.decided"])
    api.write("basic.home", "Lyon")
    api.write("basic.home", "Turin", source="agent")
    (question,), (item,) = api.questions(), ok(api.get("reviews"))["results"]
    ok(api.post(f"reviews/{item['id']}/decision", action="approve", version=item["version"]))
    deliver()

    (raised,), (decided,) = receiver.events("question.raised"), receiver.events("review.decided")
    assert (raised["question_id"], raised["kind"]) == (question["id"], "conflict")
    assert (decided["review_id"], decided["action"]) == (item["id"], "take_new")
    assert len(receiver.received) == 2


def test_a_project_without_webhooks_writes_no_news_and_hears_none_of_another(api, receiver):
    neighbour = Api(ensure_project("Other"))
    webhook = add(neighbour, receiver)
    with CaptureQueriesContext(connection) as queries:
        api.write("preference.food", "figs")
    assert not [query for query in queries if "outbox" in query["sql"] or "webhook" in query["sql"]]
    assert api.get(f"webhooks/{webhook['id']}").status_code == 404

    neighbour.delete(f"webhooks/{webhook['id']}")
    neighbour.write("preference.food", "figs")
    assert not OutboxMessage.objects.exists()


def test_a_refused_delivery_is_retried_with_backoff_under_one_id_and_then_fails(
    api, receiver, clock
):
    webhook, receiver.status = add(api, receiver), 500
    api.write("preference.food", "figs")
    deliver()
    for wait in sending.BACKOFF:
        before = len(receiver.received)
        clock.advance(seconds=wait.total_seconds() * 0.5)
        deliver()
        assert len(receiver.received) == before
        clock.advance(seconds=wait.total_seconds() * 0.61)
        deliver()
        assert len(receiver.received) == before + 1

    (failed,) = log_of(api, webhook, status="failed")
    assert [attempt["status_code"] for attempt in failed["attempts"]] == [500] * 10
    assert {each.headers["webhook-id"] for each in receiver.received} == {failed["id"]}

    receiver.status = 204
    ok(api.post(f"webhooks/{webhook['id']}/deliveries/{failed['id']}/retry"))
    deliver()
    assert [each["status"] for each in log_of(api, webhook)] == ["delivered"]

    clock.advance(days=30)
    sending.drop_old_deliveries()
    assert log_of(api, webhook) == []


def test_a_busy_receiver_is_left_alone_for_as_long_as_it_asks_and_then_gets_everything(
    api, receiver, clock
):
    add(api, receiver)
    receiver.status, receiver.headers = 429, {"Retry-After": "120"}
    for food in ("figs", "dates", "plums"):
        api.write("preference.food", food)
    deliver()
    clock.advance(seconds=100)
    deliver()
    assert len(receiver.received) == 1

    receiver.status = 200
    clock.advance(seconds=30)
    deliver()
    assert len(receiver.received) == 4


def test_a_trickling_receiver_times_out_and_holds_up_no_other(api, receiver, monkeypatch):
    monkeypatch.setattr(transport, "TIMEOUT_SECONDS", 1)
    with Receiver() as slow:
        slow.trickles = True
        stuck, _ = add(api, slow), add(api, receiver)
        api.write("preference.food", "figs")
        api.write("preference.food", "dates")
        deliver()

    assert len(receiver.received) == 2
    errors = [[attempt["error"] for attempt in each["attempts"]] for each in log_of(api, stuck)]
    assert errors == [["timeout"], []]


def test_a_receiver_that_is_gone_is_paused_and_only_erasures_wait_for_it(api, receiver):
    webhook, receiver.status = add(api, receiver), 410
    api.write("preference.food", "figs")
    deliver()
    assert ok(api.get(f"webhooks/{webhook['id']}"))["paused"]
    assert api.post(f"webhooks/{webhook['id']}/deliveries").status_code == 409

    api.write("preference.food", "dates", user_id="bo")
    ok(api.post("erasures", user_id="ada"))
    deliver()
    assert len(receiver.received) == 1

    receiver.status = 200
    ok(api.patch(f"webhooks/{webhook['id']}", paused=False))
    deliver()
    kinds = [each.event["type"] for each in receiver.received[1:]]
    assert kinds == ["erasure.requested", "erasure.completed"]


def test_an_erasure_is_announced_and_its_acknowledgement_reaches_the_receipt(api, receiver):
    add(api, receiver, name="Warehouse")
    add(api, receiver, ["memory.changed"], name="Dashboard")
    api.write("preference.food", "figs")
    run_worker()
    erasure = ok(api.post("erasures", user_id="ada"))
    deliver()

    # The user is gone by now, and what was waiting about them with them.
    assert receiver.events("memory.changed") == []
    (requested,) = receiver.events("erasure.requested")
    (completed,) = receiver.events("erasure.completed")
    assert (requested["erasure_id"], requested["user_ids"]) == (erasure["id"], ["ada"])
    receipt, link = urlsplit(completed["receipt_url"]).path, requested["acknowledge_url"]
    page = Client().get(receipt).text
    assert ["Warehouse" in page, "Dashboard" in page, "Acknowledged " in page] == [1, 0, 0]

    def recipients():
        return ok(api.get(f"erasures/{erasure['id']}"))["recipients"]

    assert Client().post(urlsplit(link).path[:-1] + "é").status_code == 404
    assert recipients() == [{"label": "Warehouse", "acknowledged_at": None}]
    assert ok(Client().post(urlsplit(link).path))["acknowledged"]
    assert "Acknowledged " in Client().get(receipt).text


def test_both_secrets_sign_for_a_day_after_a_rotation(api, receiver, clock):
    webhook = add(api, receiver)
    old, new = webhook["secret"], ok(api.post(f"webhooks/{webhook['id']}/secret"))["secret"]
    ok(api.post(f"webhooks/{webhook['id']}/deliveries"))
    deliver()
    assert receiver.received[0].verified(old) == receiver.received[0].verified(new)

    clock.advance(hours=25)
    ok(api.post(f"webhooks/{webhook['id']}/deliveries"))
    deliver()
    assert receiver.received[1].verified(new)["type"] == "webhook.test"
    with pytest.raises(WebhookVerificationError):
        receiver.received[1].verified(old)


def test_a_secret_outlives_a_rotation_of_the_master_key(api, receiver, settings):
    webhook = add(api, receiver)
    settings.MASTER_KEYS = [os.urandom(32), *settings.MASTER_KEYS]
    rewrap_all()
    settings.MASTER_KEYS = settings.MASTER_KEYS[:1]
    ok(api.post(f"webhooks/{webhook['id']}/deliveries"))
    deliver()
    assert receiver.received[0].verified(webhook["secret"])


def test_a_secret_is_stored_wrapped_and_never_shown_again(api, receiver):
    secret = add(api, receiver)["secret"]

    assert secret.encode() not in bytes(Webhook.objects.get().sealed_secrets)
    assert secret not in api.get("webhooks").text
    assert Api(api.project, scopes=["read", "write"]).get("webhooks").status_code == 403
