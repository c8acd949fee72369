"""Brings both databases up to this release, after backing up what is about to change."""

import sys

from django.conf import settings
from django.core.management import call_command
from django.db import connections
from django.db.migrations.executor import MigrationExecutor

from memsteward import backups, installation
from memsteward.refusal import Refusal
from privacy.erasure import replay
from privacy.erasure.tokens import NotGenuine
from profiles.encoder.download import EncoderUnavailable, ensure_embedder, ensure_encoder


def fetch_encoder() -> None:
    try:
        ensure_embedder()
        ensure_encoder()
    except EncoderUnavailable as error:
        raise Refusal(str(error)) from error


def prepare() -> None:
    installation.claim()
    installation.verify_key_backup_folder()
    behind = _behind()
    if any(behind.values()):
        # A copy of the keys delays erasures, so one is made only if the key store will change.
        keys = any(app == "keystore" for app, _ in _pending(MigrationExecutor(connections["keys"])))
        for file in backups.back_up(with_keys=keys):
            print(f"Backed up to {file} before migrating.", file=sys.stderr)
    for alias in behind:
        call_command("migrate", database=alias, interactive=False, verbosity=0)
    replay_ledger()


def replay_ledger() -> None:
    """Nothing may be served from a restored database until this has returned."""
    try:
        if count := replay.catch_up(starting=True):
            print(f"Carried out {count} erasures again, from the ledger.", file=sys.stderr)
    except (replay.LedgerMissing, NotGenuine) as fault:
        place = settings.STORAGES["ledger"].get("OPTIONS", {}).get("location", "its storage")
        raise Refusal(
            f"The erasure ledger in {place} cannot be trusted ({fault}), so erased data could come "
            "back; put the ledger back or, if no copy is left, run `memsteward ledger --rebuild`."
        ) from None


def require_prepared() -> None:
    installation.verify()
    if _behind():
        raise Refusal(
            "The databases are older than this release; restart `up`, or run `memsteward prepare`."
        )


def _behind() -> dict[str, bool]:
    """The databases that have migrations to apply, each with whether it has ever had one."""
    executors = {alias: MigrationExecutor(connections[alias]) for alias in ("keys", "default")}
    return {
        alias: bool(executor.loader.applied_migrations)
        for alias, executor in executors.items()
        if _pending(executor)
    }


def _pending(executor: MigrationExecutor) -> list[tuple[str, str]]:
    plan = executor.migration_plan(executor.loader.graph.leaf_nodes())
    return [(migration.app_label, migration.name) for migration, _ in plan]
