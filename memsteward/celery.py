import logging
import os
import sys
import warnings
from collections.abc import Iterable
from typing import Any

from celery import Celery, signals
from celery.exceptions import SecurityWarning
from django.conf import settings

from memsteward.connections import drop_dead_connections
from memsteward.refusal import Refusal
from profiles import heartbeats

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memsteward.settings")

app = Celery("memsteward")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
app.autodiscover_tasks(["review.changes", "review.home"])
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


@signals.celeryd_init.connect
def _log_warnings(**kwargs: Any) -> None:
    logging.captureWarnings(True)
    # Celery's remark on running as root, or in the sudo or wheel group. Its worry is pickled
    # messages: with those it refuses to start, and ours are JSON.
    warnings.filterwarnings("ignore", category=SecurityWarning, module="celery")


@signals.beat_init.connect
def _watch_scheduler(**kwargs: Any) -> None:
    signals.after_task_publish.connect(_scheduler_is_alive)


def _scheduler_is_alive(**kwargs: Any) -> None:
    heartbeats.record(heartbeats.SCHEDULER)


@signals.task_prerun.connect
def _worker_is_alive(task: Any, **kwargs: Any) -> None:
    if queue := (task.request.delivery_info or {}).get("routing_key"):
        heartbeats.record(queue)


@signals.worker_init.connect
def _prepare_worker(**kwargs: Any) -> None:
    # These need the apps loaded.
    from memsteward.installation import verify_key_backup_folder
    from memsteward.warmup import warm_up

    try:
        verify_key_backup_folder()
        # Loaded before the fork, the models are shared by the whole pool. Threads would not be.
        warm_up(load_models=settings.ENCODER_THREADS == 1)
    except Refusal as refusal:
        sys.exit(str(refusal))  # Celery would log any other exception and carry on.
    signals.task_prerun.connect(drop_dead_connections)
