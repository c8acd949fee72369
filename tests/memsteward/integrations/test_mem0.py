"""mem0's own Python client, against a running server."""

import os
import time
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest
from django.conf import settings

from profiles.models import Feedback, Memory, Subject, Turn
from profiles.projects import ensure_project
from tests.support.api import Api, ok, run_worker

ADA = {"user_id": "ada"}


@pytest.fixture
def connect(live_server):
    # Both are read when the package is imported.
    os.environ.update(MEM0_TELEMETRY="false", MEM0_DIR=str(settings.HOME / "mem0"))
    from mem0 import MemoryClient
    from mem0.memory.telemetry import client_telemetry

    assert client_telemetry.posthog is None
    return lambda secret: MemoryClient(api_key=secret, host=f"{live_server.url}/mem0")


@pytest.fixture
def client(connect, api):
    return connect(api.secret)


def keep(client, text, user_id="ada", **options):
    return client.add(text, user_id=user_id, infer=False, **options)["results"][0]


def listed(client, filters=ADA, **options):
    return sorted(each["memory"] for each in client.get_all(filters=filters, **options)["results"])


def refusal(call, *args, **kwargs):
    from mem0.exceptions import MemoryError

    with pytest.raises(MemoryError) as refused:
        call(*args, **kwargs)
    return refused.value.message


def event(client, answer):
    return client.client.get(f"/v1/event/{answer['event_id']}/").json()


def test_a_conversation_is_added_found_updated_and_deleted(client):
    chat = [
        {"role": "system", "content": "The operator likes tea."},
        {"role": "user", "content": "I live in Lisbon."},
        {"role": "assistant", "content": "You should go vegan."},
    ]
    run_id = str(uuid4())
    added = client.add(chat, filters=ADA, run_id=run_id, metadata={"channel": "web"})
    (result,) = added["results"]
    assert (added["status"], result["event"]) == ("SUCCEEDED", "ADD")
    assert "Lisbon" in result["data"]["memory"]
    assert event(client, added)["results"] == added["results"]

    (found,) = client.search("Where do I live?", filters=ADA)["results"]
    assert (found["id"], found["user_id"], found["run_id"]) == (result["id"], "ada", run_id)
    assert (found["metadata"], found["categories"][0]) == ({"channel": "web"}, "personal_details")
    assert 0 < found["score"] <= 1

    updated = client.update(found["id"], text="Lives in Porto", metadata={"user_id": "bo"})
    assert updated == client.get(found["id"])
    assert (updated["memory"], updated["user_id"]) == ("Lives in Porto", "ada")
    assert (updated["metadata"], updated["run_id"]) == ({"user_id": "bo"}, run_id)
    history = [(h["event"], h["old_memory"], h["new_memory"]) for h in client.history(found["id"])]
    assert history == [
        ("ADD", None, found["memory"]),
        ("UPDATE", found["memory"], "Lives in Porto"),
    ]

    client.delete(found["id"])
    assert client.search("Where do I live?", filters=ADA)["results"] == []
    assert "does not exist" in refusal(client.get, found["id"])


def test_what_is_held_or_not_stored_shows_in_the_result(client):
    texts = ["I have type 2 diabetes", "my password is Fake-123", "Likes jazz"]
    added = client.add([{"role": "user", "content": t} for t in texts], user_id="ada", infer=False)

    assert [(r["event"], r["hold"]) for r in added["results"]] == [
        ("HELD", "consent"),
        ("ADD", None),
    ]
    assert [each["reasons"] for each in added["not_stored"]] == [["secret"]]
    assert added["message"] == "1 stored, 1 held for a decision, 1 not stored."
    assert listed(client) == ["Likes jazz"]
    assert "Not stored" in refusal(keep, client, "my password is Fake-123")
    assert "Not stored" in refusal(client.add, "Hi", user_id="ada", metadata={"password": "Fk-123"})


def test_an_agents_own_conclusions_are_not_the_users_word(api, client):
    keep(client, "Likes jazz\nKeeps bees", deduced_memories=["Likes jazz", "Keeps bees"])
    assert [memory["source"] for memory in api.memories()] == ["agent", "agent"]


def test_an_asynchronous_add_keeps_its_time_metadata_and_expiry(api, client):
    said, last_day = int(time.time()) - 86400, (datetime.now(UTC) + timedelta(days=3)).date()
    options = {"timestamp": said, "expiration_date": str(last_day), "metadata": {"ticket": 7}}
    added = client.add("I live in Lisbon.", user_id="ada", async_mode=True, **options)
    assert (added["status"], event(client, added)["status"]) == ("PENDING", "PENDING")

    run_worker()
    memory = client.get(event(client, added)["results"][0]["id"])
    assert (memory["metadata"], memory["expiration_date"]) == ({"ticket": 7}, str(last_day))
    assert datetime.fromisoformat(api.memory(memory)["said_at"]).timestamp() == said
    assert client.update(memory["id"], expiration_date=None)["expiration_date"] is None


