import http.client
import json
import shutil
import socket
import stat
from contextlib import closing

import psutil
import pytest

from tests.support.stack import Stack, assert_refused, eventually, fetch, still_running


def test_up_prints_where_to_go_and_serves_there(up):
    assert f"running at {up.url}" in up.output
    assert fetch("GET", up.sign_in_link)[0] == 200
    assert up.is_healthy()
    assert fetch("GET", f"{up.url}/static/memsteward.css")[0] == 200


def test_the_printed_curl_line_works_and_leaves_nothing_in_the_logs(up):
    answer = up.run_printed_curl()
    assert answer["status"] == "done"
    assert answer["outcomes"]
    assert '"route":"api/v1/messages"' in up.logs()
    assert "cilantro" not in up.logs()


def test_a_body_sent_in_chunks_is_read(up):
    up.remember("lin", "Keeps bees")
    with closing(http.client.HTTPConnection("127.0.0.1", up.port)) as connection:
        headers = {"Authorization": f"Bearer {up.key}", "Content-Type": "application/json"}
        chunks = iter([b'{"user_id": "lin", ', b'"text": "Plays the cello"}'])
        connection.request("POST", "/api/v1/memories", chunks, headers)
        assert json.load(connection.getresponse())["text"] == "Plays the cello"


def test_nothing_listens_but_the_web_server_on_loopback(up):
    listening = {
        tuple(connection.laddr)
        for process in still_running(up.processes())
        for connection in process.net_connections("tcp")
        if connection.status == psutil.CONN_LISTEN
    }
    assert listening == {("127.0.0.1", up.port)}


def test_only_the_owner_can_read_the_secrets_and_keys(up):
    modes = [
        stat.S_IMODE((up.home / name).stat().st_mode)
        for name in (".", "secrets.env", "keys.sqlite3")
    ]
    assert modes == [0o700, 0o600, 0o600]


def test_a_second_up_on_the_same_home_is_refused(up):
    assert_refused(up.run("up", "--port", up.port + 1), saying="already running")
    assert up.is_healthy()


def test_a_port_that_another_home_serves_is_refused(up, stack):
    assert_refused(stack.run("up", "--port", up.port), saying=f"port {up.port}")


def test_a_failed_download_is_one_sentence(stack, tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        refused = stack.run(
            "showmigrations",
            MEMSTEWARD_CACHE=str(tmp_path / "cache"),
            MEMSTEWARD_CONDA_CHANNEL=f"http://127.0.0.1:{deaf.getsockname()[1]}/channel",
        )
    assert refused.returncode == 1
    assert refused.stderr.splitlines()[-1].startswith("Could not fetch Postgres and Valkey")
    assert "Traceback" not in refused.stderr


@pytest.mark.skipif(not shutil.which("uv"), reason="needs uv on PATH")
def test_killing_the_uv_that_launched_up_leaves_nothing_behind(stack):
    stack.program = ["uv", "run", "--no-project", *stack.program]
    launcher = stack.spawn("up", "--port", stack.port)
    eventually((stack.home / "logs" / "valkey.log").exists)
    processes = psutil.Process(launcher.pid).children(recursive=True)
    launcher.kill()
    eventually(lambda: not still_running(processes), 20)


def test_a_second_home_with_an_odd_path_and_the_demo_survives_sigkill_and_stops_cleanly(
    up, tmp_path
):
    with Stack(tmp_path / ("我的 data, " + "x" * 120)) as other:
        processes = other.start("--demo").processes()
        secrets = (other.home / "secrets.env").read_text()
        other.process.kill()
        eventually(lambda: not still_running(processes), 20)

        processes = other.start("--demo").processes()
        assert other.run_printed_curl()["memories"]
        assert (other.home / "secrets.env").read_text() == secrets
        other.process.terminate()
        assert other.process.wait(60) == 0
        eventually(lambda: not still_running(processes), 2)
    assert up.is_healthy()
