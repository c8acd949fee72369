"""A start with the wrong keys is refused, and a lost store can be brought back."""

import shutil
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from memsteward.embedded.programs import program
from tests.support.stack import Stack, assert_refused

OTHER_KEY = "ab" * 32
JAZZ, SPICE = "Likes jazz on vinyl", "不吃辣"


@pytest.fixture(scope="module")
def used(tmp_path_factory):
    """A stopped home with two memories, of which only the first is in `used.data`."""
    with Stack(tmp_path_factory.mktemp("used") / "home") as stack:
        stack.start().remember("ada", JAZZ)
        stack.data, stack.keys = map(Path, stack.run("backup").stdout.splitlines())
        stack.remember("ada", SPICE)
    return stack


@contextmanager
def without(path):
    aside = path.rename(path.with_name("aside"))
    try:
        yield
    finally:
        shutil.rmtree(path, ignore_errors=True)
        aside.replace(path)


def up(stack, **env):
    return stack.run("up", "--port", stack.port, **env)


def test_lost_secrets_are_not_made_anew(used):
    with without(used.home / "secrets.env"):
        assert_refused(up(used), saying="put the original back")
        assert not (used.home / "secrets.env").exists()


def test_a_lost_key_store_is_not_made_anew(used):
    with without(used.home / "keys.sqlite3"):
        assert_refused(up(used), saying="keys.sqlite3 is missing")
        assert not (used.home / "keys.sqlite3").exists()


def test_another_installations_key_store_is_refused(used):
    store = used.home / "keys.sqlite3"
    with without(store):
        with closing(sqlite3.connect(shutil.copy(used.keys, store))) as keys, keys:
            keys.execute("UPDATE installation SET stamp = 'elsewhere'")
        assert_refused(up(used), saying="different installations")


def test_a_lost_database_does_not_start_empty_beside_its_keys(used):
    with without(used.home / "postgres"):
        assert_refused(up(used), saying="The database is empty")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("MEMSTEWARD_MASTER_KEYS", OTHER_KEY),
        ("MEMSTEWARD_LOOKUP_KEY", OTHER_KEY),
        ("MEMSTEWARD_MASTER_KEYS", "hunter2"),
    ],
)
def test_a_wrong_key_is_refused_by_name(used, name, value):
    assert_refused(up(used, **{name: value}), saying=name)


def test_backups_keep_keys_apart_and_are_private(used):
    assert used.data.parent != used.keys.parent
    assert [file.stat().st_mode & 0o777 for file in (used.data, used.keys)] == [0o600, 0o600]


def test_a_backup_holds_no_text_and_no_working_vectors(used):
    script = subprocess.check_output([program("pg_restore"), "--file=-", used.data], text=True)
    assert "COPY public.profiles_memory " in script
    assert "COPY public.profiles_workingvector" not in script
    assert "vinyl" not in script


def test_a_file_that_is_no_whole_backup_changes_nothing(used, tmp_path):
    cut = tmp_path / "cut.dump"
    cut.write_bytes(used.data.read_bytes()[:-200])
    assert_refused(used.run("restore", "--data", used.keys), saying="not a backup")
    assert used.run("restore", "--data", cut).returncode == 1
    with used.start():
        assert used.memories("ada") == [JAZZ, SPICE]
        assert_refused(used.run("restore", "--data", used.data), saying="stop it first")


def test_a_new_host_is_rebuilt_from_the_secrets_the_ledger_and_both_backups(used, stack):
    restore = ("restore", "--data", used.data, "--keys", used.keys)
    assert_refused(stack.run(*restore), saying="MEMSTEWARD_MASTER_KEYS")
    shutil.copy(used.home / "secrets.env", stack.home)
    assert_refused(stack.run(*restore), saying="put the ledger back")
    shutil.copytree(used.home / "ledger", stack.home / "ledger")
    assert stack.run(*restore).returncode == 0

    stack.key = used.key
    assert stack.start().memories("ada") == [JAZZ]
    recalled = stack.call("POST", "recall", {"user_id": "ada", "query": "jazz records"})[1]
    assert [memory["text"] for memory in recalled["memories"]] == [JAZZ]


def test_up_backs_up_before_it_migrates_and_only_then(used):
    before = set(used.data.parent.iterdir())
    assert used.run("migrate", "sessions", "zero").returncode == 0
    with used.start():
        (backup,) = set(used.data.parent.iterdir()) - before
        assert f"Backed up to {backup}" in used.output
        assert used.memories("ada") == [JAZZ, SPICE]
    assert "Backed up" not in used.run("prepare").stderr


def test_key_backups_go_only_to_the_folder_that_a_new_host_was_restored_with(used, stack, tmp_path):
    stack.home.mkdir(exist_ok=True)
    shutil.copy(used.home / "secrets.env", stack.home)
    shutil.copytree(used.home / "ledger", stack.home / "ledger")
    first, other = ({"MEMSTEWARD_KEY_BACKUP_DIR": str(tmp_path / name)} for name in "ab")
    restore = ("restore", "--data", used.data, "--keys", used.keys)

    assert stack.run(*restore, **first).returncode == 0
    assert_refused(stack.run(*restore, **other), saying="MEMSTEWARD_KEY_BACKUP_DIR")
    assert not (tmp_path / "b").exists()
    assert_refused(stack.run("backup"), saying="MEMSTEWARD_KEY_BACKUP_DIR")


def test_the_default_backup_folders_may_be_deleted(used):
    with without(used.home / "backups"):
        assert used.run("backup").returncode == 0
