import pytest
from django.test import Client

from privacy.models import AccessLog
from profiles.models import Proposal
from tests.support.api import EVERY_STATUS, ok, run_worker


def link(api, user_id="ada"):
    return ok(api.post("portal-links", user_id=user_id))["url"]


class Visitor:
    def __init__(self, api, user_id="ada"):
        self.client = Client()
        self.home = self.client.post(link(api, user_id)).url

    def page(self, path=""):
        return self.client.get(self.home + path).text

    def post(self, path, **form):
        return self.client.post(self.home + path, form, follow=True)

    def act(self, memory, action, **form):
        return self.post(
            f"memories/{memory['id']}", action=action, version=memory["version"], **form
        )


@pytest.fixture
def home(api):
    return api.write("basic.home", "Leeds")


@pytest.fixture
def visitor(api, home):
    return Visitor(api)


def test_a_preview_does_not_use_the_link_up_and_shows_nothing(api, home):
    url = link(api, "ada")
    assert "ada" not in url.split("/")
    for _ in range(3):
        preview = Client().get(url)
        assert (preview.status_code, "Leeds" in preview.text) == (200, False)
    owner = Client()
    assert "Lives in Leeds" in owner.post(url, follow=True).text
    assert [Client().get(url).status_code, Client().post(url).status_code] == [410, 410]
    assert "Lives in Leeds" in owner.get(url, follow=True).text


def test_links_and_sessions_end(api, home, clock):
    url, visitor, leaver = link(api), Visitor(api), Visitor(api)
    assert leaver.post("leave").status_code == 410
    clock.advance(minutes=16)
    assert (Client().post(url).status_code, "Leeds" in visitor.page()) == (410, True)
    clock.advance(minutes=45)
    assert "Leeds" not in visitor.page()


def test_a_session_reaches_only_its_own_subject(api, visitor):
    theirs = api.write("basic.home", "York", user_id="eve")
    assert "York" not in visitor.act(theirs, "forget").text
    assert api.values(user_id="eve") == ["York"]
    assert visitor.client.get(Visitor(api, "eve").home).status_code == 410


def test_the_page_hides_nothing_and_shows_no_field_names_or_scores(api, visitor):
    api.write("basic.home", "York")
    api.write("preference.media", "jazz", source="inferred", confidence=0.61)
    api.write("state.mood", "sleepy")
    api.event("e1", "order", facts={"tier": "high"})
    page = visitor.page()
    order = ["You told us", "York", "From your account", "top membership", "We guessed", "jazz"]
    order += ["Not used yet", "No longer used", "Leeds", "Just for now", "sleepy"]
    assert sorted(order, key=page.index) == order
    assert not any(word in page for word in ("basic.home", "0.61", "inferred"))


def test_markup_in_a_memory_is_text(api, visitor):
    api.remember('Likes <img src=x> and "quotes"')
    for page in (visitor.page(), visitor.page("my-memories.html")):
        assert "&lt;img src=x&gt;" in page
        assert "<img src=x" not in page


def test_search_finds_chinese_words_and_topics(api, visitor):
    api.remember("我喜欢吃花生酥")
    assert ["Leeds" in (found := visitor.post("", search="花生").text), "花生酥" in found] == [
        False,
        True,
    ]
    assert "Leeds" in visitor.post("", search="居住地").text


def test_a_correction_counts_at_once_and_no_guess_overwrites_it(api, home, visitor):
    visitor.act(home, "correct", text="Lives in York")
    for session in "abc":
        api.write("basic.home", "Hull", source="inferred", session_id=session)
    context = api.recall("Where do I live?")["context"]
    assert ["York" in context, "Leeds" in context, "Hull" in context] == [True, False, False]
    assert [(m["value"], m["source"]) for m in api.memories()] == [("York", "confirmed")]


def test_a_refused_correction_says_why_and_keeps_what_was_typed(api, home, visitor):
    refused = visitor.act(home, "correct", text="my password is Fake-123")
    assert (refused.status_code, "Not stored" in refused.text) == (422, True)
    assert 'value="my password is Fake-123"' in refused.text
    assert api.memories() == [home]


def test_what_the_user_adds_replaces_what_it_contradicts(api, visitor):
    visitor.post("add", text="I live in York")
    assert [(m["text"], m["source"]) for m in api.memories()] == [("I live in York", "confirmed")]


