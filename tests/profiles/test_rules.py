"""The policy as data: its rules, its faults and its versions."""

from unittest.mock import Mock

import pytest

from profiles import tasks
from profiles.models import Proposal
from profiles.policy.parsing import DEFAULT_SOURCE
from tests.support.api import EVERY_STATUS, ok
from tests.support.reviewing import decide, reviews

NOTES_ONLY = """\
profile_schema:
  basic:
    note:
      label: {en: Notes, zh: 备注}
"""


def add_rule(api, trigger, priority=500, **action):
    rule = {"rule_id": "ours", "priority": priority, "trigger": trigger, "action": action}
    api.change_policy(lambda policy: policy["profile_update_rules"].append(rule))


def add_field(api, **spec):
    spec = {"label": {"en": "Seat", "zh": "座位"}} | spec
    api.change_policy(lambda policy: policy["profile_schema"]["preference"].update(seat=spec))


@pytest.mark.parametrize(("priority", "status"), [(51, "pending"), (49, "active")])
def test_the_highest_priority_wins(api, priority, status):
    trigger = {"type": "slot_filling", "fields": ["preference.food"]}
    add_rule(api, trigger, priority, write_mode="candidate_pool")
    assert api.write("preference.food", "figs")["status"] == status
    assert api.write("preference.media", "jazz")["status"] == "active"


def test_a_pool_rule_sets_its_own_floor_lifetime_and_mentions(api, clock):
    add_rule(
        api,
        "ner_entity",
        write_mode="candidate_pool",
        min_confidence=0.7,
        pool_ttl="30d",
        promote_after_mentions=2,
    )
    guess = {"field": "preference.food", "value": "figs", "source": "inferred", "user_id": "ada"}
    assert api.post("memories", confidence=0.6, **guess).json()["code"] == "too_unsure"
    ok(api.post("memories", confidence=0.7, **guess))
    clock.advance(days=29)
    memory = ok(api.post("memories", confidence=0.7, **guess))
    assert (memory["status"], api.history(memory)[-1]["rule_id"]) == ("active", "ours")


def test_an_overwrite_rule_sets_the_bar_for_becoming_active(api):
    add_rule(api, "slot_filling", write_mode="overwrite", min_confidence=0.7)
    assert api.write("preference.food", "figs", confidence=0.7)["status"] == "active"
    assert api.write("preference.food", "plums", confidence=0.6)["status"] == "pending"


def test_a_rule_can_keep_a_field_to_the_session(api):
    add_rule(
        api, {"type": "slot_filling", "fields": ["preference.food"]}, write_mode="session_override"
    )
    assert api.write("preference.food", "figs")["lifetime"] == "session"
    assert api.memories(EVERY_STATUS) == []


def test_a_rule_maps_a_slot_to_another_field(api):
    add_rule(
        api,
        "slot_filling",
        write_mode="overwrite",
        target_namespace="basic",
        field_mapping={"city": "home"},
    )
    assert api.write("city", "Leeds")["text"] == "Lives in Leeds"


def test_no_rule_outranks_consent_or_makes_a_guess_a_fact(api):
    add_rule(api, "slot_filling", 10**6, write_mode="overwrite", min_confidence=0)
    assert api.write("basic.health", "asthma")["hold"] == "consent"
    add_rule(api, "ner_entity", 10**6, write_mode="overwrite")
    assert api.write("preference.food", "figs", source="inferred")["hold"] == "pool"


def test_deletion_needs_no_rule(api):
    api.change_policy(lambda policy: policy.update(profile_update_rules=[]))
    api.write("preference.media", "jazz")
    api.say("Please forget that I like jazz.")
    assert api.memories(EVERY_STATUS) == []


@pytest.mark.parametrize(
    ("spec", "good", "stored", "bad"),
    [
        ({"type": "enum", "enum": ["aisle", "window"]}, "Window", "window", "roof"),
        ({"type": "enum", "enum": ["1-9", "10+"]}, 12, "10+", "0"),
        ({"type": "integer"}, "１２", "12", "1.5"),
        ({"type": "number"}, 1.50, "1.5", "nan"),
        ({"type": "boolean"}, True, "true", "maybe"),
        ({"type": "date"}, "2026-03-01", "2026-03-01", "March"),
    ],
)
def test_a_value_must_fit_its_fields_type(api, spec, good, stored, bad):
    add_field(api, **spec)
    assert api.write("preference.seat", good)["value"] == stored
    refused = api.post("memories", user_id="ada", field="preference.seat", value=bad).json()
    assert (refused["code"], refused["errors"][0]["field"]) == ("invalid_value", "value")


