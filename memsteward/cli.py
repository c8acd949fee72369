"""The entry point of `manage.py` and `memsteward`: readies the home, then hands over to Django."""

import os
import signal
import sys
import warnings
from contextlib import ExitStack

import django
from django.core.management import (
    CommandError,
    execute_from_command_line,
    get_commands,
    load_command_class,
)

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
LISTED = {
    "Running": ("up", "prepare", "web", "worker", "beat", "make_secrets", "load_demo"),
    "Access": ("create_key", "signin_link", "create_mcp_token", "mcp"),
    "Data": ("import_chats", "export_project", "backup", "restore"),
    "Proof and keys": ("verify_receipt", "ledger", "rotate_key"),
}


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memsteward.settings")
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    # `makemigrations` works without a database, and need not remark on its absence.
    warnings.filterwarnings("ignore", "Got an error checking a consistent migration history")
    name = sys.argv[1] if len(sys.argv) > 1 else "help"
    if len(sys.argv) <= 2 and name in ("help", "-h", "--help"):
        sys.stdout.write(overview())
        return
    try:
        with ExitStack() as cleanup:
            if name not in OFFLINE and not {"-h", "--help", "--version"} & set(sys.argv):
                _ready_for(name, cleanup)
            execute_from_command_line(sys.argv)
    except CommandError as refusal:
        sys.exit(str(refusal))
    except KeyboardInterrupt:
        sys.exit(0 if name == "up" else 130)


def overview() -> str:
    """Django's own list has no descriptions, and buries ours among its own."""
    django.setup()
    lines = ["Usage: memsteward COMMAND [options]. `memsteward COMMAND --help` lists the options."]
    for heading, names in LISTED.items():
        lines += ["", heading]
        for name in names:
            summary = load_command_class(get_commands()[name], name).help.partition(". ")[0]
            lines.append(f"  {name:<18}{summary.rstrip('.')}")
    return "\n".join([*lines, "", "`memsteward help --commands` adds Django's own.", ""])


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
