import redis

from memsteward.embedded.programs import program
from memsteward.home import Home
from memsteward.processes import Child


def is_ready(home: Home) -> bool:
    try:
        with redis.Redis.from_url(f"unix://{home.valkey_socket}") as client:
            return bool(client.ping())
    except redis.ConnectionError:
        return False


def server(home: Home) -> Child:
    """The home's Valkey. It writes nothing to disk: Postgres holds the truth about work to do."""
    socket = ["--port", "0", "--unixsocket", home.valkey_socket.name, "--unixsocketperm", "600"]
    return Child(
        "valkey",
        [program("valkey-server"), *socket, "--save", "", "--locale-collate", "C"],
        log=home.logs / "valkey.log",
        options={"cwd": home.run},
    )
