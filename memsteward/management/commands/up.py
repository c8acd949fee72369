import http.client
from functools import partial
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandParser
from django.db import connections

from memsteward import roles, supervisor, upgrades, welcome
from memsteward.embedded import servers
from memsteward.home import Home
from memsteward.processes import PYTHON_MODULE, Child
from memsteward.refusal import Refusal

HOST = "127.0.0.1"


class Command(BaseCommand):
    help = "Set up and run everything in the foreground, on 127.0.0.1."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--demo", action="store_true", help="Add a project of sample data.")

    def handle(self, *, port: int, demo: bool, **options: Any) -> None:
        home = Home(settings.HOME)
        with servers.alone(home, or_else="stop it, or set another MEMSTEWARD_HOME") as lock:
            roles.require_free_port(HOST, port)
            address = f"http://{HOST}:{port}"
            home.address.write_text(address)
            settings.BASE_URL = home.base_url()
            upgrades.fetch_encoder()
            with servers.running(home, lock) as stores:
                upgrades.prepare()
                with servers.announce_ready(home):
                    if demo and not welcome.demo_is_loaded():
                        self._load_demo(home)
                    greeting = welcome.greeting(address, demo=demo)
                    connections.close_all()
                    self._serve(home, port, stores, greeting, lock.fileno())

    def _load_demo(self, home: Home) -> None:
        # In a process of its own, so that this one never holds a copy of the models.
        self.stdout.write("Sending the sample conversations through the pipeline…")
        command = [*PYTHON_MODULE, "memsteward", "load_demo"]
        loader = Child(
            "demo", command, home.logs / "demo.log", options={"env": roles.environment()}
        )
        loader.start()
        try:
            if loader.process.wait():
                raise Refusal(f"The sample data did not load; {loader.log} says why.")
        finally:
            loader.reap()

    def _serve(self, home: Home, port: int, stores: list[Child], greeting: str, lock: int) -> None:
        commands = {"web": roles.web(HOST, port), "worker": roles.worker(2), "beat": roles.beat()}
        options = {"env": roles.environment(), "pass_fds": [lock]}
        apps = [
            Child(name, command, home.logs / f"{name}.log", options=options)
            for name, command in commands.items()
        ]
        with supervisor.started(apps):
            for child in (*stores, *apps):
                supervisor.record_pid(child, home.run)
            apps[0].wait_until(partial(_is_healthy, port))
            self.stdout.write(greeting)
            self.stdout.flush()
            supervisor.watch([*stores, *apps], home.run)


def _is_healthy(port: int) -> bool:
    connection = http.client.HTTPConnection(HOST, port, timeout=5)
    try:
        connection.request("GET", "/healthz")
        return connection.getresponse().status == 200
    except (OSError, http.client.HTTPException):
        return False
    finally:
        connection.close()