def test_the_user_confirms_or_turns_down_a_guess_and_disputes_what_is_in_use(api, home, visitor):
    right, wrong = (api.write("preference.food", v, source="inferred") for v in ("figs", "plums"))
    visitor.act(right, "confirm")
    visitor.act(wrong, "dispute")
    assert "You reported this" in visitor.act(home, "dispute").text
    assert (api.values(), api.values("rejected")) == (["Leeds", "figs"], ["plums"])
    assert Proposal.objects.get().reason == "disputed"


def test_words_that_changed_meanwhile_are_not_confirmed(api, home, visitor):
    api.patch(f"memories/{home['id']}", version=1, value="York")
    assert visitor.act(home, "confirm").status_code == 422
    assert api.memories()[0]["source"] == "stated"


def test_the_user_answers_an_open_question(api, visitor):
    api.write("basic.delivery_address", "1 Elm Row")
    (question,) = api.questions()
    assert "Questions for you" in visitor.page()
    visitor.post(f"questions/{question['id']}", answer="yes")
    assert "1 Elm Row" in api.values()


def test_pausing_stops_learning_or_use_and_deletes_nothing(api, visitor):
    visitor.post("pause", pause="learning")
    api.say("I love jazz.")
    assert "Leeds" in api.recall("Where do I live?")["context"]
    visitor.post("pause", pause="use")
    assert "Leeds" not in str(api.recall("Where do I live?"))
    visitor.post("pause", resume="use")
    assert "Leeds" in api.recall("Where do I live?")["context"]
    assert api.values(EVERY_STATUS) == ["Leeds"]


def test_consent_frees_a_category_and_taking_it_back_erases_it(api, visitor):
    api.write("basic.health", "asthma")
    visitor.post("consent", grant="health")
    assert "asthma" in api.values()
    visitor.post("consent", withdraw="health")
    assert api.values(EVERY_STATUS) == ["Leeds"]


@pytest.mark.parametrize("topic", ["Home", "居住地", "leeds"])
def test_a_blocked_topic_is_erased_and_never_learned_again(api, visitor, topic):
    api.write("preference.food", "figs")
    visitor.post("block", topic=topic)
    run_worker()
    api.say("I live in Leeds.")
    assert api.values(EVERY_STATUS) == ["figs"]
    visitor.post("unblock", topic="leeds" if topic == "leeds" else "basic.home")
    assert api.write("basic.home", "Leeds")["status"] == "active"


def test_a_blocked_word_also_leaves_session_state(api, visitor):
    api.write("state.mood", "sleepy")
    assert "sleepy" in api.recall("Hello")["context"]
    visitor.post("block", topic="sleepy")
    assert "sleepy" not in api.recall("Hello")["context"]


def test_the_user_sees_when_staff_looked(api, visitor):
    assert "Nobody has opened" in visitor.page("privacy")
    AccessLog.objects.create(project=api.project, subject=api.subject(), action="opened")
    assert "Opened the profile" in visitor.page("privacy")


def test_both_downloads_hold_memories_and_recent_messages(api, visitor):
    api.say("What is the capital of Peru?")
    for name in ("my-memories.json", "my-memories.html"):
        download = visitor.client.get(visitor.home + name)
        assert "attachment" in download["Content-Disposition"]
        assert "Lives in Leeds" in download.text
        assert "capital of Peru" in download.text


def test_erasing_everything_needs_the_tick_and_leads_to_the_receipt(api, visitor):
    visitor.post("erase")
    assert api.values() == ["Leeds"]
    ((receipt, _),) = visitor.post("erase", understood="on").redirect_chain
    assert (api.values(), Client().get(receipt).status_code) == ([], 200)
    assert visitor.client.get(visitor.home).status_code == 410


def test_a_chinese_speaker_gets_the_page_in_chinese(api):
    api.say("我住在苏州")
    assert "你告诉我们的" in Visitor(api).page()
    assert "Not stored" in api.post("memories", user_id="ada", text="my password is Fake-123").text


def test_queries_do_not_grow_with_the_page(api, visitor, django_assert_max_num_queries):
    for index in range(30):
        api.write("preference.food", f"dish {index}")
    with django_assert_max_num_queries(8):
        assert "dish 29" in visitor.page()
