"""One real `up`, whose processes are killed while it works."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import psycopg
import pytest
import redis

from memsteward.embedded import postgres
from memsteward.home import Home
from profiles import vectors
from tests.support.stack import MANAGE, Stack, eventually, fetch, still_running

MOST_USERS = 400
TEXTS = ["Keeps bees on the roof", "Plays the cello", "不吃辣", "Commutes by bicycle"]
FILLER = ["ok", "thanks", "right", "bye"]


@pytest.fixture(scope="module")
def up(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("up") / "home", PYTHONPATH=str(MANAGE.parent)) as stack:
        stack.env["DJANGO_SETTINGS_MODULE"] = "tests.support.fatal_settings"
        stack.start().key = stack.create_key()
        yield stack


class Host:
    """Sends a message and an event for one user after another, each until it is acknowledged."""

    def __init__(self, up):
        self.up, self.stopping = up, threading.Event()
        self.users, self.intakes = [], []

    def run(self):
        while not self.stopping.wait(0.15) and len(self.users) < MOST_USERS:
            user = {"user_id": f"user-{len(self.users)}"}
            turns = enumerate(["I live in Leeds.", *FILLER])
            messages = [{"role": "user", "content": text, "id": str(n)} for n, text in turns]
            self.deliver("messages", user | {"messages": messages})
            order = {"id": user["user_id"], "type": "order", "facts": {"preference.food": "figs"}}
            self.deliver("events", user | order)
            self.users.append(user["user_id"])

    def deliver(self, path, body):
        def acknowledged():
            status, intake = self.up.call("POST", path, body)
            assert status in (202, 503, None), intake
            return status == 202 and intake["id"]

        self.intakes.append(eventually(acknowledged))

    def wait_for_more(self):
        target = min(len(self.users) + 3, MOST_USERS)
        eventually(lambda: len(self.users) >= target or self.sending.done())


def kill(up, name):
    killed = up.pid_of(name)
    family = [psutil.Process(killed), *psutil.Process(killed).children(recursive=True)]
    os.kill(killed, signal.SIGKILL)
    eventually(lambda: not still_running(family))
    eventually(lambda: (up.home / "run" / f"{name}.pid").read_text() not in ("", str(killed)))
    eventually(up.is_healthy)


def ranking(up, user_id):
    asked = {"user_id": user_id, "query": "Which instrument do I practise?", "min_relevance": 0}
    return {m["text"]: m["score"] for m in up.call("POST", "recall", asked)[1]["memories"]}


def working_copies(up, memory):
    with psycopg.connect(**postgres.address(Home(up.home))) as database:
        sql = f"SELECT count(*) FROM {vectors.TABLE} WHERE memory_id = %s"
        return database.execute(sql, [memory["id"]]).fetchone()[0]


def test_every_acknowledged_intake_takes_effect_once_whatever_is_killed(up):
    # The twin is first recalled after the crash, so that no cache can answer for it.
    *_, memory = (up.remember(user_id, text) for user_id in ("ada", "twin") for text in TEXTS)
    expected = ranking(up, "ada")
    assert (len(expected), working_copies(up, memory)) == (len(TEXTS), 1)

    host = Host(up)
    with ThreadPoolExecutor(9) as pool:
        host.sending = pool.submit(host.run)
        try:
            for name in ("worker", "web", "valkey", "postgres"):
                host.wait_for_more()
                # Every thread of the web process gets a connection that the kill leaves stale.
                assert all(pool.map(lambda _: up.is_healthy(), range(24)))
                kill(up, name)
            assert working_copies(up, memory) == 0
            assert ranking(up, "twin") == pytest.approx(expected, abs=0.001)
            assert all(pool.map(lambda _: up.is_healthy(), range(24)))
            host.wait_for_more()
            with redis.Redis(unix_socket_path=str(Home(up.home).valkey_socket)) as broker:
                broker.flushall()
            host.wait_for_more()
        finally:
            host.stopping.set()
    host.sending.result()

    for intake_id in host.intakes:
        up.wait_for(intake_id)
        assert len(up.call("GET", f"intakes/{intake_id}")[1]["outcomes"]) == 1
    for user_id in host.users:
        memories = up.call("GET", f"memories?user_id={user_id}&status=active,pending")[1]["results"]
        effects = sorted((m["value"], m["version"], len(m["evidence"])) for m in memories)
        assert effects == [("Leeds", 1, 1), ("figs", 1, 1)]


def test_a_message_that_kills_its_worker_blocks_nobody_and_ends_as_a_failure(up):
    def send(text):
        said = {"user_id": "socrates", "messages": [{"role": "user", "content": text}]}
        return up.call("POST", "messages", said)[1]["id"]

    # The fifth fills the batch, so that the first attempt takes them all together.
    before, poison, *after = map(send, ["I live in Leeds.", "I drink hemlock.", *FILLER[:3]])
    for intake_id in (up.say("plato", "I live in Leeds."), before, *after):
        up.wait_for(intake_id)
    eventually(lambda: up.call("GET", f"intakes/{poison}")[1]["status"] == "failed")
    assert up.call("GET", f"intakes/{poison}")[1]["error"] == "worker_died"
    assert len(up.memories("socrates")) == 1
    assert "memsteward_failed_intakes 1" in fetch("GET", f"{up.url}/metrics")[1]
    assert "hemlock" not in up.logs()
