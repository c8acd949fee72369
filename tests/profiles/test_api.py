"""What every call shares: keys, errors, paging and idempotency."""

import pytest
from cryptography.exceptions import InvalidTag
from django.core.management import call_command
from django.db import connection
from django.test import Client

from profiles.models import ApiKey, Intake, Memory
from profiles.projects import ensure_project, revoke_key
from profiles.sealing import Keyring
from tests.support.api import Api, ok


def test_create_key_prints_a_working_key_that_is_not_stored(db, capsys):
    call_command("create_key", project="shop")
    secret = capsys.readouterr().out.strip()
    client = Client(headers={"Authorization": f"Bearer {secret}"})
    assert ok(client.get("/api/v1/memories?user_id=nobody")) == {"results": [], "next": None}
    assert secret not in str(list(ApiKey.objects.values()))


def test_a_missing_wrong_or_revoked_key_gets_401(api):
    revoke_key(api.key)
    for headers in (
        {},
        {"Authorization": "Bearer é"},
        {"Authorization": f"Bearer {api.secret}"},
    ):
        answer = Client(headers=headers).get("/api/v1/memories?user_id=ada")
        assert (answer.status_code, answer["Content-Type"]) == (401, "application/problem+json")


def test_a_key_reaches_only_its_scopes(project):
    reader = Api(project, scopes=["read"])
    assert reader.memories() == []
    refused = reader.post("memories", user_id="ada", text="Likes tea")
    assert (refused.status_code, "`write`" in refused.json()["detail"]) == (403, True)


def test_a_key_reaches_only_its_project(api):
    memory = api.write("basic.delivery_address", "1 Elm Row")
    intake, question = api.say("hello"), api.questions()[0]
    outsider = Api(ensure_project("other"))
    answers = [
        outsider.get(f"memories/{memory['id']}"),
        outsider.get(f"memories/{memory['id']}/history"),
        outsider.patch(f"memories/{memory['id']}", version=1, value="x"),
        outsider.delete(f"memories/{memory['id']}"),
        outsider.get(f"intakes/{intake['id']}"),
        outsider.post(f"intakes/{intake['id']}/retry"),
        outsider.post(f"questions/{question['id']}/answer", answer="yes"),
    ]
    assert {answer.status_code for answer in answers} == {404}
    assert (outsider.memories("pending"), outsider.questions()) == ([], [])


@pytest.mark.parametrize(
    ("path", "body", "field"),
    [
        ("messages", {"messages": [{"role": "user", "content": "hi"}]}, "user_id"),
        (
            "messages",
            {"user_id": "a", "messages": [{"role": "cat", "content": "hi"}]},
            "messages.0.role",
        ),
        (
            "messages",
            {"user_id": "a", "messages": [{"role": "user", "content": "hi"}] * 201},
            "messages",
        ),
        ("messages", [], "body"),
        ("memories", {"user_id": "a"}, "text"),
        ("memories", {"user_id": "a", "text": "x" * 2001}, "text"),
        ("memories", {"user_id": "a", "text": "x", "confidence": 2}, "confidence"),
        ("memories", {"user_id": "a", "field": "nope", "value": "x"}, "field"),
        ("events", {"user_id": "a", "id": "e", "type": "t", "at": "0001-01-01T00:00+05:00"}, "at"),
    ],
)
def test_an_error_names_the_field(api, path, body, field):
    refused = api.send("post", path, body)
    assert refused.status_code in (400, 422)
    assert refused.json()["errors"][0]["field"] == field


@pytest.mark.parametrize(
    ("path", "body", "advice"),
    [
        ("messages", {"messages": [{"role": "human", "content": "hi"}]}, "user, assistant"),
        ("recall", {"query": "hi", "language": "zh-CN"}, "en, zh"),
        ("erasures", {"scope": "user"}, "memory, field"),
        ("events", {"id": "1", "type": "Order placed"}, "letters, digits"),
    ],
)
def test_an_error_says_what_is_allowed(api, path, body, advice):
    assert advice in api.post(path, user_id="ada", **body).json()["detail"]


def test_a_body_sent_as_a_form_is_told_the_header(api):
    refused = api.client.post("/api/v1/recall", "{}", "application/x-www-form-urlencoded")
    assert refused.status_code == 415
    assert "Content-Type: application/json" in refused.json()["detail"]


def test_memories_are_listed_by_the_bare_field_name_that_wrote_them(api):
    memory = api.write("diet", "vegan")
    api.write("preference.food", "figs")
    found = ok(api.get("memories", user_id="ada", field="diet"))["results"]
    assert [each["id"] for each in found] == [memory["id"]]


def test_deep_nesting_is_refused(api):
    assert "nested" in api.send("post", "memories", b"[" * 30 + b"]" * 30).json()["detail"]


def test_a_list_is_paged_and_the_next_url_holds_no_user_id(api, monkeypatch):
    monkeypatch.setattr("profiles.api.base.PAGE_SIZE", 2)
    foods = ["figs", "plums", "dates", "limes", "pears"]
    for food in foods:
        api.write("preference.food", food, user_id="ada@example.com")
    page = ok(api.get("memories", user_id="ada@example.com"))
    following, seen = page["next"], page["results"]
    while page["next"]:
        assert "example.com" not in page["next"]
        page = ok(api.client.get(page["next"]))
        seen += page["results"]
    assert [memory["value"] for memory in seen] == foods
    assert Api(ensure_project("other")).client.get(following).status_code == 400


def test_a_post_sent_again_with_its_idempotency_key_gets_the_first_answer(api):
    once = {"Idempotency-Key": "k1"}
    body = {"user_id": "ada", "messages": [{"role": "user", "content": "hi"}]}
    assert ok(api.post("messages", once, **body)) == ok(api.post("messages", once, **body))
    assert Intake.objects.count() == 1
    assert api.post("messages", once, **body, scene="x").json()["code"] == "key_reused"


def test_a_replayed_answer_does_not_show_or_revive_what_was_deleted(api):
    def post():
        return api.post("memories", {"Idempotency-Key": "k1"}, user_id="ada", text="Likes tea")

    memory = ok(post())
    assert ok(post()) == memory
    api.delete(f"memories/{memory['id']}")
    assert (post().status_code, api.memories()) == (410, [])


def test_no_table_holds_personal_content_in_clear(api):
    api.say("I live in Zanzibar.", user_id="zanzibar-user", session_id="zanzibar-session")
    api.event("zanzibar-event", "order", facts={"item": "Zanzibar map"})
    ok(api.post("memories", {"Idempotency-Key": "zanzibar"}, user_id="ada", text="Loves Zanzibar"))
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT lower(t::text) FROM "{table}" t')
            dump = str(cursor.fetchall())
            assert "anzibar" not in dump, table
            assert b"anzibar".hex() not in dump, table


def test_sealed_content_opens_in_no_other_row(api):
    api.write("preference.food", "figs")
    api.write("preference.food", "plums", user_id="eve")
    first, second = Memory.objects.all()
    second.sealed = first.sealed
    with pytest.raises(InvalidTag):
        Keyring().open(second)
