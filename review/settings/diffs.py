from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal


@dataclass(frozen=True)
class Line:
    kind: Literal["same", "removed", "added", "gap"]
    text: str = ""
    # In the old text for a removed line, and otherwise in the new.
    number: int | None = None


def diff(old: str, new: str) -> Iterator[Line]:
    """The changed lines, each run with a few unchanged ones around it."""
    before, after = old.splitlines(), new.splitlines()
    for index, hunk in enumerate(SequenceMatcher(None, before, after).get_grouped_opcodes(3)):
        if index:
            yield Line("gap")
        for change, old_start, old_end, new_start, new_end in hunk:
            if change != "equal":
                yield from (Line("removed", before[at], at + 1) for at in range(old_start, old_end))
            for at in range(new_start, new_end):
                yield Line("same" if change == "equal" else "added", after[at], at + 1)
