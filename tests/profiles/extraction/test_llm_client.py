import logging
import subprocess
import sys
import traceback

import pytest

from profiles.errors import Refusal
from profiles.extraction.interface import ExtractionError, Utterance
from profiles.extraction.llm import LlmExtractor, polish_summary
from profiles.extraction.llm_endpoints import check_endpoint, endpoint_of, set_endpoint
from profiles.policy.parsing import default_policy
from tests.support.llm_server import LlmServer, Reply, claim, claims, completion, error, turns_in

WORDS = "I live in Zanzibar"
HOME = claim(WORDS, "basic.home", "Zanzibar")


def claimed(endpoint, *texts):
    utterances = [Utterance(text) for text in texts or [WORDS]]
    found = LlmExtractor(endpoint).claimed(utterances, default_policy())
    return [[each.value for each in turn] for turn in found]


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (Reply(manner="silent"), "timeout"),
        (Reply(manner="trickle"), "timeout"),
        (Reply(manner="hang_up"), "unreachable"),
        (error(429, WORDS), "rate_limited"),
        (error(429, WORDS, code="insufficient_quota"), "out_of_credit"),
        (error(401, WORDS), "unauthorised"),
        (error(404, WORDS), "not_found"),
        (error(503, WORDS), "server_error"),
        (error(400, WORDS), "bad_request"),
        (error(400, WORDS, code="context_length_exceeded"), "too_long"),
        (error(400, WORDS, code="content_filter"), "refused"),
        (completion(None, refusal=f"I won't read {WORDS}"), "refused"),
        (completion("", finish_reason="content_filter"), "refused"),
        (completion(f'{{"claims": [{{"quote": "{WORDS}', finish_reason="length"), "truncated"),
        (completion(f"Sure! {WORDS}"), "bad_json"),
        (completion("   "), "bad_json"),
        (completion({"facts": [WORDS]}), "bad_json"),
        (claims({**HOME, "confidence": "high"}), "bad_json"),
        (Reply(f"<html>{WORDS}</html>"), "bad_response"),
        (Reply({"choices": []}), "bad_response"),
        (Reply(" " * 2_100_000), "bad_response"),
    ],
)
def test_each_failure_has_its_code_and_holds_no_content(llm, endpoint, caplog, reply, code):
    caplog.set_level(logging.DEBUG)
    endpoint.timeout = 0.2 if code == "timeout" else 30
    llm.will(reply)
    with pytest.raises(ExtractionError) as raised:
        claimed(endpoint)
    assert raised.value.code == code
    assert raised.value.__context__ is None
    shown = caplog.text + "".join(traceback.format_exception(raised.value))
    assert "Zanzibar" not in shown
    assert endpoint.api_key not in shown
    endpoint.refresh_from_db()
    assert (endpoint.requests, endpoint.failures, endpoint.last_error) == (1, 1, code)


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("7", 7), ("99999", 3600), ("Wed, 21 Oct 2015 07:28:00 GMT", 0), ("soon", None)],
)
def test_a_rate_limit_says_when_to_come_back(llm, endpoint, header, seconds):
    llm.will(error(429, headers={"Retry-After": header}))
    with pytest.raises(ExtractionError) as raised:
        claimed(endpoint)
    assert raised.value.retry_after == seconds
    assert len(llm.requests) == 1


def test_tokens_are_counted_also_when_the_answer_is_useless(llm, endpoint):
    llm.will(completion("nonsense"), claims(HOME))
    with pytest.raises(ExtractionError):
        claimed(endpoint)
    claimed(endpoint)
    endpoint.refresh_from_db()
    assert (endpoint.prompt_tokens, endpoint.completion_tokens) == (200, 40)
    assert (endpoint.requests, endpoint.failures, endpoint.last_error) == (2, 1, "")


def test_what_a_provider_needs_is_learned_once(llm, endpoint):
    def fussy(request):
        if request["response_format"]["type"] != "json_object":
            return error(400, "This response_format type is unavailable now")
        if "max_tokens" in request:
            return error(400, "Unsupported parameter. Use 'max_completion_tokens' instead.")
        return (
            error(400, "Unsupported: 'temperature'") if "temperature" in request else claims(HOME)
        )

    llm.will(fussy)
    assert claimed(endpoint) == [["Zanzibar"]]
    assert claimed(endpoint_of(endpoint.project)) == [["Zanzibar"]]
    assert len(llm.requests) == 5
    assert "JSON" in llm.requests[-1]["messages"][0]["content"]


def test_an_answer_may_follow_thinking_and_sit_in_a_fence(llm, endpoint):
    answer = claims(HOME).body["choices"][0]["message"]["content"]
    llm.will(completion(f"<think>{{hmm}}</think>\n```json\n{answer}\n```"))
    assert claimed(endpoint) == [["Zanzibar"]]


def test_a_truncated_batch_is_asked_again_in_halves(llm, endpoint):
    def one_at_a_time(request):
        turns = turns_in(request)
        if len(turns) > 1:
            return completion("{", finish_reason="length")
        return claims(HOME) if turns[0]["user"] == WORDS else claims()

    llm.will(one_at_a_time)
    assert claimed(endpoint, "Hello", "Thanks", WORDS) == [[], [], ["Zanzibar"]]


