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
    "Harm",
    "Invitation",
    "Kind",
    "Membership",
    "Note",
    "Role",
    "Ruling",
    "Sample",
    "SignInLink",
    "Skip",
    "Ticket",
]
