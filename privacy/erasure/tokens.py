"""Check receipts and ledgers against public keys. Needs no settings, database or network."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import Any

import jwt

ALGORITHM = "EdDSA"
RECEIPT = "erasure-receipt+jwt"
LEDGER_ENTRY = "ledger-entry+jwt"
UNANCHORED = "the ledger lacks the entries that this receipt was issued for"

Claims = dict[str, Any]


class NotGenuine(Exception):
    """The message says what is wrong, and where."""


def digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def entry_name(sequence: int) -> str:
    return f"{sequence:012}.jws"


def unverified(token: str) -> Claims:
    return dict(jwt.decode(token, options={"verify_signature": False}))


def verified(token: str, public_keys: Iterable[Claims], kind: str) -> Claims:
    try:
        header = jwt.get_unverified_header(token)
        key = next((key for key in public_keys if key.get("kid") == header.get("kid")), None)
        if key is None:
            raise NotGenuine("it was signed by none of these keys")
        if header.get("typ") != kind:
            raise NotGenuine("it is another kind of token")
        # A receipt does not lapse, and the checker's clock may be behind.
        return dict(jwt.decode(token, jwt.PyJWK(key), [ALGORITHM], {"verify_iat": False}))
    except jwt.InvalidSignatureError:
        raise NotGenuine("it has been changed since it was signed") from None
    except (jwt.PyJWTError, UnicodeError):
        raise NotGenuine("it is not a signed token") from None


def chained(
    tokens: Iterable[str], public_keys: list[Claims], *, first: int = 1, previous: str = ""
) -> Iterator[tuple[str, Claims]]:
    """Consecutive ledger entries, each checked against its signature and the one before."""
    for sequence, token in enumerate(tokens, first):
        try:
            entry = verified(token, public_keys, LEDGER_ENTRY)
        except NotGenuine as fault:
            raise NotGenuine(f"ledger entry {sequence} is not genuine: {fault}") from None
        if (entry["sequence"], entry["previous"]) != (sequence, previous):
            raise NotGenuine(f"ledger entry {sequence} is missing, or the one before was replaced")
        previous = digest(token)
        yield token, entry


def check_ledger(tokens: Iterable[str], public_keys: list[Claims], receipt: str = "") -> int:
    """Returns the number of entries. A receipt also exposes a ledger cut short or signed anew."""
    anchor = verified(receipt, public_keys, RECEIPT)["ledger"] if receipt else None
    length, anchored, completed = 0, False, False
    for token, entry in chained(tokens, public_keys):
        length = entry["sequence"]
        anchored |= anchor == {"sequence": length, "digest": digest(token)}
        completed |= entry.get("receipt") == receipt
    if receipt and not (anchored and completed):
        raise NotGenuine(UNANCHORED)
    return length
