import json

from privacy import catalogue
from privacy.export import export_subject
from tests.support.api import ok


def test_the_export_holds_every_kind_of_record_of_one_user_only(api):
    api.say("I live in Lyon", {"role": "assistant", "content": "A fine city"})
    api.event("order-77", "order", facts={"tier": "high"})
    api.recall("where do I live")
    api.write("basic.home", "Oslo", user_id="bo")

    export = ok(api.get("users/export", user_id="ada"))

    records = export["records"]
    assert {memory["value"] for memory in export["memories"]} == {"Lyon", "high"}
    assert "A fine city" in [turn["content"].get("text") for turn in records["turn"]]
    assert records["event"][0]["content"] == {"id": "order-77"}
    assert records["recall"][0]["returned_ids"]
    assert len(records) == sum(entry.exported for entry in catalogue.owned())
    assert "Oslo" not in json.dumps(export_subject(api.subject()))


def test_a_hidden_memory_is_not_exported(api):
    api.delete(f"memories/{api.write('basic.home', 'Lyon')['id']}")

    assert "Lyon" not in api.get("users/export", user_id="ada").text


def test_an_account_exports_its_guests_but_a_guest_not_the_account(api):
    api.say("nice weather today", user_id="guest")
    api.write("basic.home", "Lyon")
    ok(api.post("users/merge", user_id="guest", into="ada"))

    assert "nice weather" in api.get("users/export", user_id="ada").text
    assert "Lyon" not in api.get("users/export", user_id="guest").text


def test_an_unknown_user_has_an_empty_export(api):
    assert ok(api.get("users/export", user_id="nobody"))["memories"] == []
