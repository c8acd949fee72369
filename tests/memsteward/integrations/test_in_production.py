"""What only the real web server and worker can show."""

from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

from tests.memsteward.integrations.test_mcp import Agent
from tests.support.receiver import Receiver
from tests.support.stack import eventually, fetch


def test_agents_at_once_stay_apart_and_the_worker_tells_a_webhook(stack):
    stack.env["MEMSTEWARD_WEBHOOK_NETWORKS"] = "127.0.0.1"
    stack.start()
    users = ["a/b", "张三", "50%25", "ada"]

    def converse(user_id):
        token = stack.call("POST", "mcp-tokens", {"user_id": user_id})[1]["token"]
        agent = Agent(stack.url, token)
        agent.call("remember", text=f"Has locker {users.index(user_id)}")
        return agent.texts()

    with Receiver() as receiver, ThreadPoolExecutor() as pool:
        hook = {"name": "CRM", "url": receiver.url, "events": ["memory.changed"]}
        secret = stack.call("POST", "webhooks", hook)[1]["secret"]
        assert list(pool.map(converse, users)) == [[f"Has locker {n}"] for n in range(4)]
        eventually(lambda: len(receiver.received) == 4)
    assert {each.verified(secret)["data"]["user_id"] for each in receiver.received} == {*users}

    as_mem0 = {"Authorization": f"Token {stack.key}"}
    for number, user_id in enumerate(users):
        url = f"{stack.url}/mem0/v2/entities/user/{quote(user_id, safe='')}/profile/"
        assert f"locker {number}" in fetch("GET", url, headers=as_mem0)[1]["profile"]["summary"]
    assert [word for word in ("locker", "张三", secret, "msm_") if word in stack.logs()] == []
