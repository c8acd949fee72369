"""Keyed hashes of what was erased, so that a replay of it is refused."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from django.db.models import Max, Q
from django.utils import timezone

from profiles.ciphers import keyed_hash
from profiles.models import Evidence, Memory, Subject, Tombstone, Turn
from profiles.vocabulary import normalised

# How long the hashes of erased turns and facts are kept. A subject's own is kept for good.
KEPT_FOR = timedelta(days=90)


def fact_digest(subject: Subject, value: str) -> bytes:
    return keyed_hash("fact", bytes(subject.lookup), normalised(value))


def bury(
    subject: Subject, kind: Tombstone.Kind, digests: Iterable[bytes | memoryview], cutoff: datetime
) -> None:
    expires_at = None if kind == Tombstone.Kind.SUBJECT else cutoff + KEPT_FOR
    Tombstone.objects.bulk_create(
        Tombstone(
            project_id=subject.project_id,
            kind=kind,
            digest=digest,
            cutoff=cutoff,
            expires_at=expires_at,
        )
        for digest in set(map(bytes, digests))
    )


def bury_memories(subject: Subject, opened: Sequence[Memory], cutoff: datetime) -> None:
    turns = Turn.objects.filter(id__in=Evidence.objects.filter(memory__in=opened).values("turn_id"))
    bury(subject, Tombstone.Kind.TURN, turns.values_list("fingerprint", flat=True), cutoff)
    bury(subject, Tombstone.Kind.FACT, [fact_digest(subject, m.value) for m in opened], cutoff)


def cutoffs(digests: Iterable[bytes]) -> dict[bytes, datetime]:
    """For each of these that was erased, when it last was."""
    standing = Q(expires_at=None) | Q(expires_at__gt=timezone.now())
    found = Tombstone.objects.filter(standing, digest__in=list(digests)).values_list("digest")
    return {bytes(digest): cutoff for digest, cutoff in found.annotate(Max("cutoff"))}


def erased_since(subject: Subject, claim: Memory) -> bool:
    """Whether this very fact was erased after it was said."""
    erasures = cutoffs([fact_digest(subject, claim.value)])
    return any(claim.said_at <= cutoff for cutoff in erasures.values())
