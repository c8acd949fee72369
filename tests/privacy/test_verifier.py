"""The verifier finds what the deleter missed, and no receipt is signed until it finds nothing."""

import ast
from pathlib import Path

import pytest
from django.db import connection

from privacy.erasure import verifier, workflow
from privacy.models import Erasure
from tests.support.api import ok, run_worker
from tests.support.erasing import erase, state_of


def residue():
    return {check["store"]: check["residue"] for check in Erasure.objects.get().checks}


def execute(statement, *parameters):
    with connection.cursor() as cursor:
        cursor.execute(statement, parameters)


def test_it_imports_nothing_of_the_product():
    tree = ast.parse(Path(verifier.__file__).read_text())
    imported = {node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)}
    imported |= {n.name for node in tree.body if isinstance(node, ast.Import) for n in node.names}

    assert "psycopg" in imported
    assert not [name for name in imported if name.startswith(("privacy", "profiles"))]


@pytest.mark.parametrize(
    ("kind", "value"), [("uuid", "{}"), ("text", "about {}"), ("jsonb", '{{"who": "{}"}}')]
)
def test_a_table_that_no_model_describes_blocks_the_receipt_until_it_is_cleared(api, kind, value):
    api.write("basic.home", "Lyon")
    execute(f"CREATE TABLE stray (held {kind})")
    execute("INSERT INTO stray VALUES (%s)", value.format(api.subject().id))

    erasure = erase(api)

    assert (erasure["status"], erasure["receipt"]) == ("queued", None)
    assert residue()["postgres"] == ["stray"]
    execute("DELETE FROM stray")
    run_worker()
    assert state_of(api, erasure)["status"] == "complete"


def test_a_copy_of_an_erased_memorys_ciphertext_is_found(api):
    memory = api.write("basic.home", "Lyon")
    execute("CREATE TABLE stray AS SELECT sealed AS copy FROM profiles_memory")

    erase(api, scope="memory", memory_ids=[memory["id"]])

    assert residue()["postgres"] == ["stray"]


def test_a_cache_entry_under_any_name_is_found(api, redis_client):
    api.write("basic.home", "Lyon")
    redis_client.rpush("stray:list", f"about {api.subject().id}")

    assert erase(api)["receipt"] is None
    assert residue()["redis"] == ["stray"]


@pytest.mark.parametrize("whole", [True, False])
def test_keys_that_were_not_destroyed_are_found(api, monkeypatch, whole):
    memory = api.write("basic.home", "Lyon")
    monkeypatch.setitem(workflow.STEPS, Erasure.Step.KEYS, lambda erasure: None)

    erase(api, **({} if whole else {"scope": "memory", "memory_ids": [memory["id"]]}))

    assert "memory" in residue()["key_store"]


@pytest.mark.parametrize("search", ["search_postgres", "search_redis", "search_key_store"])
def test_a_blind_search_fails_its_control(api, monkeypatch, search):
    api.write("basic.home", "Lyon")
    monkeypatch.setattr(verifier, search, lambda target: verifier.Findings(1, []))

    assert erase(api)["receipt"] is None
    assert [check["control_found"] for check in Erasure.objects.get().checks].count(False) == 1


def test_it_shows_as_failed_after_five_attempts_and_use_stays_stopped(api, monkeypatch):
    api.write("basic.home", "Lyon")
    monkeypatch.setitem(workflow.STEPS, Erasure.Step.DELETE, lambda erasure: 1 / 0)
    started = ok(api.post("erasures", user_id="ada"))

    for _ in range(workflow.MAX_ATTEMPTS):
        run_worker()

    assert state_of(api, started)["status"] == "failed"
    assert api.values() == []
