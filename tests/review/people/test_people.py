from itertools import combinations

import pytest

from benchmarks.samples import Facts
from privacy.models import AccessLog
from review.people.drawing import Value, draw
from review.revealing import MASK
from tests.support.api import ok
from tests.support.people import SECRET, body, confide, person_urls, query_count, reveal
from tests.support.reviewing import claim, converse, doubt, object_to
from tests.support.staff import console_url, staff_client


def test_a_posted_user_id_leads_to_a_url_with_only_the_random_id(api, project, reviewer):
    api.write("basic.home", "Leeds", user_id="林晓")
    person = console_url(project, "person", api.subject("林晓").id)

    for typed in ("林晓", " 林晓\t"):
        assert reviewer.post(console_url(project, "people"), {"user_id": typed}).url == person
    title = body(reviewer, person).partition("</title>")[0]
    assert "林晓" not in title
    assert "林晓" not in body(reviewer, console_url(project, "people"))


@pytest.mark.parametrize("typed", ["ADA", "*", "", "a\0", "a" * 5000])
def test_an_id_that_is_nobodys_gets_a_message(api, project, reviewer, typed):
    api.write("basic.home", "Leeds")
    page = reviewer.post(console_url(project, "people"), {"user_id": typed})
    assert (page.status_code, "errorlist" in page.text) == (422, True)


def test_the_profile_has_namespaces_pending_items_and_consents(api, project, reviewer):
    confide(api)
    object_to(api, api.write("basic.home", "Leeds"))
    doubt(api, "olives")
    context = reviewer.get(console_url(project, "person", api.subject().id)).context

    assert [(line.namespace, line.memory.value) for line in context["lines"]] == [
        ("Basics", "Leeds"),
        ("Basics", MASK),
        ("Preferences", "无糖茶"),
    ]
    assert {line.memory.value: line.note for line in context["pending"]} == {
        "olives": "Low confidence",
        "Leeds": "The user disputes it",
    }
    assert [label for label, given in context["consents"] if given] == ["Health"]


def test_the_timeline_leads_from_the_users_words_to_the_memory(clock, api, project, reviewer):
    converse(api, ["I live in Leeds"], claim("I live in Leeds", "Leeds", 0.97, "basic.home"))
    clock.advance(days=2)
    converse(api, ["We moved to York"], claim("We moved to York", "York", 0.97, "basic.home"))
    subject, [york] = api.subject(), api.memories()

    def story(*args):
        events = reviewer.get(console_url(project, *args)).context["events"]
        return [e.evidence.quote if hasattr(e, "evidence") else e.change.action for e in events]

    assert story("person_timeline", subject.id) == [
        *("created", "superseded", "We moved to York"),
        *("created", "I live in Leeds"),
    ]
    assert story("person_memory", subject.id, york["id"]) == ["created", "We moved to York"]


def test_sensitive_words_leave_the_server_only_after_a_reason(clock, api, project, reviewer):
    confide(api)
    confide(api, "bo")
    subject, colleague = api.subject(), staff_client(project, "reviewer")
    urls, others = person_urls(project, subject), person_urls(project, api.subject("bo"))[:-2]

    def showing(client, among):
        return [url for url in among if SECRET in body(client, url)]

    assert showing(reviewer, urls) == []
    reveal(reviewer, project, subject)
    assert showing(reviewer, urls) == urls
    assert showing(reviewer, others) == showing(colleague, urls) == []
    clock.advance(minutes=11)
    assert showing(reviewer, urls) == []


def test_what_waited_in_vain_for_consent_cannot_be_revealed(clock, api, project, reviewer):
    converse(api, [f"我有{SECRET}"], claim(f"我有{SECRET}", SECRET, 0.97, sensitivity="health"))
    assert api.subject().memories.get().hold == "consent"
    clock.advance(days=8)
    reveal(reviewer, project, api.subject())
    for url in person_urls(project, api.subject()):
        assert SECRET not in reviewer.get(url).getvalue().decode()


def test_every_page_that_shows_a_person_logs_the_opening_once(api, project, reviewer):
    api.write("basic.home", "Leeds")
    for url in person_urls(project, api.subject()):
        AccessLog.objects.all().delete()
        body(reviewer, url)
        body(reviewer, url)
        logged = AccessLog.objects.values_list("subject", "action", "actor_id")
        assert list(logged) == [(api.subject().id, "opened", str(reviewer.user.pk))], url


def test_a_memory_on_its_way_to_erasure_is_shown_nowhere(api, project, reviewer):
    acme = api.write("basic.employer", "Acme")
    api.write("basic.employer", "Birch")
    urls = person_urls(project, api.subject())
    assert api.delete(f"memories/{acme['id']}").status_code < 300
    assert not [url for url in urls if "Acme" in reviewer.get(url).getvalue().decode()]


def test_an_erased_person_is_not_found(api, project, reviewer):
    api.write("basic.home", "Leeds")
    url = console_url(project, "person", api.subject().id)
    ok(api.post("erasures", user_id="ada"))
    assert reviewer.get(url).status_code == 404


def test_markup_is_shown_as_text_everywhere(api, project, reviewer):
    user_id = '"><i>quillon'
    for value in ("<i>Acme", "</text><i>Birch"):
        api.write("basic.employer", value, user_id=user_id, scene="<i>work", agent="<i>bot")
    for url in person_urls(project, api.subject(user_id))[:-1]:
        page = body(reviewer, url)
        assert "<i>" not in page, url
        assert "&lt;i&gt;" in page, url


def test_query_counts_do_not_grow_with_the_page(api, project, reviewer):
    def add(number):
        api.write("basic.employer", f"Firm {number}")
        api.write("preference.food", ("figs", "ramen", "tacos", "火锅")[number])
        doubt(api, ("chess", "hiking", "knitting", "书法")[number], "preference.hobby")
        confide(api, f"user-{number}")

    confide(api)
    add(0), add(1)
    pages = person_urls(project, api.subject())
    urls = [*pages[:3], *pages[-2:], console_url(project, "people"), f"{pages[-2]}?source=stated"]
    before = [query_count(reviewer, url) for url in urls]
    add(2), add(3)
    assert [query_count(reviewer, url) for url in urls] == before


@pytest.mark.parametrize("size", [1, 5, 24, 25, 500])
def test_the_graph_keeps_every_value_apart_and_inside_the_drawing(size):
    facts = sorted(Facts().profile(size), key=lambda fact: fact.field)
    edge = {"polarity": "negative", "possibly_outdated": True}
    drawing = draw([Value("", f.field, f.field, f.value, edge, False) for f in facts])
    nodes = drawing.fields + drawing.values

    assert len(drawing.values) == size
    assert all(n.x + n.width < drawing.width and 13 < n.y < drawing.height - 13 for n in nodes)
    for a, b in combinations(nodes, 2):
        assert abs(a.y - b.y) > 26 or a.x + a.width < b.x or b.x + b.width < a.x


def test_erased_users_take_no_place_among_the_recent(api, project, reviewer, monkeypatch):
    monkeypatch.setattr("review.people.views.RECENT_PEOPLE", 1)
    api.write("basic.home", "Leeds")
    api.write("basic.home", "York", user_id="eve")
    api.post("erasures", user_id="eve")
    recent = reviewer.get(console_url(project, "people")).context["recent"]
    assert [subject.id for subject, _at in recent] == [api.subject().id]
