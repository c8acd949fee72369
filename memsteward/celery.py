import os
from typing import Any

from celery import Celery, signals
from kombu.utils.scheduling import priority_cycle

from memsteward.connections import drop_dead_connections

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memsteward.settings")

app = Celery("memsteward")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
app.set_default()


class ErasureFirst(priority_cycle):
    """Polls the erasure queue ahead of the others, however long they are."""

    def consume(self, n: int) -> list[str]:
        return sorted(self.items, key=lambda queue: queue != "erasure")[:n]


@signals.setup_logging.connect
def _keep_djangos_logging(**kwargs: Any) -> None:
    """With a receiver here, Celery leaves in place the formatter that keeps content out."""


@signals.worker_init.connect
def _watch_connections(**kwargs: Any) -> None:
    signals.task_prerun.connect(drop_dead_connections)
