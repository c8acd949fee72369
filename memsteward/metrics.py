"""Prometheus metrics: this process's request times, and the installation's backlog."""

import math
from collections.abc import Iterator
from urllib.parse import urlsplit

from django.conf import settings
from django.db.models import Count, Min
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.process_collector import ProcessCollector
from prometheus_client.registry import Collector

from memsteward import health
from privacy.models import Erasure
from profiles import heartbeats
from profiles.dispatch import redis_client
from profiles.models import Intake, OutboxMessage

LOOPBACK = {"127.0.0.1", "::1", "localhost"}

REGISTRY = CollectorRegistry()
REQUEST_SECONDS = Histogram(
    "memsteward_request_seconds",
    "Time to answer a request.",
    ["method", "route", "status"],
    buckets=(0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10),
    registry=REGISTRY,
)


def _gauge(name: str, meaning: str, label: str, values: dict[str, float]) -> Metric:
    gauge = GaugeMetricFamily(f"memsteward_{name}", meaning, labels=[label])
    for key, value in values.items():
        gauge.add_metric([key], value)
    return gauge


class Backlog(Collector):
    """Read from the stores at each scrape, so every web process reports the same values."""

    def collect(self) -> Iterator[Metric]:
        up = {store: float(state == "ok") for store, state in health.store_states().items()}
        yield _gauge("store_up", "Whether a store answers.", "store", up)
        if up["redis"]:
            lengths = {q: float(redis_client().llen(q)) for q in settings.CELERY_TASK_QUEUES}
            yield _gauge("queue_length", "Tasks waiting for a worker.", "queue", lengths)
            yield _silences()
        if up["database"]:
            yield from _waiting_work()
            yield from _erasure_deadlines()


def _silences() -> Metric:
    seconds = {
        pulse.name: (timezone.now() - pulse.at).total_seconds() if pulse.at else math.inf
        for pulse in heartbeats.pulses()
    }
    meaning = "Since the scheduler last sent a task, or a queue's worker last started one."
    return _gauge("heartbeat_age_seconds", meaning, "process", seconds)


def _waiting_work() -> Iterator[Metric]:
    # Postgres, not the broker, holds the truth about work to do.
    now = timezone.now()
    waiting = {
        "intake": Intake.objects.filter(status=Intake.Status.QUEUED).aggregate(
            count=Count("*"), oldest=Min("received_at")
        ),
        "outbox": OutboxMessage.objects.aggregate(count=Count("*"), oldest=Min("created_at")),
    }
    counts = {kind: row["count"] for kind, row in waiting.items()}
    ages = {kind: (now - (row["oldest"] or now)).total_seconds() for kind, row in waiting.items()}
    yield _gauge("waiting", "Accepted work that is not done yet.", "kind", counts)
    yield _gauge("queue_age_seconds", "How long the oldest work has waited.", "kind", ages)
    failed = Intake.objects.filter(status=Intake.Status.FAILED).count()
    yield GaugeMetricFamily("memsteward_failed_intakes", "Intakes given up on.", value=failed)


def _erasure_deadlines() -> Iterator[Metric]:
    unfinished = Erasure.objects.open()
    counts = dict(unfinished.values_list("status").annotate(Count("id")))
    yield _gauge("erasures_open", "Unfinished erasure requests.", "status", counts)
    overdue = Erasure.objects.overdue().count()
    yield GaugeMetricFamily("memsteward_erasures_overdue", "Those past due.", value=overdue)
    due = unfinished.aggregate(due=Min("due_at"))["due"]
    yield GaugeMetricFamily(
        "memsteward_erasure_next_due_seconds",
        "Time left until the nearest deadline.",
        value=(due - timezone.now()).total_seconds() if due else math.inf,
    )


REGISTRY.register(Backlog())
ProcessCollector(registry=REGISTRY)


def _may_scrape(request: HttpRequest) -> bool:
    if settings.METRICS_TOKEN:
        offered = request.headers.get("Authorization", "")
        return constant_time_compare(offered, f"Bearer {settings.METRICS_TOKEN}")
    # Behind a proxy on this host every caller would look local.
    return {request.META["REMOTE_ADDR"], urlsplit(settings.BASE_URL).hostname} <= LOOPBACK


@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    if not _may_scrape(request):
        text = "Send MEMSTEWARD_METRICS_TOKEN as a bearer token.\n"
        return HttpResponse(text, "text/plain", 401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(generate_latest(REGISTRY), CONTENT_TYPE_LATEST)
