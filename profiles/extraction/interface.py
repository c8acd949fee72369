"""The contract between the write path and any extractor."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from profiles.candidates import Candidate
from profiles.policy.schema import Policy


@dataclass(frozen=True, slots=True)
class Utterance:
    """A user's turn with secrets masked, beside the turns that give it meaning."""

    text: str
    assistant_before: str = ""
    user_before: str = ""


class ExtractionError(Exception):
    """`code` is shown on the intake, so it names the cause and never holds content."""

    def __init__(self, code: str, *, retry_after: float | None = None) -> None:
        super().__init__(code)
        self.code = code
        self.retry_after = retry_after


class Extractor(Protocol):
    @property
    def version(self) -> str: ...

    def extract(self, utterances: Sequence[Utterance], policy: Policy) -> list[list[Candidate]]:
        """Return each utterance's candidates, or raise ExtractionError."""