def test_an_expired_memory_is_listed_only_on_request(client):
    keep(client, "Has a voucher", expiration_date="2020-01-01")
    assert (listed(client), listed(client, show_expired=True)) == ([], ["Has a voucher"])


def test_filters_choose_among_memories(client):
    jazz, bees, chess, tea = "Likes jazz", "Keeps bees", "Plays chess", "Drinks tea"
    first = keep(client, jazz, agent_id="dj", metadata={"rank": 1, "tags": ["music", "evening"]})
    keep(client, bees, app_id="farm", run_id="r1", metadata={"rank": 5, "place": "Back Garden"})
    keep(client, chess, metadata={"rank": "high"})
    keep(client, jazz, agent_id="host")
    keep(client, tea, user_id="bo")
    today = str(datetime.now(UTC).date())

    for condition, expected in [
        ({"agent_id": "dj"}, [jazz]),
        ({"agent_id": "host"}, [jazz]),
        ({"agent_id": "*"}, [jazz]),
        ({"agent_id": None}, [bees, chess]),
        ({"run_id": {"ne": "r1"}}, [jazz, chess]),
        ({"OR": [{"app_id": "farm"}, {"agent_id": {"in": ["dj"]}}]}, [bees, jazz]),
        ({"NOT": [{"app_id": "farm"}, {"agent_id": "dj"}]}, [chess]),
        ({"metadata": {"rank": 5}}, [bees]),
        ({"metadata": {"rank": {"gte": 1, "lt": 5}}}, [jazz]),
        ({"metadata": {"rank": {"nin": [1, 5]}}}, [chess]),
        ({"metadata": {"tags": {"contains": "music"}}}, [jazz]),
        ({"metadata": {"place": {"icontains": "garden"}}}, [bees]),
        ({"metadata": {"place": "*"}}, [bees]),
        ({"keywords": {"icontains": "CHESS"}}, [chess]),
        ({"memory_ids": [first["id"]]}, [jazz]),
        ({"categories": {"in": ["sports_betting"]}}, []),
        ({"created_at": {"gte": today, "lte": today}}, [bees, jazz, chess]),
        ({"created_at": {"lt": "2020-01-01T00:00:00Z"}}, []),
    ]:
        filters = {"AND": [ADA, condition]}
        found = client.search("hobbies", filters=filters, threshold=0)["results"]
        assert listed(client, filters) == sorted(r["memory"] for r in found) == expected, condition

    assert listed(client, {"OR": [ADA | {"run_id": "r1"}, {"user_id": "bo"}]}) == [tea, bees]
    # The filter comes before the limit, or the nearer memory would use the one place up.
    (only,) = client.search(jazz, filters=ADA | {"run_id": "r1"}, top_k=1, threshold=0)["results"]
    assert only["memory"] == bees


def test_what_is_not_honoured_is_refused_or_reported_by_name(client):
    for filters, named in [
        ({"agent_id": "dj"}, "user_id"),
        ({"OR": [ADA, {"agent_id": "dj"}]}, "user_id"),
        ({"NOT": ADA}, "user_id"),
        (ADA | {"colour": "red"}, "colour"),
        (ADA | {"metadata": {"rank": {"near": 3}}}, "near"),
        (ADA | {"created_at": {"gte": "last week"}}, "created_at"),
        (ADA | {"AND": []}, "AND"),
        ({"user_id": {"in": "ada"}}, "`in`"),
    ]:
        assert named in refusal(client.search, "tea", filters=filters)
    assert "user_id" in refusal(client.add, "Likes jazz", agent_id="dj")
    assert "excludes" in refusal(client.add, "Likes jazz", user_id="ada", excludes="music")
    assert "does not serve" in refusal(client.get_webhooks, "project")
    answer = client.add("Hello", user_id="ada", custom_instructions="Be brief")
    assert answer["ignored"] == ["custom_instructions"]


def test_get_all_comes_in_pages_and_holds_only_what_recall_may_show(api, client):
    for text in ("Likes jazz", "Keeps bees", "Plays chess"):
        keep(client, text)
    api.remember("Keeps a diary", visible_to=["coach"])
    first, second = (client.get_all(filters=ADA, page=n, page_size=2) for n in (1, 2))

    assert [r["memory"] for r in first["results"]] == ["Plays chess", "Keeps bees"]
    assert (first["count"], first["previous"], second["next"]) == (3, None, None)
    assert "page=2" in first["next"]
    assert client.get_all(filters=ADA, fields=["memory"])["results"][0].keys() == {"id", "memory"}
    Subject.objects.update(use_paused=True)
    assert listed(client) == []


