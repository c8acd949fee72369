"""The periodic tasks, and how many seconds apart they run."""

from typing import Any


def every(seconds: int, task: str, *args: str) -> dict[str, Any]:
    # A run that has waited too long is dropped: the next one does the same work.
    return {"task": task, "args": args, "schedule": seconds, "options": {"expires": seconds * 5}}


SCHEDULE: dict[str, dict[str, Any]] = {
    "sweep-erasures": every(5, "privacy.tasks.sweep_erasures"),
    "erase-inactive": every(300, "privacy.tasks.erase_inactive"),
    "tend-ledger": every(3600, "privacy.tasks.tend_ledger"),
    "tend-vectors": every(60, "privacy.tasks.tend_vectors"),
    "sweep-intakes": every(2, "profiles.tasks.sweep_intakes"),
    "deliver-outbox": every(2, "profiles.tasks.deliver_outbox"),
    "expire-overdue": every(300, "profiles.tasks.sweep", "expire_overdue"),
    "release-cooled": every(300, "profiles.tasks.sweep", "release_cooled"),
    "reembed": every(300, "profiles.tasks.sweep", "reembed"),
    "decay": every(6 * 3600, "profiles.tasks.sweep", "decay"),
    "drop-old-turns": every(3600, "profiles.tasks.sweep", "drop_old_turns"),
    "drop-expired-records": every(3600, "profiles.tasks.sweep", "drop_expired_records"),
    "reevaluate-changed": every(3600, "profiles.tasks.reevaluate_changed"),
    "refresh-insights": every(15, "review.tasks.refresh_insights"),
    "reconcile-events": every(300, "profiles.tasks.reconcile_events"),
    "send-webhooks": every(5, "memsteward.integrations.tasks.send_webhooks"),
    "drop-old-deliveries": every(3600, "memsteward.integrations.tasks.drop_old_deliveries"),
    "sweep-imports": every(10, "transfers.tasks.sweep_imports"),
    "resume-batches": every(60, "review.tasks.resume_batches"),
    "tend-queue": every(3600, "review.tasks.tend_queue"),
    "chain-changes": every(60, "review.changes.tasks.chain_changes"),
    "verify-changes": every(300, "review.changes.tasks.verify_changes"),
    "expire-key-backups": {"task": "memsteward.tasks.expire_key_backups", "schedule": 3600},
}
