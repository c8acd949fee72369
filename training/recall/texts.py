"""Read the three text files beside this one."""

import re
from dataclasses import dataclass
from pathlib import Path

BLOCK = re.compile(r"^\[(\w+)\] ?(.*)\n((?:[^\[\n].*\n)+)", re.MULTILINE)
LABELLED = re.compile(r"(.*?)((?: \d+)*)")


@dataclass(frozen=True)
class Block:
    name: str
    heading: str
    lines: list[list[str]]

    @property
    def texts(self) -> list[str]:
        return [text for line in self.lines for text in line]


@dataclass(frozen=True)
class Question:
    query: str
    history: list[str]
    relevant: set[int]


def blocks(name: str) -> list[Block]:
    source = Path(__file__).with_name(f"{name}.txt").read_text(encoding="utf-8")
    return [
        Block(name, heading, [line.split(" | ") for line in body.splitlines()])
        for name, heading, body in BLOCK.findall(source)
    ]


def profiles() -> list[tuple[list[str], list[Question]]]:
    """Each profile's memories, and every labelled turn of its conversations."""
    return [
        (block.lines[0], [question for turns in block.lines[1:] for question in questions(turns)])
        for block in blocks("conversations")
    ]


def questions(turns: list[str]) -> list[Question]:
    parsed = [hit.groups() for turn in turns if (hit := LABELLED.fullmatch(turn))]
    return [
        Question(text, [earlier for earlier, _ in parsed[:index]], {int(n) - 1 for n in found})
        for index, (text, numbers) in enumerate(parsed)
        if (found := numbers.split())
    ]
