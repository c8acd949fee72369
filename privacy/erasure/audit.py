"""Check this installation's own ledger, whole or around one receipt."""

import logging
from itertools import islice

from django.core.cache import cache

from privacy.erasure import ledger, replay, signing, tokens
from privacy.erasure.tokens import Claims, NotGenuine
from privacy.models import LedgerEntry
from profiles.session_state import surviving_outage

logger = logging.getLogger(__name__)

FAULT = "ledger-fault"
# A page checks this many entries itself, and goes by the hourly audit for the rest.
NEARBY = 100


def audit() -> int:
    """Returns the number of entries. A fault is raised, and shown on pages until it is mended."""
    try:
        with ledger.locked():
            replay.require_ledger(list_files=True)
        length = tokens.check_ledger(ledger.stored(), signing.public_keys())
    except (NotGenuine, replay.LedgerMissing) as fault:
        logger.exception("The erasure ledger has been edited or lost")
        cache.set(FAULT, str(fault), None)
        raise
    cache.delete(FAULT)
    return length


def known_fault() -> str:
    with surviving_outage():
        return str(cache.get(FAULT, ""))
    return ""


def ledger_fault(receipt: str, claims: Claims) -> str:
    """Empty if the ledger holds this receipt's entries as they were written."""
    anchor = claims["ledger"]
    completion = LedgerEntry.objects.filter(erasure_id=claims["jti"], kind=ledger.Kind.COMPLETED)
    last = completion.values_list("sequence", flat=True).first() or anchor["sequence"]
    first = max(last - NEARBY, 0) + 1
    previous = tokens.digest(ledger.read(first - 1) or "") if first > 1 else ""
    nearby = islice(ledger.stored(first), last - first + 1)
    try:
        entries = tokens.chained(nearby, signing.public_keys(), first=first, previous=previous)
        completed = receipt in [entry.get("receipt") for _, entry in entries]
    except NotGenuine as fault:
        return str(fault)
    if not completed or tokens.digest(ledger.read(anchor["sequence"]) or "") != anchor["digest"]:
        return tokens.UNANCHORED
    return known_fault()
