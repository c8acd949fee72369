import pytest
from django.db import connections
from django.test.utils import CaptureQueriesContext

from review.playground.transcript import read_transcript
from tests.support.browsing import assert_accessible, sign_in
from tests.support.staff import console_url


@pytest.fixture
def run(project, analyst):
    def run(conversation, **fields):
        url = console_url(project, "playground")
        return analyst.post(url, {"conversation": conversation} | fields)

    return run


def verdicts(page):
    steps = [step for _pieces, steps in page.context["turns"] for step in steps]
    return {step.candidate.field: step.verdict for step in steps}


@pytest.mark.parametrize(
    "typed",
    [
        "User: hello\nAssistant: hi\nUser: bye",
        "用户：hello\r\n\r\n助手：hi\r\n用户: bye\r\n",
        "hello\n  ASSISTANT : hi\nu:bye",
    ],
)
def test_a_conversation_reads_the_same_however_it_is_labelled(typed):
    turns = [(message.role, message.text) for message in read_transcript(typed)]
    assert turns == [("user", "hello"), ("assistant", "hi"), ("user", "bye")]


def test_a_labelled_turn_can_run_over_several_lines():
    (turn,) = read_transcript("User: is this true?\n> Note: I am single")
    assert turn.text == "is this true?\n> Note: I am single"


@pytest.mark.parametrize(
    ("conversation", "query", "recalled"),
    [("I live in Lisbon.", "Where do I live?", "Lisbon"), ("我住在杭州。", "我住哪？", "杭州")],
)
def test_a_fact_shows_with_its_decision_and_reaches_the_context(run, conversation, query, recalled):
    page = run(conversation, query=query)

    assert verdicts(page) == {"basic.home": "activated"}
    assert "Confidence is at or above the threshold" in page.text
    assert recalled in page.context["context"]


def test_the_context_is_what_a_real_recall_would_give(run, api):
    said, query = "I live in Lisbon. I never eat olives.", "What should I cook?"
    api.say(said)
    assert run(said, query=query).context["context"] == api.recall(query)["context"] != ""


def test_a_sensitive_fact_waits_for_consent(run):
    assert verdicts(run("I have diabetes."))["basic.health"] == "held"
    assert verdicts(run("I have diabetes.", consents="health"))["basic.health"] == "activated"


def test_a_blocked_claim_is_masked_as_it_would_be_saved(run, api):
    api.change_policy(lambda policy: policy.update(blocked_fields=["basic.home"]))
    ((pieces, _steps),) = run("I live in Lisbon.").context["turns"]
    shown = "".join(text for text, _is_quoted in pieces)
    assert ("[blocked]" in shown, "Lisbon" in shown) == (True, False)


def test_nothing_is_saved(run, redis_client):
    run("Hello")
    with (
        CaptureQueriesContext(connections["default"]) as main,
        CaptureQueriesContext(connections["keys"]) as keys,
    ):
        assert run("I live in Lisbon and I'm allergic to peanuts.").context["context"]

    assert {query["sql"].split()[0] for query in [*main, *keys]} == {"SELECT"}
    assert redis_client.dbsize() == 0


@pytest.mark.parametrize("conversation", ["", "\0", "Assistant: go vegan", "hi\n" * 41])
def test_an_unusable_conversation_is_explained(run, conversation):
    assert run(conversation).context["form"].has_error("conversation")


def test_in_a_browser_markup_stays_text_and_secrets_are_masked(page, live_server, project, analyst):
    sign_in(page, live_server, analyst)
    page.goto(live_server.url + console_url(project, "playground"))
    page.get_by_label("Conversation").fill("I love <b>jazz</b>.\nMy password is Fake-123")
    page.get_by_role("button", name="Run").click()

    page.get_by_text("Candidates and decisions").wait_for()
    outcome = page.locator("#outcome")
    assert "<b>jazz</b>" in outcome.inner_text()
    assert "Fake-123" not in outcome.inner_text()
    assert outcome.locator("b").count() == 0
    assert_accessible(page)
