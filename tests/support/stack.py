"""Runs the product as its users do: real commands, in a home of their own."""

import json
import os
import re
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from pathlib import Path
from urllib.parse import urlencode

import psutil

MANAGE = Path(__file__).parents[2] / "manage.py"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(condition, seconds=300):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "The condition never came true."
        time.sleep(0.1)
    return value


def still_running(processes):
    def runs(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return [process for process in processes if runs(process)]


def assert_refused(done, *, saying):
    assert done.returncode == 1, done.stdout + done.stderr
    assert saying in done.stderr, done.stderr
    assert len(done.stderr.splitlines()) == 1, done.stderr


def fetch(method, url, body=None, headers=None):
    """Status and body (parsed, if JSON); status None when nothing is listening."""
    data = None if body is None else json.dumps(body).encode()
    headers = {"Content-Type": "application/json", **(headers or {})}
    request = urllib.request.Request(url, data, headers, method=method)
    try:
        answer = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            request, None, 120
        )
    except urllib.error.HTTPError as refusal:
        answer = refusal
    except OSError:
        return None, None
    with answer:
        text = answer.read().decode()
        is_json = text and "json" in answer.headers.get("Content-Type", "")
        return answer.status, json.loads(text) if is_json else text


class Stack:
    """One home. `start()` runs `up` in it; `run()` another command; `call()` uses the API."""

    def __init__(self, home, **env):
        self.home = home
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = os.environ | {"MEMSTEWARD_HOME": str(home), **env}
        self.env.pop("DJANGO_SETTINGS_MODULE", None)
        self.program = [sys.executable, str(MANAGE)]
        self.key = None
        self._spawned = []

    def run(self, *arguments, **env):
        command = [*self.program, *map(str, arguments)]
        return subprocess.run(
            command, env=self.env | env, capture_output=True, text=True, timeout=600
        )

    def spawn(self, *arguments):
        """Start a command in the background; `process.output` is the file that it prints to."""
        output = self.home.with_name(f"{self.home.name}-{len(self._spawned)}.out")
        with output.open("w") as file:
            command = [*self.program, *map(str, arguments)]
            process = subprocess.Popen(command, env=self.env, stdout=file, stderr=file)
        process.output = output
        self._spawned.append(process)
        return process

    def start(self, *arguments):
        self.process = self.spawn("up", "--port", self.port, *arguments)
        # A first run may have to download the servers and the encoder.
        eventually(lambda: "Ctrl-C" in self.output or self.process.poll() is not None, 900)
        assert self.process.poll() is None, self.output
        return self

    def stop(self):
        for process in reversed(self._spawned):
            process.terminate()
            process.wait(60)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.stop()

    @property
    def output(self):
        return self.process.output.read_text()

    @property
    def sign_in_link(self):
        return re.search(r"Sign in.*?(http\S+)", self.output)[1]

    def run_printed_curl(self):
        (line,) = (line for line in self.output.splitlines() if line.startswith("  curl "))
        return json.loads(
            subprocess.run(line, shell=True, env=self.env, capture_output=True).stdout
        )

    def sign_in(self, page):
        """Follow the printed link in a browser, as the first admin."""
        page.goto(self.sign_in_link)
        page.locator("main button.primary").click()
        page.goto(f"{self.url}/console/")

    def processes(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def pid_of(self, name):
        """`name` is postgres, valkey, web, worker or beat."""
        return int((self.home / "run" / f"{name}.pid").read_text())

    def logs(self):
        return "".join(log.read_text() for log in sorted((self.home / "logs").iterdir()))

    def create_key(self, project="shop"):
        made = self.run("create_key", "--project", project)
        assert made.returncode == 0, made.stderr
        return made.stdout.strip()

    def is_healthy(self):
        return fetch("GET", f"{self.url}/healthz")[0] == 200

    def say(self, user_id, text, **fields):
        """Send enough turns for a worker to take them at once; returns the intake's id."""
        texts = [text, "ok", "thanks", "right", "bye"]
        messages = [{"role": "user", "content": content} for content in texts]
        body = {"user_id": user_id, "messages": messages, **fields}
        status, intake = self.call("POST", "messages", body)
        assert status == 202, intake
        return intake["id"]

    def wait_for(self, intake_id):
        eventually(lambda: self.call("GET", f"intakes/{intake_id}")[1]["status"] == "done")

    def remember(self, user_id, text):
        status, memory = self.call("POST", "memories", {"user_id": user_id, "text": text})
        assert status in (200, 201), memory
        return memory

    def memories(self, user_id):
        status, page = self.call("GET", f"memories?{urlencode({'user_id': user_id})}")
        assert status == 200, page
        return sorted(memory["text"] for memory in page["results"])

    def call(self, method, path, body=None, *, key=None):
        """Call /api/v1/`path` with `key`, or with this stack's own; returns status and body."""
        self.key = self.key or key or self.create_key()
        headers = {"Authorization": f"Bearer {key or self.key}"}
        return fetch(method, f"{self.url}/api/v1/{path}", body, headers)
