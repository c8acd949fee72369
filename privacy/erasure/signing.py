"""The Ed25519 keys that sign receipts and the ledger.

A private key is never stored: it is derived from the master key and a salt. The salt and the
public key are a ledger entry, so no restore loses the key that an old receipt needs.
"""

import hashlib
import hmac
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import jwt
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.conf import settings
from jwt.algorithms import OKPAlgorithm

from privacy.erasure import tokens
from privacy.erasure.tokens import Claims
from privacy.models import LedgerEntry
from profiles.ciphers import keyed_hash

KEY_ENTRY = "key"


@dataclass(frozen=True)
class SigningKey:
    salt: str

    @classmethod
    def fresh(cls) -> Self:
        return cls(os.urandom(16).hex())

    @property
    def private(self) -> Ed25519PrivateKey:
        seed = hmac.digest(settings.MASTER_KEYS[0], f"signing:{self.salt}".encode(), "sha256")
        return Ed25519PrivateKey.from_private_bytes(seed)

    @property
    def jwk(self) -> Claims:
        public = self.private.public_key()
        kid = hashlib.sha256(public.public_bytes_raw()).hexdigest()[:16]
        described = {"kid": kid, "use": "sig", "alg": tokens.ALGORITHM}
        return OKPAlgorithm.to_jwk(public, as_dict=True) | described

    def sign(self, claims: Claims, kind: str) -> str:
        headers = {"kid": self.jwk["kid"], "typ": kind}
        return jwt.encode(claims, self.private, tokens.ALGORITHM, headers)

    def announcement(self) -> Claims:
        return {"jwk": self.jwk, "salt": self.salt, "proof": _proof(self.jwk)}


def _proof(jwk: Claims) -> str:
    """Somebody who can write to the ledger's storage still cannot add a key of their own."""
    return keyed_hash("signing-key", jwk["kid"], jwk["x"]).hex()


def is_ours(announcement: Claims) -> bool:
    return hmac.compare_digest(announcement["proof"], _proof(announcement["jwk"]))


def announcements() -> list[Claims]:
    entries = LedgerEntry.objects.filter(kind=KEY_ENTRY).order_by("-sequence")
    return list(filter(is_ours, map(tokens.unverified, entries.values_list("token", flat=True))))


def public_keys() -> list[Claims]:
    """Newest first. None is ever dropped."""
    return [announced["jwk"] for announced in announcements()]


def announced_in(stored: Iterable[str]) -> list[Claims]:
    """Our own keys among ledger entries that the database has not taken in."""
    keys = []
    for token in stored:
        with suppress(jwt.PyJWTError, KeyError, TypeError):
            if is_ours(entry := tokens.unverified(token)):
                keys.append(entry["jwk"])
    return keys


def current() -> SigningKey | None:
    """The newest key that this process's master key gives; a new master key has none yet."""
    for announced in announcements():
        if (key := SigningKey(announced["salt"])).jwk == announced["jwk"]:
            return key
    return None
