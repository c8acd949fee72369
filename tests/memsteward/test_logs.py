import json
import logging
from uuid import uuid4

import pytest
from celery import shared_task
from django.urls import path

from memsteward.logs import JsonFormatter

PRIVATE = "peanut-" + "allergy"


def explode(request, token):
    try:
        int(token)
    except ValueError as error:
        raise RuntimeError(f"cannot use {request.GET['user_id']}") from error


urlpatterns = [path("api/explode/<token>", explode)]


@pytest.fixture
def logged(caplog):
    caplog.handler.setFormatter(JsonFormatter())
    return lambda: [json.loads(line) for line in caplog.text.splitlines()]


@pytest.mark.urls(__name__)
def test_a_failed_request_logs_its_route_and_stack_but_nothing_the_caller_sent(client, logged):
    client.raise_request_exception = False
    client.get(f"/api/explode/{PRIVATE}?user_id={PRIVATE}", HTTP_AUTHORIZATION=PRIVATE)

    failure, request = logged()
    assert PRIVATE not in str(logged())
    assert (request["route"], request["status"]) == ("api/explode/<token>", 500)
    kinds = [exception["type"] for exception in failure["exceptions"]]
    assert kinds == ["builtins.RuntimeError", "builtins.ValueError"]
    assert failure["exceptions"][0]["stack"][-1].endswith(" explode")


def test_a_refused_host_is_not_quoted(client, logged):
    assert client.get("/docs", HTTP_HOST=PRIVATE).status_code == 400
    assert logged()[0]["logger"] == "django.security.DisallowedHost"
    assert PRIVATE not in str(logged())


@shared_task
def echo(text, fail):
    if fail:
        raise KeyError(text)
    return text


@pytest.mark.parametrize("fail", [False, True])
def test_a_task_logs_its_name_but_not_its_arguments_result_or_error(logged, caplog, fail):
    caplog.set_level(logging.INFO, "celery.app.trace")
    echo.apply([PRIVATE, fail])
    assert echo.name in logged()[0]["message"]
    assert PRIVATE not in str(logged())


def test_numbers_and_our_own_ids_are_kept_and_text_is_not(logged):
    intake = uuid4()
    logging.getLogger("profiles").warning("%s took %d tries: %r", intake, 3, PRIVATE)
    assert logged()[0]["message"] == f"{intake} took 3 tries: '<str>'"