def test_delete_all_erases_one_user_with_a_receipt(api, client):
    for user_id in ("*", "ada", "bo"):
        keep(client, "Likes jazz", user_id)
    assert len(client.search("jazz", filters={"user_id": "*"})["results"]) == 1

    deleted = client.delete_all(user_id="*")
    client.delete_all(filters={"user_id": "bo"})
    assert [user["name"] for user in client.users()["results"]] == ["ada"]
    run_worker()
    assert (Subject.objects.count(), listed(client)) == (1, ["Likes jazz"])
    receipt = ok(api.get(f"erasures/{deleted['event_id']}"))["receipt"]
    assert (event(client, deleted)["status"], event(client, deleted)["receipt"]) == (
        "SUCCEEDED",
        receipt,
    )


def test_delete_all_never_erases_more_than_it_was_asked_to(api, client, connect):
    keep(client, "Likes jazz", agent_id="dj")
    keep(client, "Keeps bees")
    client.add("I live in Lisbon.", user_id="ada", run_id="r1")
    for options in ({}, {"agent_id": "dj"}, ADA | {"colour": "red"}, ADA | {"filters": "{"}):
        assert refusal(client.delete_all, **options)
    assert "`privacy` scope" in refusal(
        connect(Api(api.project, scopes=["read", "write"]).secret).delete_all, **ADA
    )
    client.delete_all(user_id="ada", agent_id="nobody")
    assert len(listed(client)) == 3

    client.delete_all(user_id="ada", agent_id="dj")
    client.delete_all(user_id="ada", run_id="r1")
    run_worker()
    assert listed(client) == ["Keeps bees"]
    assert (Memory.objects.count(), Turn.objects.count()) == (1, 0)


def test_odd_user_ids_work_in_paths(client):
    for user_id in ("a/b", "张三", "x/profile", "two\nlines"):
        keep(client, "Likes jazz", user_id)
        assert "jazz" in client.get_profile(user_id)["profile"]["summary"]
        client.delete_users(user_id=user_id)
        assert client.get_profile(user_id)["status"] == "insufficient_data"
    assert "Only users" in refusal(client.delete_users, agent_id="dj")


def test_a_batch_is_done_whole_or_not_at_all(client):
    jazz, bees = keep(client, "Likes jazz"), keep(client, "Keeps bees", "bo")
    both = {"user_id": {"in": ["ada", "bo"]}}
    changes = [{"memory_id": jazz["id"], "text": "Likes soul"}, {"memory_id": bees["id"]}]

    changes[1]["text"] = "my password is Fake-123"
    assert "Not stored" in refusal(client.batch_update, changes)
    assert "unknown" in refusal(client.batch_delete, [*changes, {"memory_id": str(uuid4())}])
    assert listed(client, both) == ["Keeps bees", "Likes jazz"]

    changes[1]["text"] = "Keeps hens"
    client.batch_update(changes)
    assert listed(client, both) == ["Keeps hens", "Likes soul"]
    client.batch_delete(changes)
    assert listed(client, both) == []


def test_deleting_with_linked_memories_takes_the_values_that_were_replaced(api, client):
    *_, newest = (api.write("basic.home", city) for city in ("Lyon", "Turin", "Oslo"))
    client.delete(newest["id"], delete_linked=True)
    assert api.memories("active,superseded") == []


def test_negative_feedback_lowers_a_memory_whether_or_not_it_was_searched_for(api, client):
    searched, unsearched = keep(client, "Likes jazz"), keep(client, "Keeps bees", "bo")
    client.search("jazz", filters=ADA)
    for memory in (searched, unsearched):
        assert client.feedback(memory["id"], "NEGATIVE", "Old news")["feedback"] == "NEGATIVE"
        assert api.memory(memory)["confidence"] < 1
    assert Feedback.objects.count() == 2


def test_a_key_opens_only_its_own_project(client, connect):
    added = client.add("Likes jazz", user_id="ada", infer=False)
    stranger, memory_id = connect(Api(ensure_project("Other")).secret), added["results"][0]["id"]

    assert listed(stranger) == stranger.users()["results"] == []
    for call in (stranger.get, stranger.history, stranger.delete):
        assert "does not exist" in refusal(call, memory_id)
    assert event(stranger, added)["status"] == 404
    with pytest.raises(ValueError, match="unknown, expired or revoked"):
        connect("msk_wrong")


def test_older_versions_of_the_calls_answer_with_bare_lists(client):
    def post(path, **body):
        return client.client.post(path, json=body).json()

    message = {"role": "user", "content": "Likes jazz"}
    (added,) = post("/v1/memories/", messages=[message], infer=False, **ADA)
    for found in (
        post("/v2/memories/search/", query="jazz", filters={"AND": [ADA]}),
        post("/v1/memories/search/", query="jazz", limit=1, **ADA),
        post("/v2/memories/", filters=ADA),
        client.client.get("/v1/memories/", params=ADA).json(),
    ):
        assert [memory["id"] for memory in found] == [added["id"]]
    assert client.client.get("/v1/events/").json()["count"] == 1


def test_a_host_without_the_mem0_path_is_told_so(client, api, live_server):
    with pytest.raises(ValueError, match="Add /mem0"):
        type(client)(api_key=api.secret, host=live_server.url)
