"""Each interface against the native call under it, on small and large inputs.

uv run python -m benchmarks.integrations [--calls 100] [--large 5000]

Both sides of a row are timed in turns over kept-alive connections, each with words of its own.
"""

import argparse
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

import psutil
from anyio.from_thread import start_blocking_portal
from mcp import Client as McpClient
from mcp import StdioServerParameters

from benchmarks import harness, population
from benchmarks.harness import Site, Timings
from memsteward.integrations.models import Delivery, Webhook
from memsteward.integrations.webhooks.events import TEST_EVENT, wake_sender
from tests.support.node import PluginHost
from tests.support.receiver import Receiver
from tests.support.stack import MANAGE, eventually

Call = Callable[[], Any]
Row = list[object]
SMALL = 50
PROTOCOL = "2026-07-28"
numbers = count()


def question() -> str:
    return f"What should I cook for {next(numbers)} guests tonight?"


def fact() -> str:
    return f"Has a locker with the number K-{next(numbers)}"


def chat(turns: int) -> list[dict[str, str]]:
    return [
        {"role": ("user", "assistant")[turn % 2], "content": f"Is train {next(numbers)} on time?"}
        for turn in range(turns)
    ]


def row(name: str, size: str, ours: Timings, native: Timings) -> Row:
    return [name, size, ours.median, native.median, ours.median / native.median]


def compare(name: str, size: str, calls: int, through: Call, native: Call) -> Row:
    through(), native()
    timings = {through: Timings(), native: Timings()}
    for turn in range(calls):
        for call in (through, native) if turn % 2 else (native, through):
            with timings[call].measure():
                call()
    return row(name, size, *timings.values())


def mcp_over_http(site: Site, token: str) -> Callable[..., Any]:
    client = harness.Client(site.stack.port, token, "/")
    client.headers |= {"MCP-Protocol-Version": PROTOCOL, "Mcp-Method": "tools/call"}
    envelope = {
        "io.modelcontextprotocol/protocolVersion": PROTOCOL,
        "io.modelcontextprotocol/clientCapabilities": {},
    }

    def call(tool: str, **arguments: Any) -> None:
        client.headers |= {"Mcp-Name": tool, "Accept": "application/json"}
        params = {"name": tool, "arguments": arguments, "_meta": envelope}
        answer = client.post("mcp", jsonrpc="2.0", id=1, method="tools/call", params=params)
        assert not answer["result"].get("isError"), answer

    return call


@contextmanager
def mcp_over_stdio(site: Site, token: str) -> Iterator[Callable[..., Any]]:
    server = StdioServerParameters(
        command=sys.executable,
        args=[str(MANAGE), "mcp", "--url", site.stack.url],
        env={"MEMSTEWARD_MCP_TOKEN": token, "MEMSTEWARD_HOME": os.environ["MEMSTEWARD_HOME"]},
    )
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(McpClient(server)) as client,
    ):

        def call(tool: str, **arguments: Any) -> None:
            assert not portal.call(client.call_tool, tool, arguments).is_error

        yield call


def mem0_client(site: Site) -> harness.Client:
    client = harness.Client(site.stack.port, prefix="/mem0/")
    client.headers["Authorization"] = f"Token {site.key}"
    return client


