from profiles.models.changes import Change, ChangePayload
from profiles.models.holdouts import Holdout
from profiles.models.intakes import Event, Intake, Reconciliation, Turn
from profiles.models.llm import LlmEndpoint
from profiles.models.matters import Conflict, Proposal, Question
from profiles.models.memories import Evidence, Memory, SealedVector
from profiles.models.messaging import OutboxMessage, StoredAnswer
from profiles.models.projects import ApiKey, PolicyVersion, Project
from profiles.models.recalls import Feedback, Recall
from profiles.models.subjects import Session, Subject, Tombstone

__all__ = [
    "ApiKey",
    "Change",
    "ChangePayload",
    "Conflict",
    "Event",
    "Evidence",
    "Feedback",
    "Holdout",
    "Intake",
    "LlmEndpoint",
    "Memory",
    "OutboxMessage",
    "PolicyVersion",
    "Project",
    "Proposal",
    "Question",
    "Recall",
    "Reconciliation",
    "SealedVector",
    "Session",
    "StoredAnswer",
    "Subject",
    "Tombstone",
    "Turn",
]
