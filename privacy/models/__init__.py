from privacy.models.access import AccessLog
from privacy.models.erasures import (
    Control,
    Erasure,
    ErasureRules,
    LedgerEntry,
    LegalHold,
    Recipient,
)
from privacy.models.logos import Logo
from privacy.models.visits import Visit

__all__ = [
    "AccessLog",
    "Control",
    "Erasure",
    "ErasureRules",
    "LedgerEntry",
    "LegalHold",
    "Logo",
    "Recipient",
    "Visit",
]
