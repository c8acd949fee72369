"""The programs in examples/, run as their readers would run them."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from profiles.models import Feedback
from tests.support.api import run_worker
from tests.support.llm_server import LlmServer, completion

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def run(api, live_server, tmp_path):
    def run(*command, typed="", **env):
        env |= {"MEMSTEWARD_URL": live_server.url, "MEMSTEWARD_API_KEY": api.secret}
        env |= {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        done = subprocess.run(
            command, input=typed, env=os.environ | env, cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def test_the_chatbot_recalls_captures_asks_and_passes_on_feedback(api, run):
    api.remember("Plays the cello")
    api.write("basic.employer", "Acme")
    api.write("basic.employer", "Birch", source="agent")
    with LlmServer() as llm:
        llm.will(completion("Lovely."))
        model = {"OPENAI_BASE_URL": llm.url, "OPENAI_API_KEY": "none", "OPENAI_MODEL": "sample"}
        typed = "I live in Lisbon.\nnew\n+\n\n"
        shown = run("python", EXAMPLES / "chatbot.py", "ada", typed=typed, **model)

    assert "Plays the cello" in llm.requests[0]["messages"][0]["content"]
    assert "bot> Lovely." in shown
    run_worker()
    assert {"Lisbon", "Birch"} <= set(api.values())
    assert "Acme" not in api.values()
    assert Feedback.objects.get().signal == "helpful"
    assert len((EXAMPLES / "chatbot.py").read_text().splitlines()) <= 30


def test_a_client_generated_from_the_schema_writes_recalls_and_erases(api, run, live_server):
    generate = ["openapi-python-client", "generate", "--meta", "none", "--fail-on-warning"]
    run(*generate, "--url", f"{live_server.url}/openapi.json")
    shown = run("python", EXAMPLES / "generated_client.py", PYTHONPATH=".")

    assert shown.startswith("basic.home = Lisbon (stated)\n<user-memory")
    assert "Erasure: queued" in shown
    assert api.memories(user_id="sample-user") == []
