"""Node, and the npm packages under tests/node."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[1] / "node"
OLDEST_NODE = 18
QUIET = {"MEM0_TELEMETRY": "false", "DO_NOT_TRACK": "1"}


def require_node(major=OLDEST_NODE):
    found = shutil.which("npm") and shutil.which("node")
    version = subprocess.check_output([found, "--version"], text=True) if found else "v0."
    if int(version[1:].partition(".")[0]) < major:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"This test needs npm and Node {major} or later on PATH.")


def installed(name):
    """The folder, with the packages of its lock file."""
    folder = FOLDER / name
    lock, stamp = (folder / "package-lock.json").read_bytes(), folder / "node_modules" / ".locked"
    if not stamp.exists() or stamp.read_bytes() != lock:
        subprocess.run(["npm", "ci", "--no-audit", "--no-fund"], cwd=folder, check=True)
        stamp.write_bytes(lock)
    return folder


class PluginHost:
    """The OpenClaw plugin in a Node process, with a stand-in for the gateway."""

    def __init__(self, **config):
        command = ["node", FOLDER / "plugin_host.js", json.dumps(config)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(command, **pipes, encoding="utf-8")

    def turn(self, sender, text, *, prompt=None, interjection=None, **ctx):
        turn = {"text": text, "prompt": prompt or text, "interjection": interjection}
        whose = {"channel": "telegram", "senderId": sender} if sender else {}
        print(json.dumps(turn | {"ctx": whose | ctx}), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.communicate(timeout=60)
