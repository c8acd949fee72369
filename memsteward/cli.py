"""The entry point of `manage.py` and `memsteward`: readies the home, then hands over to Django."""

import os
import signal
import sys
import warnings
from contextlib import ExitStack

import django
from django.core.management import CommandError, execute_from_command_line, get_commands

from memsteward import secret_keys
from memsteward.embedded import servers
from memsteward.home import Home
from memsteward.processes import end_with_launcher

# These need no home, secrets or servers.
OFFLINE = {
    *("check", "diffsettings", "help", "make_secrets", "spectacular", "verify_receipt", "version"),
    *("compilemessages", "findstatic", "makemessages", "makemigrations", "squashmigrations"),
    *("mcp", "translations"),
}
# These may meet databases that are empty or out of date.
UNPREPARED = {"backup", "dbshell", "ledger", "migrate", "prepare", "showmigrations", "sqlmigrate"}


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memsteward.settings")
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    # `makemigrations` works without a database, and need not remark on its absence.
    warnings.filterwarnings("ignore", "Got an error checking a consistent migration history")
    name = sys.argv[1] if len(sys.argv) > 1 else "help"
    try:
        with ExitStack() as cleanup:
            if name not in OFFLINE and not {"-h", "--help", "--version"} & set(sys.argv):
                _ready_for(name, cleanup)
            execute_from_command_line(sys.argv)
    except CommandError as refusal:
        sys.exit(str(refusal))
    except KeyboardInterrupt:
        sys.exit(0 if name == "up" else 130)


def _ready_for(name: str, cleanup: ExitStack) -> None:
    end_with_launcher()
    home = Home.from_environment()
    home.create()
    secret_keys.ensure(home, may_create=name != "restore")
    django.setup()
    if name in ("up", "restore") or name not in get_commands():
        return

    from memsteward import installation, upgrades  # Only now that the apps are loaded.

    started_here = cleanup.enter_context(servers.borrowed(home))
    if name in UNPREPARED:
        installation.claim()
    elif started_here:
        upgrades.prepare()
    else:
        upgrades.require_prepared()