def by_profile(site: Site, user_id: str, size: str, calls: int) -> Iterator[Row]:
    api, mem0, user = site.client(), mem0_client(site), {"user_id": user_id}
    token = api.post("mcp-tokens", **user)["token"]
    mcp = mcp_over_http(site, token)

    def recall() -> None:
        api.post("recall", query=question(), **user)

    def search(**narrowed: Any) -> None:
        mem0.post("v3/memories/search/", query=question(), top_k=5, filters=user | narrowed)

    def get_all(**narrowed: Any) -> None:
        mem0.post("v3/memories/", filters=user | narrowed)

    def listing() -> None:
        api.get("memories", **user)

    def write() -> None:
        api.post("memories", text=fact(), **user)

    def add() -> None:
        messages = [{"role": "user", "content": fact()}]
        mem0.post("v3/memories/add/", messages=messages, infer=False, **user)

    # The worst case: every memory is looked at, and none passes.
    rare = {"metadata": {"channel": "fax"}}
    few = max(calls // 5, 1)
    yield compare("mem0 search", size, calls, search, recall)
    yield compare("mem0 search, by metadata", size, calls, lambda: search(**rare), recall)
    yield compare("mem0 get_all", size, few, get_all, listing)
    yield compare("mem0 get_all, by metadata", size, few, lambda: get_all(**rare), listing)
    yield compare("MCP recall", size, calls, lambda: mcp("recall", query=question()), recall)
    yield compare("MCP list_memories", size, few, lambda: mcp("list_memories"), listing)
    with mcp_over_stdio(site, token) as piped:
        name = "MCP recall over stdio, with the SDK's client"
        yield compare(name, size, calls, lambda: piped("recall", query=question()), recall)
    yield compare("mem0 add, as written", size, few, add, write)
    yield compare("MCP remember", size, few, lambda: mcp("remember", text=fact()), write)


def by_conversation(site: Site, turns: int, calls: int) -> Row:
    api, mem0 = site.client(), mem0_client(site)
    return compare(
        "mem0 add",
        f"{turns} messages",
        calls,
        lambda: mem0.post("v3/memories/add/", user_id="through", messages=chat(turns)),
        lambda: api.post("messages", user_id="native", messages=chat(turns), wait=True),
    )


def openclaw(site: Site, characters: int, calls: int) -> Iterator[Row]:
    api = site.client()
    recall, capture, native_recall, native_capture = (Timings() for _ in range(4))
    config = {"baseUrl": site.stack.url, "apiKey": site.key, "timeoutMs": 10_000}

    def words() -> str:
        return (question() + " " + "It has been a long week. " * characters)[:characters]

    with PluginHost(**config, userIds={"telegram:1": "small-0"}) as plugin:
        for _ in range(calls):
            turn = plugin.turn("1", words())
            assert not turn["warnings"], turn["warnings"]
            recall.samples.append(turn["ms"]["recall"])
            capture.samples.append(turn["ms"]["capture"])
            who, text = {"user_id": "small-1", "session_id": "one"}, words()
            with native_recall.measure():
                api.post("recall", query=text, **who)
            turns = [{"role": "user", "content": text}, {"role": "assistant", "content": "Noted."}]
            with native_capture.measure():
                api.post("messages", messages=turns, **who)
    yield row("OpenClaw recall", f"{characters:,} characters", recall, native_recall)
    yield row("OpenClaw capture", f"{characters:,} characters", capture, native_capture)


def webhooks(site: Site, calls: int, backlog: int) -> tuple[Row, float]:
    """A write in a project that has a webhook, against one without; and deliveries a second."""
    key = site.stack.create_key("Followed")
    plain, followed = site.client(), harness.Client(site.stack.port, key)
    with Receiver() as receiver:
        added = followed.post("webhooks", name="Sink", url=receiver.url, events=["memory.changed"])
        compared = compare(
            "Write, in a project with a webhook",
            "1 memory",
            calls,
            lambda: followed.post("memories", user_id=f"new-{next(numbers)}", text=fact()),
            lambda: plain.post("memories", user_id=f"new-{next(numbers)}", text=fact()),
        )
        eventually(lambda: len(receiver.received) > calls)
        webhook = Webhook.objects.get(id=added["id"])
        Delivery.objects.bulk_create(
            Delivery(webhook=webhook, event=TEST_EVENT) for _ in range(backlog)
        )
        started = time.perf_counter()
        wake_sender()
        eventually(lambda: len(receiver.received) > calls + backlog)
        return compared, backlog / (time.perf_counter() - started)


def web_megabytes(site: Site) -> float:
    web = psutil.Process(site.stack.pid_of("web"))
    return sum(each.memory_full_info().uss for each in (web, *web.children(True))) / 1e6


def main(calls: int, large: int) -> None:
    with harness.installation(MEMSTEWARD_WEBHOOK_NETWORKS="127.0.0.1") as site:
        for prefix, subjects, memories in (("small", 3, SMALL), ("large", 1, large)):
            sizes = {"subjects": subjects, "memories": memories}
            population.load(site.project, **sizes, prefix=prefix, with_changes=True)
        api = site.client()
        token, before = api.post("mcp-tokens", user_id="nobody")["token"], web_megabytes(site)
        mcp_over_http(site, token)("list_memories")
        sdk_megabytes = web_megabytes(site) - before

        rows = [*by_profile(site, "small-2", f"{SMALL} memories", calls)]
        rows += by_profile(site, "large-0", f"{large:,} memories", calls)
        rows += [by_conversation(site, 2, calls), by_conversation(site, 200, max(calls // 20, 1))]
        api = site.client()  # The first one has been idle for long enough to be closed.
        feed, listing = lambda: api.get("changes"), lambda: api.get("memories", user_id="large-0")
        rows.append(compare("Change feed, against a list", "100 entries", calls, feed, listing))
        written, per_second = webhooks(site, calls, large)
        rows.append(written)
        if shutil.which("node"):
            rows += [*openclaw(site, 60, calls), *openclaw(site, 20_000, max(calls // 10, 1))]

    harness.print_table(["Call", "Input", "Median, ms", "Native, ms", "Ratio"], rows)
    print(f"A backlog of {large:,} webhooks to one receiver: {per_second:.0f} a second.")
    print(f"The first MCP request adds {sdk_megabytes:.0f} MB to the web server.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=100)
    parser.add_argument("--large", type=int, default=5000, help="the large user's memories")
    main(**vars(parser.parse_args()))
