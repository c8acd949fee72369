"""What holds on every route of the API. A new route is covered as soon as it is in the schema.

For a longer search: FUZZ_EXAMPLES=100 FUZZ_SEED=7 uv run pytest tests/memsteward/test_whole_api.py
"""

import os
import traceback
from collections import defaultdict
from dataclasses import replace
from uuid import uuid4

import hypothesis
import pytest
import schemathesis
from django.apps import apps
from django.urls import resolve
from hypothesis import strategies as st
from schemathesis.core import NOT_SET

from memsteward.integrations.webhooks import addresses
from profiles.projects import ensure_project
from tests.support.api import Api, run_worker
from tests.support.calls import SAMPLES, UPLOAD, Call, document, rolled_back, sound_calls
from tests.support.furnishing import WORDS, furnish
from tests.support.routes import ROUTES

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 15))
SEED = int(os.environ.get("FUZZ_SEED", 1))
ODD_VALUES = [
    *("", " ", "a\0b", "\ud800", "İ" * 60, "NaN", "0001-01-01", "9999-12-31T23:59:59-23:00"),
    *(None, True, -1, 2**63, 1e308, [], [None], [[]], {"a\0": {"": 2**63}}),
]


@pytest.fixture(autouse=True)
def _no_host_is_looked_up(monkeypatch):
    """Generated addresses must never reach the network."""

    def unknown(host, port):
        raise OSError

    monkeypatch.setattr(addresses, "resolve", unknown)


@pytest.fixture
def crashes(api):
    """`crashes(call)` tries a call. The test fails at its end, with each distinct 5xx."""
    found = {}

    def attempt(call, headers=None):
        with rolled_back():
            answer = call.send(api, headers)
        assert answer.status_code not in (401, 429), "The call did not reach its view."
        if answer.status_code >= 500:
            trace = traceback.format_exception(*answer.exc_info)[-3:] if answer.exc_info else []
            sent = ascii((call.query, call.body, headers))[:500]
            found.setdefault((str(call), *trace[:-1]), f"{call} {sent}\n{''.join(trace)[:900]}")

    yield attempt
    assert not found, "\n".join(found.values())


def with_real(values, ids):
    """Generated ids match nothing, and would stop every call at its first lookup."""
    real = ids | {name: SAMPLES[name] for name in ("user_id", "version", "field")}
    return {k: real.get(k, v) for k, v in values.items()} if isinstance(values, dict) else values


def test_these_tests_know_every_route(db):
    ids = defaultdict(uuid4)
    called = {resolve(call.template.format_map(ids)).route for call in sound_calls(ids)}
    routes = {route.template for route in ROUTES if route.template.startswith(("api/", "mem0/"))}
    assert routes - called == {
        # One takes a signed proof in place of a key, and the other refuses everything.
        "api/v1/acknowledgements/<uuid:erasure_id>/<uuid:webhook_id>/<str:proof>",
        "mem0/<any:rest>",
    }


def test_no_generated_request_gets_a_server_error(api, crashes):
    ids = furnish(api)
    for found in schemathesis.openapi.from_dict(document()).get_all_operations():
        operation = found.ok()
        cases = [operation.as_strategy(mode) for mode in schemathesis.GenerationMode]

        @hypothesis.seed(SEED)
        @hypothesis.settings(
            max_examples=EXAMPLES,
            database=None,
            deadline=None,
            phases=[hypothesis.Phase.generate],
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        @hypothesis.given(st.one_of(cases), st.sampled_from([True, True, False]))
        def fuzz(case, is_real):
            body = None if case.body is NOT_SET else case.body
            parts = [case.path_parameters or {}, case.query or {}, body]
            parts = [with_real(part, ids) for part in parts] if is_real else parts
            call = Call(case.method, case.path, ids | parts[0], *parts[1:])
            headers = {k: v for k, v in case.headers.items() if k.lower() != "authorization"}
            crashes(replace(call, is_upload=case.media_type == UPLOAD), headers)

        fuzz()


def test_no_odd_value_in_a_sound_request_gets_a_server_error(api, crashes):
    tried = set()
    for call in sound_calls(furnish(api)):
        part = "query" if call.body is None else "body"
        given = getattr(call, part)
        # The tables of insights, for one, share a view and its inputs.
        if (inputs := (call.method, *given, *call.options)) in tried:
            continue
        tried.add(inputs)
        for name in dict.fromkeys([*given, *call.options]):
            for value in ODD_VALUES:
                crashes(replace(call, **{part: given | {name: value}}))


def test_every_route_that_reads_a_body_refuses_one_over_the_limits(api):
    calls = [call for call in sound_calls(furnish(api)) if call.body and not call.is_upload]
    token = api.post("mcp-tokens", user_id="ada").json()["token"]
    as_user = {"Authorization": f"Bearer {token}"}
    for body, status, saying in [
        (b'"' + b"x" * 2**21 + b'"', 413, "2 MB"),
        (b'{"ids": [' + b"0," * 30_000 + b"0]}", 413, "20,000 values"),
        (b'{"a":' * 30 + b"0" + b"}" * 30, 400, "nested"),
        (b"[" * 100_000, 400, "not valid JSON"),
    ]:
        answers = {str(call): replace(call, body=body).send(api) for call in calls}
        answers["mcp"] = Call("POST", "/mcp", {}, body=body).send(api, as_user)
        refusals = {name: (a.status_code, saying in a.text) for name, a in answers.items()}
        assert refusals == dict.fromkeys(answers, (status, True))


def every_row():
    models = (model for model in apps.get_models() if model._meta.label != "profiles.ApiKey")
    return {repr((model, row)) for model in models for row in model.objects.values_list()}


def test_no_project_reaches_anothers_data(api):
    outsider = Api(ensure_project("Somebody else's"))
    listings = [
        call
        for call in sound_calls({"memory_id": ""})
        if call.method == "GET" and "{" not in call.template
    ]

    def listed():
        # A cursor is sealed afresh each time.
        return {str(call): call.send(outsider).text.split("cursor=")[0] for call in listings}

    alone = listed()
    theirs = every_row()
    ids = furnish(api)
    assert listed() == alone

    ours, calls = every_row() - theirs, sound_calls(ids)
    erase_one = {"user_id": "ada", "scope": "memory", "memory_ids": [ids["memory_id"]]}
    for call in [*calls, Call("POST", "/api/v1/erasures", ids, body=erase_one)]:
        sent = f"{call.template.format_map(call.ids)} {call.body}"
        outsider.remember("Has the same user id")
        answer = call.send(outsider)
        private = [*WORDS, *(each for each in ids.values() if each not in sent)]
        assert [each for each in private if each in answer.text] == [], call
        if "{" in call.template:
            assert answer.status_code == 404, call
    run_worker()
    assert ours - every_row() == set()


def test_the_calls_that_an_outsider_tries_are_sound(api):
    """Or a refusal would prove nothing. The exceptions get past every lookup of an id."""
    unsound = {}
    for call in sound_calls(furnish(api)):
        with rolled_back():
            if (answer := call.send(api)).status_code >= 300:
                unsound[str(call)] = answer.json()["code"]
    assert unsound == {
        "POST /api/v1/insights/suggestions/{suggestion_id}/apply": "not_allowed",
        "POST /api/v1/webhooks": "unknown_host",
    }
