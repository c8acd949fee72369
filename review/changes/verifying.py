"""Check the change log against its signatures, its chain and its anchor, a slice at a time."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from django.core.cache import cache
from django.db.models import Count, Max, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from profiles.models import Change
from profiles.models.changes import SIGNED_COLUMNS, signature_of
from review.changes import anchors
from review.changes.chain import digest_of
from review.models import Link

SLICE_LINKS = 2000
SLICE_ENTRIES = 20_000
FAULTS_KEPT = 100
CHECK_EVERY = timedelta(days=1)
# Kept in Redis, so that access to the database is not enough to make the page say "intact".
LATEST, UNDER_WAY = "chain-check:latest", "chain-check:under-way"

FAULTS = {
    "forged": _("Entry %(id)d was edited, or was not written by Memsteward."),
    "copied": _("Entry %(id)d is a copy of another."),
    "removed": _("Entries were removed between %(first)d and %(last)d."),
    "inserted": _("Entries were inserted between %(first)d and %(last)d."),
    "altered": _("Link %(number)d does not match its entries or the link before it."),
    "missing": _("The link before link %(number)d is missing."),
    "cut": _("The chain was cut short: it once reached a link %(number)d that is now gone."),
    "unanchored": _("The ledger's storage names no link, so a cut tail cannot be ruled out."),
}


@dataclass
class Check:
    entries: int = 0
    # The last link checked, and the last change: after the links come the unlinked changes.
    link: Link | None = None
    after_id: int | None = None
    faults: list[tuple[str, dict[str, int]]] = field(default_factory=list)
    fault_count: int = 0
    restore_days: list[str] = field(default_factory=list)
    finished_at: datetime | None = None

    @property
    def findings(self) -> list[str]:
        return [FAULTS[kind] % details for kind, details in self.faults]

    def advance(self) -> None:
        # An anchor is read before the links, as it is written after them.
        if self.after_id is None:
            self._check_anchors()
        if not (self._check_links() or self._check_unlinked()):
            self._check_copies()
            self.finished_at = timezone.now()
            cache.set(LATEST, self, None)

    def _report(self, kind: str, **details: int) -> None:
        self.fault_count += 1
        if len(self.faults) < FAULTS_KEPT:
            self.faults.append((kind, details))

    def _check_anchors(self) -> None:
        # The very first link is anchored just after it is written.
        expected = Link.objects.filter(created_at__lt=timezone.now() - timedelta(minutes=1))
        stored, self.restore_days = anchors.stored(), anchors.restore_days()
        for anchor in sorted(anchors.adrift(stored)):
            self._report("cut", number=anchor.number)
        if not stored and not self.restore_days and expected.exists():
            self._report("unanchored")

    def _check_links(self) -> bool:
        links = list(self._next_links())
        if not links:
            return False
        changes = after(self.link.last_id if self.link else None)
        signed = self._signed(changes.filter(id__lte=max(link.last_id for link in links)))
        for link in links:
            end = bisect_right(signed, link.last_id, key=lambda each: each[0])
            self._check_link(link, signed[:end])
            del signed[:end]
            self.link = link
        self.after_id = max(self.after_id or 0, links[-1].last_id)
        return True

    def _next_links(self) -> Iterator[Link]:
        later = Link.objects.filter(number__gt=self.link.number if self.link else -1)
        entries = 0
        for link in later.order_by("number")[:SLICE_LINKS]:
            yield link
            if (entries := entries + link.entries) >= SLICE_ENTRIES:
                return

    def _check_link(self, link: Link, signed: list[tuple[int, bytes]]) -> None:
        previous = self.link
        if link.number != (previous.number + 1 if previous else 1):
            self._report("missing", number=link.number)
        elif len(signed) != link.entries:
            kind = "removed" if len(signed) < link.entries else "inserted"
            self._report(kind, first=previous.last_id + 1 if previous else 1, last=link.last_id)
        elif digest_of(link, previous, signed) != link.digest:
            self._report("altered", number=link.number)

    def _check_unlinked(self) -> bool:
        signed = self._signed(after(self.after_id)[:SLICE_ENTRIES])
        if signed:
            self.after_id = signed[-1][0]
        return len(signed) == SLICE_ENTRIES

    def _signed(self, changes: QuerySet[Change]) -> list[tuple[int, bytes]]:
        rows: list[Any] = list(changes.values_list("id", "signature", *SIGNED_COLUMNS))
        for change_id, signature, *header in rows:
            # A link may take in changes that were checked while they were still unlinked.
            if self.after_id is None or change_id > self.after_id:
                self.entries += 1
                if signature != signature_of(header):
                    self._report("forged", id=change_id)
        return [row[:2] for row in rows]

    def _check_copies(self) -> None:
        """A signature is made before its change has an id, so it would fit a copy too."""
        signatures = Change.objects.exclude(signature=b"").values("signature")
        copies = signatures.annotate(times=Count("*"), last=Max("id")).filter(times__gt=1)
        for change_id in copies.values_list("last", flat=True):
            self._report("copied", id=change_id)


def after(change_id: int | None) -> QuerySet[Change]:
    changes = Change.objects.order_by("id")
    return changes if change_id is None else changes.filter(id__gt=change_id)


def verify() -> Check:
    check = Check()
    while not check.finished_at:
        check.advance()
    return check


def latest() -> Check | None:
    check: Check | None = cache.get(LATEST)
    return check


def continue_daily_check() -> bool:
    """One slice, so that the worker is not held up. Returns whether there is more."""
    check, last = cache.get(UNDER_WAY), latest()
    is_fresh = last and last.finished_at and timezone.now() - last.finished_at < CHECK_EVERY
    if check is None and is_fresh:
        return False
    check = check or Check()
    check.advance()
    cache.set(UNDER_WAY, None if check.finished_at else check, None)
    return not check.finished_at
