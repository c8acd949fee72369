"""The ids of what a queued turn claims: the same in every preview, and once it is written.

They begin as the turn's own id does, so that one leads back to a turn that is still waiting.
"""

from uuid import UUID

from profiles.ciphers import keyed_hash

SHARED_BYTES, OWN_BYTES = 10, 6


def claim_id(turn_id: UUID, *said: object) -> UUID:
    return UUID(bytes=turn_id.bytes[:SHARED_BYTES] + keyed_hash(turn_id, *said)[:OWN_BYTES])


def turn_id_range(memory_id: UUID) -> tuple[UUID, UUID]:
    start = memory_id.bytes[:SHARED_BYTES]
    return UUID(bytes=start + b"\x00" * OWN_BYTES), UUID(bytes=start + b"\xff" * OWN_BYTES)
