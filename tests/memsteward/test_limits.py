"""Rates, back-pressure, and the errors that no view answers."""

import pytest
from django.test import Client

from profiles.api import intakes
from tests.support.api import Api, ok, run_worker

PROBLEM = "application/problem+json"


@pytest.fixture
def wait(monkeypatch):
    """Stops the limiter's clock; call it to move that on."""
    now = [1000.0]
    monkeypatch.setattr("memsteward.rate_limits.monotonic", lambda: now[0])
    return lambda seconds: now.append(now.pop() + seconds)


def profile(client, secret, **meta):
    headers = {"Authorization": f"Bearer {secret}"}
    return client.get("/api/v1/profile", {"user_id": "ada"}, headers=headers, **meta)


def test_a_key_over_its_rate_is_told_how_long_to_wait_and_no_other_key_is(
    api, client, settings, wait, django_assert_num_queries
):
    settings.CALLS_A_MINUTE = 3
    assert [profile(client, api.secret).status_code for _ in range(3)] == [200] * 3
    with django_assert_num_queries(0):
        refused = profile(client, f" {api.secret} ")
    assert (refused.status_code, refused["Retry-After"]) == (429, "20")
    assert (refused["Content-Type"], refused.json()["code"]) == (PROBLEM, "rate_limited")
    as_mem0 = client.get("/mem0/v1/ping/", headers={"Authorization": f"Token {api.secret}"})
    assert as_mem0.status_code == 429
    assert profile(client, Api(api.project).secret).status_code == 200

    wait(20.1)
    assert [profile(client, api.secret).status_code for _ in range(2)] == [200, 429]


def test_wrong_keys_are_limited_by_address_and_a_working_key_is_not_locked_out(
    api, client, settings, wait
):
    settings.WRONG_KEYS_A_MINUTE, settings.ALLAUTH_TRUSTED_PROXY_COUNT = 2, 1

    def status(secret, forwarded):
        return profile(client, secret, HTTP_X_FORWARDED_FOR=forwarded).status_code

    assert status(api.secret, "192.0.2.1") == 200
    guesses = [status(f"guess{n}", f"made-up-{n}, 192.0.2.1") for n in range(3)]
    assert guesses == [401, 401, 429]
    assert (status(api.secret, "192.0.2.1"), status("guess", "192.0.2.2")) == (200, 401)


def test_a_subject_with_a_huge_queue_is_pushed_back_until_it_is_worked_off(api, clock, settings):
    settings.MAX_QUEUED_INTAKES = 2
    api.event("1", "viewed", wait=False)
    api.say("Hello there.", wait=False)
    clock.advance(minutes=1)
    said = {"messages": [{"role": "user", "content": "Anyone there?"}]}
    for path, body in (("messages", said), ("events", {"id": "2", "type": "viewed"})):
        refused = api.post(path, user_id="ada", **body)
        assert (refused.status_code, refused.json()["code"]) == (429, "queue_full")
        assert int(refused["Retry-After"]) > 0
    ok(api.post("messages", user_id="lin", **said))
    run_worker()
    ok(api.post("messages", user_id="ada", **said))


@pytest.mark.parametrize(("length", "field"), [(1001, "ids"), (1000, "ids.0")])
def test_a_list_is_refused_by_its_length_or_else_at_its_first_fault(api, length, field):
    refused = api.post("events/reconciliation", ids=[{}] * length)
    assert [error["field"] for error in refused.json()["errors"]] == [field]


@pytest.mark.parametrize("path", ["nothing", "recall/", "memories/not-an-id", "../v2/recall"])
def test_an_unknown_path_is_a_problem_detail(api, path):
    answer = api.get(path)
    assert (answer.status_code, answer["Content-Type"]) == (404, PROBLEM)
    assert answer.json()["code"] == "not_found"


def test_a_query_with_too_many_fields_is_a_problem_detail(api):
    answer = api.get("memories", **{f"n{n}": "" for n in range(2000)})
    assert (answer.status_code, answer["Content-Type"]) == (400, PROBLEM)


def test_an_unexpected_error_is_a_problem_detail_that_does_not_quote_it(api, monkeypatch):
    monkeypatch.setattr(intakes, "accept_messages", lambda *_, **__: {}["a user's words"])
    api.client = Client(raise_request_exception=False, **api.client.defaults)
    answer = api.post("messages", user_id="ada", messages=[{"role": "user", "content": "Hi"}])
    assert (answer.status_code, answer["Content-Type"]) == (500, PROBLEM)
    assert answer.json()["code"] == "internal_error"
    assert "words" not in answer.text


def test_an_unknown_page_is_still_a_page(client, db):
    assert client.get("/nothing")["Content-Type"].startswith("text/html")
