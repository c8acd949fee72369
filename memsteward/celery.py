import os
from collections.abc import Iterable
from typing import Any

from celery import Celery, signals

from memsteward.connections import drop_dead_connections

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memsteward.settings")

app = Celery("memsteward")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
app.set_default()


class ErasureFirst:
    """The broker's polling order. Its own "priority" order comes from a set, so it is arbitrary."""

    def update(self, queues: Iterable[str]) -> None:
        self._queues = sorted(queues, key=lambda queue: queue != "erasure")

    def consume(self, count: int) -> list[str]:
        return self._queues[:count]

    def rotate(self, last_served: str) -> None:
        """Being served does not send a queue to the back."""


@signals.setup_logging.connect
def _keep_djangos_logging(**kwargs: Any) -> None:
    """With a receiver here, Celery leaves in place the formatter that keeps content out."""


@signals.worker_init.connect
def _watch_connections(**kwargs: Any) -> None:
    signals.task_prerun.connect(drop_dead_connections)
