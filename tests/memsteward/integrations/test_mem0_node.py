import json
import os
import subprocess

from tests.support import node


def test_the_npm_client_works_by_changing_its_host(api, live_server, tmp_path):
    node.require_node()
    script = node.installed("mem0") / "client.js"
    env = os.environ | node.QUIET | {"MEM0_DIR": str(tmp_path)}
    command = ["node", script, f"{live_server.url}/mem0", api.secret]
    ran = subprocess.run(command, env=env, capture_output=True, encoding="utf-8", timeout=300)
    assert (ran.returncode, ran.stderr) == (0, "")
    seen = json.loads(ran.stdout)

    (added,), (found,) = seen["added"]["results"], seen["found"]["results"]
    assert (found["id"], found["userId"], found["agentId"]) == (added["id"], "a/b", "travel")
    assert found["metadata"] == {"seat_row": 7}
    assert [memory["id"] for memory in seen["filtered"]["results"]] == [added["id"]]
    assert (seen["page"]["count"], len(seen["page"]["results"])) == (2, 1)
    assert [entry["newMemory"] for entry in seen["history"]] == [added["memory"], "Lives in Porto"]
    assert (seen["updated"]["memory"], seen["feedback"]["feedback"]) == ("喜欢听摇滚乐", "POSITIVE")
    assert "Porto" in seen["profile"]["profile"]["summary"]
    assert [user["name"] for user in seen["users"]["results"]] == ["a/b"]
    # A filter that is missing, or that came as "[object Object]", wipes nothing.
    assert (len(seen["refusals"]), seen["left"]["count"]) == (2, 1)
    assert api.get(f"erasures/{seen['erased']['eventId']}").json()["matched"]
    assert seen["usersLeft"]["results"] == []
