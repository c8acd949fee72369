"""Read a typed conversation."""

import re

from profiles.intake.messages import Message
from profiles.models import Turn

SPEAKER = re.compile(
    r"^[ \t]*(?:(user|u|human|用户|我)|assistant|a|ai|bot|助手|机器人|客服)[ \t]*[:：]",
    re.IGNORECASE | re.MULTILINE,
)


def read_transcript(typed: str) -> list[Message]:
    """A turn runs from one label to the next. Before any label, each line is a user turn."""
    unlabelled, *labelled = SPEAKER.split(typed.replace("\r\n", "\n"))
    turns = [(Turn.Role.USER, line) for line in unlabelled.split("\n")]
    for user, text in zip(labelled[::2], labelled[1::2], strict=True):
        turns.append((Turn.Role.USER if user else Turn.Role.ASSISTANT, text))
    return [Message(role, text.strip()) for role, text in turns if text.strip()]
