"""The chain and the heartbeats, with a real worker and scheduler."""

import math
import re

from tests.support.stack import eventually, fetch

SEND_NOW = "from profiles.dispatch import send; send('review.changes.tasks.chain_changes')"


def heartbeat_ages(stack):
    metrics = fetch("GET", f"{stack.url}/metrics")[1]
    return [float(age) for age in re.findall(r"heartbeat_age_seconds\{.*\} (\S+)", metrics)]


def test_the_worker_links_changes_and_a_restore_is_not_taken_for_tampering(stack):
    stack.start()
    eventually(lambda: [age < math.inf for age in heartbeat_ages(stack)] == [True] * 3)
    backup = stack.run("backup")
    assert backup.returncode == 0, backup.stderr
    data = backup.stdout.splitlines()[0]
    stack.remember("lin", "Keeps bees")
    stack.run("shell", "--command", SEND_NOW)
    eventually(lambda: list(stack.home.glob("ledger/changes/1-*.anchor")))
    stack.stop()

    assert stack.run("restore", "--data", data).returncode == 0
    verified = stack.run("verify_changes")

    assert verified.returncode == 0, verified.stdout
    assert "a backup was restored" in verified.stdout
