"""What holds for one session only. It lives sealed in Redis, and never becomes lasting by itself.

A subject has one hash. Losing it loses nothing lasting, so a Redis outage is logged and survived.
"""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, cast
from uuid import UUID

import orjson
import redis

from profiles.ciphers import keyed_hash
from profiles.dispatch import redis_client
from profiles.edits import Edit
from profiles.models import Memory
from profiles.sealing import KeyDestroyed, Keyring, day_key
from profiles.vocabulary import Lifetime, Status, normalised

logger = logging.getLogger(__name__)

# How slots' names begin. A HELD entry lets its session use the memory that it overlays, which
# waits for consent.
SAID, HELD, PREVIEW = "said:", "held:", "preview:"


@dataclass(frozen=True)
class Entry:
    """An unsaved memory, and the ids of the memories that it overlays."""

    memory: Memory
    overlays: tuple[UUID, ...] = ()


def redis_key(subject_id: UUID) -> str:
    return f"session-state:{subject_id}"


@contextmanager
def surviving_outage() -> Iterator[None]:
    try:
        yield
    except redis.RedisError:
        logger.warning("Redis is unreachable; going on without session state")


def for_session(claim: Memory, ttl: timedelta) -> Memory:
    ends_at = claim.said_at + ttl
    state: dict[str, Any] = {"status": Status.ACTIVE, "hold": "", "lifetime": Lifetime.SESSION}
    state |= {"created_at": claim.said_at, "updated_at": claim.said_at}
    return copy(claim).assign(state | {"valid_until": ends_at, "expires_at": ends_at})


def remember(edit: Edit, claim: Memory, overlaid: Sequence[Memory], kind: str = SAID) -> None:
    ttl, subject = edit.policy.limits.session_ttl, edit.subject
    ends_at = claim.said_at + ttl
    if ends_at <= edit.now:
        return
    # One slot for each thing said, so that a retried or repeated write adds nothing.
    slot = keyed_hash(claim.session_id, claim.field, normalised(claim.value)).hex()
    entry = Entry(for_session(claim, ttl), tuple(memory.id for memory in overlaid))
    put(edit.ring, subject.id, kind + slot, [entry], day=edit.now, ttl=ttl)
    subject.session_state_until = max(ends_at, subject.session_state_until or ends_at)


def put(
    ring: Keyring,
    subject_id: UUID,
    slot: str,
    entries: Iterable[Entry],
    *,
    day: datetime,
    ttl: timedelta,
) -> None:
    key = redis_key(subject_id)
    clear = orjson.dumps([as_row(entry) for entry in entries])
    sealed = ring.seal_bytes(subject_id, day_key(day), clear, f"{key}:{slot}".encode())
    with surviving_outage():
        both = redis_client().pipeline()
        both.hset(key, mapping={slot: sealed})
        both.expire(key, ttl)
        both.execute()


def load(ring: Keyring, subject_id: UUID) -> dict[str, list[Entry]]:
    key, slots = redis_key(subject_id), {}
    with surviving_outage():
        stored = cast("dict[bytes, bytes]", redis_client().hgetall(key))
        ring.fetch(stored.values())
        for slot, sealed in stored.items():
            with suppress(KeyDestroyed):
                rows = orjson.loads(ring.open_bytes(sealed, f"{key}:".encode() + slot))
                slots[slot.decode()] = [as_entry(subject_id, *row) for row in rows]
    return slots


def of_kind(slots: Mapping[str, list[Entry]], kind: str) -> list[Entry]:
    return [entry for name, entries in slots.items() if name.startswith(kind) for entry in entries]


def as_row(entry: Entry) -> list[object]:
    memory = entry.memory
    return [
        memory.id,
        memory.session_id,
        memory.state(),
        entry.overlays,
        memory.current_offer().hex(),
    ]


def as_entry(
    subject_id: UUID,
    id_: str,
    session_id: str | None,
    state: dict[str, Any],
    overlays: list[str],
    offer: str,
) -> Entry:
    memory = Memory(id=UUID(id_), subject_id=subject_id).assign(state)
    memory.offer = bytes.fromhex(offer)
    memory.session_id = UUID(session_id) if session_id else None
    memory.created_at = memory.updated_at = memory.said_at
    return Entry(memory, tuple(map(UUID, overlays)))


def drop(subject_id: UUID, slots: Sequence[str]) -> None:
    if slots:
        with surviving_outage():
            redis_client().hdel(redis_key(subject_id), *slots)


def clear(edit: Edit) -> None:
    """The subject's row stops it being read even if Redis cannot be reached now."""
    edit.subject.session_state_until = None
    with surviving_outage():
        redis_client().delete(redis_key(edit.subject.id))
