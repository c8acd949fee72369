"""Tell a worker of imports. One message at most is queued, so they never crowd out live work."""

from profiles.dispatch import send_once


def wake_worker() -> None:
    send_once("transfers.tasks.advance_imports")
