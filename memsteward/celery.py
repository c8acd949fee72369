import os

from celery import Celery
from kombu.utils.scheduling import priority_cycle

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memsteward.settings")

app = Celery("memsteward")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
app.set_default()


class ErasureFirst(priority_cycle):
    """Polls the erasure queue ahead of the others, however long they are."""

    def consume(self, n: int) -> list[str]:
        return sorted(self.items, key=lambda queue: queue != "erasure")[:n]
