from review.models.changes import Link
from review.models.insights import Finding, Freshness, Suggestion, Tally
from review.models.queue import (
    Action,
    Audited,
    Batch,
    BatchEntry,
    Fault,
    Harm,
    Kind,
    Note,
    Ruling,
    Sample,
    Skip,
    Ticket,
)
from review.models.staff import Invitation, Membership, Role, SignInLink

__all__ = [
    "Action",
    "Audited",
    "Batch",
    "BatchEntry",
    "Fault",
    "Finding",
    "Freshness",
    "Harm",
    "Invitation",
    "Kind",
    "Link",
    "Membership",
    "Note",
    "Role",
    "Ruling",
    "Sample",
    "SignInLink",
    "Skip",
    "Suggestion",
    "Tally",
    "Ticket",
]
