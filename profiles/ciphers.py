"""AES-GCM and keyed hashes under the installation's own keys."""

import hmac
import os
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
    for master_key in settings.MASTER_KEYS:
        try:
            return _master(master_key).decrypt(sealed[:NONCE_SIZE], sealed[NONCE_SIZE:], bound_to)
        except InvalidTag:
            continue
    raise WrongMasterKey


def keyed_hash(*parts: object) -> bytes:
    """Lets equal things be found without being stored. Lengths keep the parts apart."""
    mac = hmac.new(settings.LOOKUP_KEY, digestmod="sha256")
    for part in parts:
        encoded = part if isinstance(part, bytes) else str(part).encode()
        mac.update(len(encoded).to_bytes(4) + encoded)
    return mac.digest()[:20]
