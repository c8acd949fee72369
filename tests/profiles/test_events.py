import pytest

from profiles import tasks
from profiles.models import Intake, StoredAnswer, Turn
from profiles.sealing import Keyring
from tests.support.api import EVERY_STATUS, ok

pytestmark = pytest.mark.usefixtures("clock")


def fields(api, status="active"):
    return {memory["field"]: memory["value"] for memory in api.memories(status)}


def test_facts_are_written_and_guesses_go_to_the_pool(api):
    facts = {"item": "trail shoes", "tier": "High", "brand": "Fell"}
    api.event("e1", "order", facts=facts, derived={"hobby": "trail running"})
    assert fields(api) == {"state.last_order": "trail shoes", "basic.tier": "high"}
    assert {m["value"]: (m["source"], m["hold"]) for m in api.memories("pending")} == {
        "Fell": ("observed", "pool"),
        "trail running": ("inferred", "pool"),
    }


def test_facts_can_be_a_list_of_fields_and_values(api):
    api.event("e1", "tool_result", facts=[{"field": "basic.home", "value": "苏州"}])
    assert [(m["text"], m["source"]) for m in api.memories()] == [("住在苏州", "event")]


def test_what_no_field_takes_is_reported_and_not_kept(api):
    outcomes = api.event("e1", "order", facts={"sku": "A-1", "card_number": "4111111111111111"})
    assert [o["reasons"] for o in outcomes["outcomes"]] == [["unknown_field"], ["secret"]]
    assert [o.get("key") for o in outcomes["outcomes"]] == ["sku", None]


def test_an_unknown_key_is_named_only_while_it_is_sealed_under_its_subjects_keys(api):
    api.change_policy(lambda policy: policy.update(blocked_topics=["casino"]))
    facts = {"casino_visits": 3, "item": "tea", "met_Grace": "yes"}
    body = {"user_id": "ada", "id": "e1", "type": "order", "facts": facts, "wait": True}
    sent = ok(api.post("events", {"Idempotency-Key": "once"}, **body))

    def keys():
        return [o["key"] for o in ok(api.get(f"intakes/{sent['id']}"))["outcomes"] if "key" in o]

    assert keys() == ["met_Grace"]
    assert "Grace" not in str(Intake.objects.get().outcomes)
    assert StoredAnswer.objects.get().subject is not None
    Turn.objects.update(sealed=b"")
    assert keys() == []


def test_nothing_of_a_blocked_topic_or_category_is_saved(api):
    api.change_policy(lambda policy: policy.update(blocked_topics=["casino", "health"]))
    api.event("e1", "tool_result", facts={"basic.allergy": "peanuts"}, activity="visits casinos")

    (turn,) = Keyring().open_all(Turn.objects.all())
    assert (turn.content["items"], turn.content["activity"]) == ([], "")


@pytest.mark.parametrize(("kind", "key"), [("complaint", "issue"), ("refund", "reason")])
def test_an_issue_stays_open_until_it_is_resolved(api, kind, key):
    api.event("e1", kind, facts={key: "late delivery", "satisfaction": "low"})
    assert fields(api) == {"state.support_issue": "late delivery", "state.satisfaction": "low"}
    api.event("e2", "issue_resolved", facts={"issue": "late delivery"})
    assert fields(api, EVERY_STATUS) == {"state.satisfaction": "low"}


def test_an_event_delivered_again_takes_effect_once(api):
    first = api.event("e1", "click", facts={"category": "tents"}, session_id="s1")
    for session in ("s2", "s3"):
        assert api.event("e1", "click", facts={"category": "tents"}, session_id=session) == first
    assert [len(memory["evidence"]) for memory in api.memories("pending")] == [1]


def test_clicks_in_three_sessions_become_an_interest(api):
    for index in range(3):
        api.event(f"e{index}", "view", facts={"category": "tents"}, session_id=f"s{index}")
    assert [(m["text"], m["source"]) for m in api.memories()] == [("Shops for tents", "observed")]


def test_repeated_behaviour_becomes_a_habit(api, clock):
    clock.advance(days=5)
    for week in range(3):
        api.event(f"e{week}", "trip_planned")
        clock.advance(days=7, minutes=1)
    assert [memory["text"] for memory in api.memories()] == ["Plans trips at weekends"]


def test_behaviour_with_no_pattern_does_not(api, clock):
    clock.advance(days=5)
    for index, days in enumerate([3, 4, 3, 4, 3, 4]):
        api.event(f"e{index}", "search", activity="looks for recipes")
        clock.advance(days=days)
    assert api.memories() == []


def test_an_event_for_somebody_else_is_no_sighting(api):
    facts = {"item": "cat tree", "brand": "Paws", "tier": "high"}
    api.event("e1", "order", facts=facts, derived={"pets": "cat"}, for_someone_else=True)
    assert fields(api, EVERY_STATUS) == {"basic.tier": "high"}


def test_nothing_in_a_gift_shopping_session_is_a_sighting(api):
    click = {"type": "click", "facts": {"category": "toys"}}
    api.event("e1", session_id="s1", **click)
    api.event("e2", session_id="s1", gift_session=True, **click)
    api.event("e3", session_id="s2", **click)
    api.event("e4", session_id="s3", **click)
    assert api.memories() == []


def test_talk_of_somebody_elses_taste_marks_the_session(api):
    api.say("My sister loves pottery, what should I get her?", session_id="s1")
    (outcome,) = api.event("e1", "click", facts={"category": "pottery"}, session_id="s1")[
        "outcomes"
    ]
    assert outcome["reasons"] == ["other_person"]


def test_the_listing_and_the_reconciliation_show_what_is_missing(api, clock):
    api.event("a", "click", sequence=1)
    api.event("d", "click", sequence=4)
    stuck = api.event("e", "click", sequence=5, wait=False)
    listed = ok(api.get("events", user_id="ada"))["results"]
    assert [(e["id"], e["status"]) for e in listed] == [
        ("a", "done"),
        ("d", "done"),
        ("e", "queued"),
    ]

    found = ok(api.post("events/reconciliation", ids=["a", "b", "e"]))
    assert found == {"missing": ["b"], "queued": ["e"], "failed": []}
    clock.advance(minutes=6)
    tasks.reconcile_events()
    report = ok(api.get("events/reconciliation"))
    assert (report["gaps"], report["unapplied_intakes"]) == ([[2, 3]], [stuck["id"]])
