"""The append-only record of erasures, in storage that no restore touches.

Each entry is one signed file that holds the hash of the one before. The database keeps a copy of
the entries it has taken in, which is how a restored one is known.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from datetime import datetime
from enum import StrEnum
from itertools import count, takewhile
from typing import Any
from uuid import UUID

import orjson
from django.core.files.base import ContentFile
from django.core.files.storage import Storage, storages
from django.utils import timezone

from privacy.erasure import signing, tokens
from privacy.erasure.tokens import Claims, entry_name
from privacy.models import Erasure, LedgerEntry, LegalHold
from profiles import locks, tombstones
from profiles.models import Memory, Subject, Tombstone, Turn
from profiles.sealing import Keyring

# What a replay needs of a request. None of it is a user's words or id.
INTENT_COLUMNS = (
    *("project_id", "scope", "target", "subject_ids", "memory_ids", "session_ids", "turn_ids"),
    *("question_id", "matched", "channel", "actor_kind", "actor_id", "identity"),
    *("requested_at", "cutoff", "due_at"),
)
# Hashes of turns and facts expire, so they lie beside the chain and not in it.
EXPIRING = "expiring"


class Kind(StrEnum):
    KEY = signing.KEY_ENTRY
    ASKED = "asked"
    WITHDRAWN = "withdrawn"
    INTENT = "intent"
    COMPLETED = "completed"


def storage() -> Storage:
    return storages["ledger"]


def locked() -> AbstractContextManager[bool]:
    return locks.holding("ledger")


def read(sequence: int) -> str | None:
    try:
        with storage().open(entry_name(sequence)) as file:
            return bytes(file.read()).decode(errors="replace").strip()
    except FileNotFoundError:
        return None


def stored(first: int = 1) -> Iterator[str]:
    return map(str, takewhile(lambda token: token is not None, map(read, count(first))))


def write(sequence: int, token: str) -> None:
    storage().save(entry_name(sequence), ContentFile(token.encode()))


def first_gap() -> int | None:
    """Reading in order stops at a missing file, which would hide the entries after it."""
    names: set[str] = set()
    with suppress(FileNotFoundError):
        names = {name for name in storage().listdir("")[1] if name.endswith(".jws")}
    return next((n for n in range(1, len(names) + 1) if entry_name(n) not in names), None)


def rebuild() -> int:
    with locked():
        lost = [each for each in LedgerEntry.objects.iterator() if read(each.sequence) is None]
        for entry in lost:
            write(entry.sequence, entry.token)
    return len(lost)


def signing_key() -> signing.SigningKey:
    with locked():
        return signing.current() or rotate_signing_key()


def rotate_signing_key() -> signing.SigningKey:
    key = signing.SigningKey.fresh()
    with locked():
        _append(key, Kind.KEY, None, key.announcement())
    return key


def append_once(kind: Kind, erasure: Erasure, details: Claims) -> LedgerEntry:
    """Call this outside a transaction: the file cannot be rolled back with one."""
    with locked():
        return entry_of(erasure, kind) or _append(signing_key(), kind, erasure.id, details)


def entry_of(erasure: Erasure, kind: Kind) -> LedgerEntry | None:
    return LedgerEntry.objects.filter(erasure_id=erasure.id, kind=kind).order_by("sequence").first()


def _append(
    key: signing.SigningKey, kind: Kind, erasure_id: UUID | None, details: Claims
) -> LedgerEntry:
    last = LedgerEntry.objects.order_by("sequence").last()
    sequence, previous = (last.sequence + 1, tokens.digest(last.token)) if last else (1, "")
    # Files that this database has not taken in are left for the replay.
    for token in stored(sequence):
        sequence, previous = sequence + 1, tokens.digest(token)
    claims = {"sequence": sequence, "previous": previous, "kind": kind, "at": timezone.now()}
    claims |= {"erasure_id": erasure_id, **details}
    token = key.sign(orjson.loads(orjson.dumps(claims)), tokens.LEDGER_ENTRY)
    write(sequence, token)
    return LedgerEntry.objects.create(
        sequence=sequence, kind=kind, erasure_id=erasure_id, token=token
    )


def record(erasure: Erasure) -> None:
    """Write down what has been decided about this request so far."""
    if erasure.status == Erasure.Status.WITHDRAWN:
        append_once(Kind.WITHDRAWN, erasure, {})
        return
    kind = Kind.ASKED if erasure.status == Erasure.Status.UNCONFIRMED else Kind.INTENT
    if entry_of(erasure, kind):
        return
    subjects = list(Subject.objects.filter(id__in=erasure.subject_ids))
    if kind == Kind.INTENT:
        _keep_tombstones(erasure, subjects)
    lookups = dict.fromkeys(
        bytes(each).hex() for each in [erasure.lookup, *(s.lookup for s in subjects)]
    )
    details = {column: getattr(erasure, column) for column in INTENT_COLUMNS}
    held = LegalHold.objects.filter(subject__in=subjects).exists()
    append_once(kind, erasure, details | {"lookups": list(lookups), "held": held})


def _expiring_name(erasure: Erasure) -> str:
    return f"{EXPIRING}/{erasure.cutoff + tombstones.KEPT_FOR:%Y-%m-%d}-{erasure.id}.json"


def _keep_tombstones(erasure: Erasure, subjects: list[Subject]) -> None:
    memories = Keyring().open_all(Memory.objects.filter(id__in=erasure.memory_ids))
    facts = [tombstones.fact_digest(s, memory.value) for s in subjects for memory in memories]
    turns = Turn.objects.filter(subject__in=subjects).values("fingerprint")
    columns = ("kind", "digest", "cutoff", "expires_at")
    rows = Tombstone.objects.filter(digest__in=facts).values(*columns)
    rows = rows.union(Tombstone.objects.filter(digest__in=turns).values(*columns))
    listed = [row | {"digest": bytes(row["digest"]).hex()} for row in rows]
    with locked():
        if listed and not storage().exists(_expiring_name(erasure)):
            storage().save(_expiring_name(erasure), ContentFile(orjson.dumps(listed)))


def tombstones_of(erasure: Erasure) -> list[Tombstone]:
    rows: list[dict[str, Any]] = []
    with suppress(FileNotFoundError), storage().open(_expiring_name(erasure)) as file:
        rows = orjson.loads(file.read())
    return [
        Tombstone(
            project_id=erasure.project_id,
            kind=row["kind"],
            digest=bytes.fromhex(row["digest"]),
            cutoff=datetime.fromisoformat(row["cutoff"]),
            expires_at=datetime.fromisoformat(row["expires_at"]),
        )
        for row in rows
    ]


def drop_expired_hashes() -> None:
    with suppress(FileNotFoundError):
        for name in storage().listdir(EXPIRING)[1]:
            if not name.startswith(".") and name < f"{timezone.now():%Y-%m-%d}":
                storage().delete(f"{EXPIRING}/{name}")