def test_a_field_takes_only_its_allowed_sources(api):
    refused = api.post("memories", user_id="ada", field="basic.tier", value="high")
    assert refused.json()["code"] == "source_not_allowed"


def test_a_field_has_its_own_ttl_and_sentences(api, clock):
    add_field(api, ttl="3d", template={"en": "Sits by the {value}", "zh": "喜欢坐{value}"})
    assert api.write("seat", "window")["text"] == "Sits by the window"
    assert api.write("seat", "过道")["text"] == "喜欢坐过道"
    clock.advance(days=4)
    assert api.memories() == []


@pytest.mark.parametrize(
    ("source", "line", "cause"),
    [
        (NOTES_ONLY + "      values: several\n", 5, "'single' or 'many'"),
        (NOTES_ONLY + "      ttl: soon\n", 5, "a number and a unit"),
        (NOTES_ONLY + "      colour: red\n", 5, "colour"),
        (NOTES_ONLY + "      sensitivity: gossip\n", 5, "not among sensitive_categories"),
        (NOTES_ONLY + "    note: {}\n", 5, "note is repeated"),
        (NOTES_ONLY + "limits: [\n", 6, "expected"),
        (NOTES_ONLY.replace("note", "other"), 1, "basic.note is needed"),
        ("a: &a [1]\nb: *a\n", 2, "aliases"),
        (
            NOTES_ONLY + "profile_update_rules:\n- rule_id: r\n  priority: 1\n"
            "  trigger: user_request\n  action: {write_mode: overwrite}\n",
            9,
            "no rule outranks",
        ),
        (
            NOTES_ONLY + "profile_update_rules:\n- rule_id: r\n  priority: 1\n"
            "  trigger: external_event\n  action:\n    write_mode: overwrite\n"
            "    field_mapping: {city: basic.home}\n",
            11,
            "basic.home is not in profile_schema",
        ),
    ],
)
def test_a_bad_policy_is_refused_with_its_line_and_cause(api, source, line, cause):
    refused = api.send("put", "policy", {"yaml": source})
    assert refused.status_code == 400
    assert f"Line {line}:" in refused.json()["detail"]
    assert cause in refused.json()["detail"]
    assert ok(api.get("policy")) == {"version": 1, "yaml": DEFAULT_SOURCE}


def test_a_policy_is_published_over_the_version_that_was_read(api):
    assert ok(api.send("put", "policy", {"yaml": NOTES_ONLY, "version": 1}))["version"] == 2
    assert api.send("put", "policy", {"yaml": NOTES_ONLY, "version": 1}).status_code == 409


def test_changing_the_policy_loses_no_memory_and_only_proposes(api):
    home = api.write("basic.home", "Leeds")
    ok(api.send("put", "policy", {"yaml": NOTES_ONLY}))
    for _ in range(2):
        tasks.reevaluate(str(api.project.id))
    assert api.memories() == [home]
    proposal = Proposal.objects.get()
    assert (proposal.reason, proposal.field) == ("unknown_field", "basic.note")

    ok(decide(api, reviews(api)[0], "move"))
    assert [(m["field"], m["text"]) for m in api.memories()] == [("basic.note", "Lives in Leeds")]


def test_a_reevaluation_that_the_broker_refused_is_sent_again(api, monkeypatch):
    ok(api.send("put", "policy", {"yaml": NOTES_ONLY}))
    send = Mock(side_effect=[False, True])
    monkeypatch.setattr(tasks, "send", send)
    for _ in range(3):
        tasks.reevaluate_changed()
    assert send.call_count == 2


def test_a_field_that_becomes_single_valued_keeps_its_values_as_history(api):
    api.write("basic.languages", "French")
    api.write("basic.languages", "German")
    api.change_policy(lambda p: p["profile_schema"]["basic"]["languages"].update(values="single"))
    assert api.values() == ["French", "German"]
    api.write("basic.languages", "Welsh")
    assert (api.values(), api.values("superseded")) == (["Welsh"], ["French", "German"])
