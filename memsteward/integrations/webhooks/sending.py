"""Send what is due, log each attempt, and choose when to try again."""

import random
from collections.abc import Sequence
from datetime import timedelta
from typing import TYPE_CHECKING
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from memsteward.integrations.models import Delivery, Webhook
from memsteward.integrations.webhooks.events import bodies_of
from profiles import locks

if TYPE_CHECKING:
    from memsteward.integrations.webhooks.transport import Attempt

# The waits between a delivery's ten attempts: about three days in all.
BACKOFF = [
    timedelta(seconds=seconds)
    for seconds in (5, 300, 1800, 7200, 18_000, 36_000, 50_400, 72_000, 86_400)
]
LONGEST_REST = timedelta(minutes=10)
LONGEST_RETRY_AFTER = timedelta(hours=1)
KEPT_FOR = timedelta(days=30)
WEBHOOKS_PER_ROUND = 20
DELIVERIES_PER_WEBHOOK = 100


def due() -> QuerySet[Delivery]:
    return Delivery.objects.filter(status=Delivery.Status.PENDING, due_at__lte=timezone.now())


def send_round() -> bool:
    """Returns whether anything was due. An event goes twice if a round dies before logging it."""
    ready = Webhook.objects.filter(
        Exists(due().filter(webhook=OuterRef("id"))),
        paused=False,
        resting_until__lte=timezone.now(),
    ).order_by("resting_until")
    if not ready.exists():
        return False
    # Imported late, so that a worker with no webhooks to send never loads the HTTP client.
    from memsteward.integrations.webhooks import transport

    # However slow receivers are, they take one worker process, and erasures get the others.
    with locks.holding("webhooks", wait=False) as is_sole:
        if not is_sole:
            return False
        webhooks = list(ready[:WEBHOOKS_PER_ROUND])
        waiting, batches = list(map(next_deliveries, webhooks)), []
        for webhook, deliveries in zip(webhooks, waiting, strict=True):
            bodies = bodies_of(deliveries)
            if of_the_erased := [each.id for each in deliveries if each.id not in bodies]:
                Delivery.objects.filter(id__in=of_the_erased).delete()
            batches.append(transport.Batch(webhook.url, webhook.secrets, bodies))
        results = transport.send_all(batches)
        for webhook, deliveries, attempts in zip(webhooks, waiting, results, strict=True):
            log(deliveries, attempts)
            if last := next(reversed(attempts.values()), None):
                rest(webhook, last, is_gone=last.status_code == transport.GONE)
    return True


def next_deliveries(webhook: Webhook) -> list[Delivery]:
    theirs = due().filter(webhook=webhook).order_by("-urgent", "due_at")
    return list(theirs[:DELIVERIES_PER_WEBHOOK])


def log(deliveries: Sequence[Delivery], attempts: dict[UUID, "Attempt"]) -> None:
    now, tried = timezone.now(), [each for each in deliveries if each.id in attempts]
    for delivery in tried:
        attempt, earlier = attempts[delivery.id], len(delivery.attempts)
        entry = {"status_code": attempt.status_code, "error": attempt.error, "ms": attempt.ms}
        delivery.attempts.append({"at": now.isoformat()} | entry)
        if attempt.error is None:
            delivery.status = Delivery.Status.DELIVERED
        elif earlier >= len(BACKOFF):
            delivery.status = Delivery.Status.FAILED
        else:
            delivery.due_at = now + BACKOFF[earlier] * random.uniform(1, 1.1)
    Delivery.objects.bulk_update(tried, ["attempts", "status", "due_at"])


def rest(webhook: Webhook, last: "Attempt", *, is_gone: bool) -> None:
    """A receiver that is down is tried with one delivery at a time, at growing intervals."""
    outages, wait = 0, timedelta(0)
    if last.is_outage:
        outages = webhook.outages + 1
        asked = timedelta(seconds=min(max(last.retry_after, 0), LONGEST_RETRY_AFTER.seconds))
        wait = max(min(BACKOFF[0] * 2 ** min(webhook.outages, 10), LONGEST_REST), asked)
    # What the old address answered says nothing of one that was set meanwhile.
    same = Webhook.objects.filter(id=webhook.id, url=webhook.url)
    same.update(outages=outages, resting_until=timezone.now() + wait)
    if is_gone:
        same.update(paused=True)


def drop_old_deliveries() -> None:
    Delivery.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()
