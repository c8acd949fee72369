"""Web, worker and beat as separate processes, on servers named by URL."""

import json
import re
from contextlib import ExitStack
from urllib.parse import quote

import psycopg
import pytest

from memsteward.embedded import postgres, servers
from memsteward.home import Home
from privacy.erasure import tokens
from tests.support.stack import Stack, assert_refused, eventually

FACTS = {"ada": "I never eat cilantro.", "林晓": "我住在杭州。"}


@pytest.fixture(scope="module")
def external(tmp_path_factory):
    """The environment of an installation whose database and key store are both in Postgres."""
    host = Home(tmp_path_factory.mktemp("servers"))
    host.create()
    with servers.alone(host, or_else="") as lock, servers.running(host, lock):
        url = f"postgres://{postgres.USER}@{quote(str(host.postgres_sockets), safe='')}"
        with psycopg.connect(f"{url}/postgres", autocommit=True) as admin:
            admin.execute("CREATE DATABASE data")
            admin.execute("CREATE DATABASE keys")
        secrets = Stack(host.path / "unused").run("make_secrets").stdout
        yield {
            "DATABASE_URL": f"{url}/data",
            "KEYS_DATABASE_URL": f"{url}/keys",
            "MEMSTEWARD_LEDGER_DIR": str(host.path / "ledger"),
            "MEMSTEWARD_KEY_BACKUP_DIR": str(host.path / "key-backups"),
            "REDIS_URL": f"unix://{host.valkey_socket}",
            **dict(line.split("=") for line in secrets.split()),
        }


@pytest.fixture(scope="module")
def prepared(external, tmp_path_factory):
    stack = Stack(tmp_path_factory.mktemp("prepared") / "home", **external)
    assert_refused(stack.run("web"), saying="memsteward prepare")
    assert "/accounts/" in stack.run("prepare").stdout
    return stack


def test_two_webs_and_two_workers_share_the_work_and_write_each_fact_once(
    external, prepared, tmp_path
):
    key = prepared.create_key()
    with ExitStack() as cleanup:
        hosts = [cleanup.enter_context(Stack(tmp_path / name, **external)) for name in "ab"]
        beat = hosts[0].spawn("beat")
        workers = [host.spawn("worker", "--concurrency", 1) for host in hosts]
        for host in hosts:
            host.key = key
            host.spawn("web", "--port", host.port)
        eventually(lambda: all(host.is_healthy() for host in hosts))

        intakes = [
            host.say(user_id, fact, session_id=host.home.name)
            for host in hosts
            for user_id, fact in FACTS.items()
        ]
        for intake in intakes:
            hosts[0].wait_for(intake)

        assert [len(host.memories(user_id)) for host in hosts for user_id in FACTS] == [1] * 4
        assert [process.poll() for process in (beat, *workers)] == [None] * 3
        logs = "".join(output.read_text() for output in tmp_path.glob("*.out"))
    assert not (hosts[0].home / "postgres").exists()
    assert not (hosts[0].home / "secrets.env").exists()
    assert "request" in {json.loads(line)["message"] for line in logs.splitlines()}
    assert "py.warnings" not in logs
    assert [text for text in ("cilantro", "杭州", "林晓", key) if text in logs] == []


def test_a_host_without_the_secrets_does_not_make_its_own(external, prepared, stack):
    urls = {name: url for name, url in external.items() if name.endswith("_URL")}
    assert_refused(stack.run("worker", **urls), saying="MEMSTEWARD_MASTER_KEYS")
    assert not (stack.home / "secrets.env").exists()


@pytest.mark.parametrize("command", ["worker", "backup", "prepare"])
def test_a_host_that_does_not_share_the_key_backups_is_refused(external, prepared, stack, command):
    refused = stack.run(command, **external | {"MEMSTEWARD_KEY_BACKUP_DIR": ""})
    assert_refused(refused, saying="MEMSTEWARD_KEY_BACKUP_DIR")
    assert not (stack.home / "backups").exists()


def test_a_lost_key_backup_folder_is_replaced_as_the_refusal_says(prepared, tmp_path):
    folder = {"MEMSTEWARD_KEY_BACKUP_DIR": str(tmp_path)}
    marker = re.search(r"empty file (\S+) ", prepared.run("backup", **folder).stderr)[1]
    (tmp_path / marker).touch()
    assert str(tmp_path / "keys-") in prepared.run("backup", **folder).stdout


def test_a_key_store_in_postgres_is_backed_up_and_restored(prepared):
    data, keys = prepared.run("backup").stdout.splitlines()
    assert_refused(prepared.run("restore", "--data", keys), saying="not a backup")
    restored = prepared.run("restore", "--data", data, "--keys", keys)
    assert restored.stdout.endswith("Restored.\n"), restored.stderr


def test_an_erasure_destroys_keys_in_postgres_and_outlasts_a_restore(external, prepared, tmp_path):
    def live_keys():
        with psycopg.connect(external["KEYS_DATABASE_URL"]) as store:
            return set(store.execute("SELECT id FROM keystore_key WHERE wrapped <> ''"))

    with Stack(tmp_path / "home", **external) as host:
        host.spawn("web", "--port", host.port)
        host.spawn("worker", "--concurrency", 1)
        host.key = host.create_key("erasing")
        eventually(host.is_healthy)
        host.remember("stays", "Likes tea")
        others = live_keys()
        host.remember("goes", "Likes figs")
        theirs = live_keys() - others
        data, keys = host.run("backup").stdout.splitlines()

        path = f"erasures/{host.call('POST', 'erasures', {'user_id': 'goes'})[1]['id']}"
        claims = tokens.unverified(eventually(lambda: host.call("GET", path)[1]["receipt"]))

        assert theirs
        assert theirs & live_keys() == set()
        assert "key_store_log" in [kept["what"] for kept in claims["kept"]]
        assert_refused(prepared.run("restore", "--data", data), saying="still connected")

    restored = prepared.run("restore", "--data", data, "--keys", keys)
    assert restored.returncode == 0, restored.stderr
    assert theirs & live_keys() == set()
    assert others <= live_keys()


def test_the_keys_may_not_share_the_datas_database(external, stack):
    server = external["DATABASE_URL"].removesuffix("/data")
    with psycopg.connect(f"{server}/postgres", autocommit=True) as admin:
        admin.execute("CREATE DATABASE shared")
    urls = {"DATABASE_URL": f"{server}/shared", "KEYS_DATABASE_URL": f"{server}?dbname=shared"}
    assert_refused(stack.run("prepare", **external | urls), saying="the same database")


def test_an_unreachable_server_is_named_without_its_password(prepared, tmp_path):
    nowhere = f"postgres://ada:hunter2@{quote(str(tmp_path), safe='')}/data"
    refused = prepared.run("web", DATABASE_URL=nowhere)
    assert_refused(refused, saying="DATABASE_URL")
    assert "hunter2" not in refused.stderr


def test_the_deployment_check_is_clean_behind_a_tls_proxy(stack):
    checked = stack.run(
        "check",
        "--deploy",
        "--fail-level=WARNING",
        MEMSTEWARD_BASE_URL="https://memory.example.com",
    )
    assert checked.returncode == 0, checked.stderr


def test_help_describes_the_products_commands_and_makes_no_home(stack):
    listed = stack.run("--help").stdout
    assert re.search(r"^  restore +Restore the database", listed, re.MULTILINE)
    assert "flush" not in listed
    assert not stack.home.exists()
