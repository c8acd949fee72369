"""AES-GCM and keyed hashes under the installation's own keys."""

import hmac
import os
from collections.abc import Mapping
from functools import cache

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from django.conf import settings

NONCE_SIZE = 12
# Only master keys are kept ready: any other may be destroyed.
_master = cache(AESGCM)


class WrongMasterKey(Exception):
    """None of the master keys opens this."""


def encrypt(key: bytes, clear: bytes, bound_to: bytes) -> bytes:
    nonce = os.urandom(NONCE_SIZE)
    return nonce + AESGCM(key).encrypt(nonce, clear, bound_to)


def decrypt(key: bytes, sealed: bytes, bound_to: bytes) -> bytes:
    return AESGCM(key).decrypt(sealed[:NONCE_SIZE], sealed[NONCE_SIZE:], bound_to)


def wrap(clear: bytes, bound_to: bytes) -> bytes:
    """Seal under the newest master key."""
    return encrypt(settings.MASTER_KEYS[0], clear, bound_to)


def unwrap(sealed: bytes, bound_to: bytes) -> bytes:
    return unwrap_all({bound_to: sealed})[bound_to]


def unwrap_all(by_binding: Mapping[bytes, bytes]) -> dict[bytes, bytes]:
    masters, opened = [_master(key) for key in settings.MASTER_KEYS], {}
    for bound_to, sealed in by_binding.items():
        for master in masters:
            try:
                opened[bound_to] = master.decrypt(
                    sealed[:NONCE_SIZE], sealed[NONCE_SIZE:], bound_to
                )
                break
            except InvalidTag:
                continue
        else:
            raise WrongMasterKey
    return opened


def keyed_hash(*parts: object) -> bytes:
    """Lets equal things be found without being stored. Lengths keep the parts apart."""
    mac = hmac.new(settings.LOOKUP_KEY, digestmod="sha256")
    for part in parts:
        encoded = part if isinstance(part, bytes) else str(part).encode()
        mac.update(len(encoded).to_bytes(4) + encoded)
    return mac.digest()[:20]
