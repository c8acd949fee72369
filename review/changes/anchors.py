"""The chain's newest link, named outside the database by a file in the ledger's storage."""

import re
from contextlib import suppress
from typing import NamedTuple, Self

from django.core.files.base import ContentFile
from django.utils import timezone

from privacy.erasure.ledger import storage
from review.models import Link

FOLDER = "changes"
ANCHOR = re.compile(r"(\d+)-([0-9a-f]*)\.anchor")
RESTORE = re.compile(r"(.+)\.restore")


class Anchor(NamedTuple):
    number: int
    digest: str

    @classmethod
    def of(cls, link: Link) -> Self:
        return cls(link.number, link.digest.hex())

    @property
    def path(self) -> str:
        return f"{FOLDER}/{self.number}-{self.digest}.anchor"


def matches(pattern: re.Pattern[str]) -> list[re.Match[str]]:
    with suppress(FileNotFoundError):
        names = sorted(storage().listdir(FOLDER)[1])
        return [match for name in names if (match := pattern.fullmatch(name))]
    return []


def stored() -> set[Anchor]:
    return {Anchor(int(match[1]), match[2]) for match in matches(ANCHOR)}


def adrift(anchors: set[Anchor]) -> set[Anchor]:
    """Those whose link the database no longer has."""
    links = Link.objects.filter(number__in=[anchor.number for anchor in anchors])
    return anchors - set(map(Anchor.of, links))


def move_to(link: Link) -> None:
    """An anchor that is adrift stays, so that carrying on never covers up a cut."""
    older, newest = stored(), Anchor.of(link)
    if newest not in older:
        storage().save(newest.path, ContentFile(b""))
    for anchor in older - adrift(older) - {newest}:
        storage().delete(anchor.path)


def accept_restore() -> None:
    """A restored database has rightly lost its tail. That it was restored stays on record."""
    if anchors := stored():
        note = f"{FOLDER}/{timezone.now():%Y-%m-%dT%H%M%S.%fZ}.restore"
        storage().save(note, ContentFile("\n".join(a.path for a in sorted(anchors)).encode()))
    for anchor in anchors:
        storage().delete(anchor.path)


def restore_days() -> list[str]:
    return [match[1].partition("T")[0] for match in matches(RESTORE)]
