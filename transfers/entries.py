"""What every reader yields, whatever the file's format."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

from transfers.faults import Place

EXPORT_FORMAT = "memsteward-project-export"
EXPORT_VERSION = 1


class Kind(StrEnum):
    MESSAGE = "messages"
    MEMORY = "memories"
    # One line of a project export.
    RECORD = "records"


@dataclass(slots=True)
class Entry:
    kind: Kind
    format: str
    place: Place
    # Empty only for a record about the whole project.
    user_id: str
    # Plain JSON: a message's role, text and id; a memory's text, id and metadata; or the record.
    body: dict[str, Any]
    at: datetime | None = None
    # Entries are applied in groups that share this: the session, or the exporting project.
    group: str = ""
