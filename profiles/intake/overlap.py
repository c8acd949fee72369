"""Recognise a resent window of a conversation by its overlap with what came before."""

from collections.abc import Sequence
from dataclasses import dataclass

# Whether the user spoke, and the turn's fingerprint.
Mark = tuple[bool, bytes]


@dataclass(frozen=True)
class UserTurn:
    """With the assistant's turns around it, which tell one "yes" from another."""

    index: int
    fingerprint: bytes
    before: bytes | None
    after: bytes | None

    def could_be(self, other: "UserTurn") -> bool:
        sides = ((self.before, other.before), (self.after, other.after))
        agree = all(mine == theirs for mine, theirs in sides if mine and theirs)
        return agree and self.fingerprint == other.fingerprint


def user_turns(marks: Sequence[Mark]) -> list[UserTurn]:
    def assistant(index: int) -> bytes | None:
        return marks[index][1] if 0 <= index < len(marks) and not marks[index][0] else None

    return [
        UserTurn(index, fingerprint, assistant(index - 1), assistant(index + 1))
        for index, (by_user, fingerprint) in enumerate(marks)
        if by_user
    ]


def resent_length(received: Sequence[Mark], window: Sequence[Mark]) -> int:
    """How many of the window's first turns have been received already.

    The window either carries on from the end of what was received or, as a late retry of
    several turns, lies wholly inside it.
    """
    old, new = user_turns(received), user_turns(window)
    for start in range(len(old) if new else 0):
        pairs = list(zip(old[start:], new, strict=False))
        reaches_the_end = start + len(pairs) == len(old)
        if (reaches_the_end or len(pairs) > 1) and all(a.could_be(b) for a, b in pairs):
            known, last = pairs[-1]
            return last.index + 1 + bool(known.after and last.after)
    return 0