def test_a_long_turn_is_read_to_its_end_in_parts_that_fit(llm, endpoint):
    def small_context(request):
        texts = [turn["user"] for turn in turns_in(request)]
        if sum(map(len, texts)) > 3000:
            return error(400, "the request exceeds the available context size")
        return claims(*({**HOME, "turn": at} for at, text in enumerate(texts) if WORDS in text))

    llm.will(small_context)
    assert claimed(endpoint, "It rained all day. " * 1000 + WORDS) == [["Zanzibar"]]


@pytest.mark.parametrize(("key", "sent"), [("own-key", "Bearer own-key"), ("", "Bearer none")])
def test_the_environment_supplies_no_host_key_or_header(llm, endpoint, monkeypatch, key, sent):
    endpoint = set_endpoint(endpoint.project, base_url=llm.url, model="m", api_key=key)
    with LlmServer() as elsewhere:
        monkeypatch.setenv("OPENAI_BASE_URL", elsewhere.url)
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: ambient\nX-Key: ambient")
        for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
            monkeypatch.setenv(f"OPENAI_{name}", "ambient")
        claimed(endpoint)
    assert elsewhere.requests == []
    assert llm.headers[0]["authorization"] == sent
    assert "ambient" not in str(llm.headers)
    assert "x-stainless-os" not in llm.headers[0]


def test_a_redirect_is_not_followed(llm, endpoint):
    with LlmServer() as elsewhere:
        llm.will(Reply(status=307, headers={"Location": f"{elsewhere.url}/chat/completions"}))
        assert check_endpoint(endpoint).code == "redirected"
    assert elsewhere.requests == []


def test_the_sdk_is_not_loaded_until_it_is_needed():
    script = (
        "import sys, django; django.setup(); import profiles.extraction.llm_endpoints;"
        "sys.exit('openai' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_the_key_is_sealed_and_stays_with_its_address(llm, endpoint):
    project = endpoint.project
    assert b"sample-key" not in bytes(endpoint_of(project).sealed_key)
    assert set_endpoint(project, base_url=llm.url, model="other").api_key == "sample-key"
    with pytest.raises(Refusal) as raised:
        set_endpoint(project, base_url=f"{llm.url}2", model="other")
    assert raised.value.field == "api_key"


def test_counts_survive_a_new_key_but_not_a_new_model(llm, endpoint):
    claimed(endpoint)
    project, pasted = endpoint.project, f" {llm.url}/chat/completions/ "
    assert set_endpoint(project, base_url=pasted, model=endpoint.model, api_key="k").requests == 1
    set_endpoint(project, base_url=llm.url, model="other")
    assert endpoint_of(project).requests == 0


@pytest.mark.parametrize(
    ("field", "given"),
    [
        *(("base_url", url) for url in ["", "localhost/v1", "http://", "http://[", "ftp://a.test"]),
        *(("base_url", url) for url in ["http://u:p@a.test", "http://a.test?k=1", "http://a:b/"]),
        *[("model", " "), ("model", "a\x00"), ("api_key", "two\nlines"), ("timeout", 0)],
    ],
)
def test_a_bad_setting_is_refused_by_name(llm, endpoint, field, given):
    settings = {"base_url": llm.url, "model": "m", "api_key": "k", field: given}
    with pytest.raises(Refusal) as raised:
        set_endpoint(endpoint.project, **settings)
    assert raised.value.field == field


def test_a_check_tells_a_working_model_from_a_useless_one_and_a_wrong_key(llm, endpoint):
    llm.will(claims(claim("I live in Lisbon", "basic.home", "Lisbon")), claims(), error(401))
    checks = [check_endpoint(endpoint) for _ in range(3)]
    assert [(each.ok, each.code) for each in checks] == [
        (True, ""),
        (False, "nothing_found"),
        (False, "unauthorised"),
    ]


FACTS = ["Lives in Oslo", "Likes jazz", "Does not like olives"]


@pytest.mark.parametrize(
    ("facts", "language", "summary"),
    [
        (FACTS, "en", "The user lives in Oslo and likes jazz, but does not like olives."),
        (["住在上海", "不吃香菜"], "zh", "该用户住在上海，并且不吃香菜。"),
    ],
)
def test_a_faithful_summary_is_used(llm, endpoint, facts, language, summary):
    llm.will(completion({"summary": summary}))
    assert polish_summary(endpoint, facts, language) == summary


@pytest.mark.parametrize(
    "reply",
    [
        completion({"summary": "A nurse who lives in Oslo, likes jazz, does not like olives."}),
        completion({"summary": "Lives in Oslo and likes jazz."}),
        completion({"summary": "Lives in Oslo, likes olives, does not like jazz."}),
        error(500),
    ],
)
def test_a_summary_that_adds_drops_reverses_or_fails_gives_the_plain_facts(llm, endpoint, reply):
    llm.will(reply)
    plain = "Lives in Oslo. Likes jazz. Does not like olives."
    assert polish_summary(endpoint, FACTS, "en") == plain
