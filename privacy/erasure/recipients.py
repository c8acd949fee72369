"""Downstream systems: who must be told of an erasure, and whom they are to erase."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from uuid import UUID

import orjson
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from privacy.erasure import hooks
from privacy.models import Erasure, Recipient
from profiles import outbox
from profiles.sealing import KeyDestroyed, Keyring, destroy_keys

REQUESTED = "erasure.requested"  # erasure_id
COMPLETED = "erasure.completed"  # erasure_id
# How long a user id waits for recipients that never acknowledge.
USER_IDS_KEPT_FOR = timedelta(days=30)
KEY_PURPOSE = "recipients"


def enlist(erasure: Erasure, user_ids: Sequence[str]) -> None:
    """List the project's recipients on the erasure, and announce it."""
    Recipient.objects.bulk_create(
        [
            Recipient(erasure=erasure, reference=reference, label=label)
            for reference, label in hooks.recipients_of(erasure.project)
        ],
        ignore_conflicts=True,
    )
    if erasure.recipients.exists():
        # Under a key of the erasure's own, as the subject's may be gone before a delivery.
        ring, clear = Keyring(), orjson.dumps(user_ids)
        erasure.sealed_user_ids = ring.seal_bytes(erasure.id, KEY_PURPOSE, clear, erasure.id.bytes)
        ring.commit()
        erasure.save(update_fields=["sealed_user_ids"])
    announce(REQUESTED, erasure)


def announce(topic: str, erasure: Erasure) -> None:
    # With no subject, or the erasure would delete its own news.
    outbox.announce(topic, erasure.project_id, None, erasure_id=str(erasure.id))


def user_ids_of(erasure: Erasure) -> list[str]:
    """Read this when sending, and store it nowhere. Empty once nobody is left to tell."""
    with suppress(KeyDestroyed):
        return list(orjson.loads(Keyring().open_bytes(erasure.sealed_user_ids, erasure.id.bytes)))
    return []


def acknowledge(erasure_id: UUID, reference: str) -> bool:
    """Returns whether the erasure has such a recipient. The first acknowledgement stands."""
    recipient = Recipient.objects.filter(erasure=erasure_id, reference=reference)
    recipient.filter(acknowledged_at=None).update(acknowledged_at=timezone.now())
    return recipient.exists()


def drop_user_ids() -> None:
    waiting = Recipient.objects.filter(erasure=OuterRef("id"), acknowledged_at=None)
    too_old = Q(completed_at__lte=timezone.now() - USER_IDS_KEPT_FOR)
    told = Erasure.objects.filter(~Exists(waiting) | too_old, status=Erasure.Status.COMPLETE)
    for erasure_id in told.exclude(sealed_user_ids=b"").values_list("id", flat=True):
        destroy_keys(erasure_id, [KEY_PURPOSE])
        Erasure.objects.filter(id=erasure_id).update(sealed_user_ids=b"")
