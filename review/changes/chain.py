"""Hash-chain the change log in batches, under a key that the database does not hold.

A change is signed as it is written, which exposes an edited or a forged one. A link covers the
ids and signatures of a run of changes and the link before, which exposes a removed one. The newest
link is named in the ledger's storage, which exposes a cut tail.
"""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.db.models import Max
from django.utils import timezone

from profiles import locks
from profiles.ciphers import keyed_hash
from profiles.late_commits import wait_for_writers
from profiles.models import Change
from review.changes import anchors
from review.models import Link

LOCK = "change-chain"
LINK_SIZE = 5000
LINKS_PER_RUN = 20
WAIT_SECONDS = 2.0
# A change still unlinked after this long means that the scheduler or the worker has stopped.
LATE_AFTER = timedelta(minutes=10)


def head() -> Link | None:
    return Link.objects.order_by("number").last()


def digest_of(link: Link, previous: Link | None, signed: Sequence[tuple[int, Any]]) -> bytes:
    return keyed_hash(
        "link",
        bytes(previous.digest) if previous else b"",
        *(link.number, link.last_id, link.entries, link.created_at.isoformat()),
        *(change_id.to_bytes(8, signed=True) + signature for change_id, signature in signed),
    )


def extend() -> bool:
    """Link what has been written since the newest link. Returns whether there is more."""
    with locks.holding(LOCK, wait=False) as taken:
        if not taken:
            return False
        newest, settled = head(), settled_id()
        for _ in range(LINKS_PER_RUN):
            if (link := link_after(newest, settled)) is None:
                break
            newest = link
        if newest:
            anchors.move_to(newest)
        return link is not None


def link_after(previous: Link | None, settled: int) -> Link | None:
    unlinked = Change.objects.filter(id__gt=previous.last_id if previous else 0, id__lte=settled)
    signed = list(unlinked.order_by("id").values_list("id", "signature")[:LINK_SIZE])
    if not signed:
        return None
    link = Link(
        number=previous.number + 1 if previous else 1,
        last_id=signed[-1][0],
        entries=len(signed),
        created_at=timezone.now(),
    )
    link.digest = digest_of(link, previous, signed)
    link.save(force_insert=True)
    return link


def settled_id() -> int:
    """An id at or below which no change can still appear; 0 while a slow writer is at work."""
    highest: int = Change.objects.aggregate(id=Max("id", default=0))["id"]
    return highest if wait_for_writers(WAIT_SECONDS) else 0
