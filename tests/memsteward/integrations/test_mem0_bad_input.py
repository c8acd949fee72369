"""Whatever JSON comes, the answer is JSON that the client can show, and nothing else is erased."""

from django.test import Client

from profiles.models import Subject

ODD = [
    *(None, -1, 1e308, "", "\0", "x" * 3000, "0001-01-01", "9999-12-31"),
    *([None], {}, {"in": [None]}, {"gte": []}),
]
MESSAGES = [{"role": "user", "content": "ok"}]
ADA = {"user_id": "ada"}


def test_no_odd_value_in_any_option_is_a_server_error(api):
    client = Client(headers={"Authorization": f"Token {api.secret}"})
    memory_id = api.remember("Likes jazz", metadata={"rank": 1})["id"]
    search, one = {"query": "jazz", "filters": ADA}, f"v1/memories/{memory_id}/"
    calls = [
        ("post", "v3/memories/add/", ADA | {"messages": MESSAGES}, name)
        for name in "messages agent_id run_id filters metadata timestamp expiration_date".split()
    ]
    calls += [("post", "v3/memories/search/", search, n) for n in ("top_k", "filters", "user_id")]
    calls += [("post", "v3/memories/", search, n) for n in ("page", "start_date", "fields")]
    calls += [("put", one, {}, "metadata"), ("delete", "v1/batch/", {}, "memories")]
    calls += [("post", "v1/feedback/", {"feedback": "POSITIVE"}, "memory_id")]
    calls += [("put", one, {}, "expiration_date")]
    bodies = [(verb, path, usual | {name: odd}) for verb, path, usual, name in calls for odd in ODD]
    for key in ("agent_id", "run_id", "created_at", "metadata", "metadata.rank", "OR", "NOT"):
        bodies += [("post", "v3/memories/", search | {"filters": ADA | {key: odd}}) for odd in ODD]

    for verb, path, body in bodies:
        answer = getattr(client, verb)(f"/mem0/{path}", body, content_type="application/json")
        assert answer.status_code < 500, body
        assert answer.status_code == 200 or answer.json()["detail"], body
    assert Subject.objects.in_use().count() == 1
