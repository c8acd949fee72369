"""Read the model-written text beside this file, and gather all the text there is to learn from."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from profiles.vocabulary import HAN
from training.dataset import is_held_out, lines, written_turns

HERE = Path(__file__).parent
BLOCK = re.compile(r"^\[(\w+)\] ?(.*)\n((?:[^\[\n].*\n?)+)", re.MULTILINE)


@dataclass(frozen=True)
class Block:
    name: str
    heading: str
    lines: list[list[str]]

    @property
    def texts(self) -> list[str]:
        return [text for line in self.lines for text in line]


@dataclass(frozen=True)
class Conversation:
    memories: list[str]
    turns: list[str]
    # For each turn, the places in `memories` of those that a good reply would use.
    relevant: list[list[int]]


class Both(NamedTuple):
    """One text in the languages that it was written in. The other is empty."""

    english: str
    chinese: str


def blocks(path: Path) -> list[Block]:
    return [
        Block(name, heading, [line.split(" | ") for line in body.splitlines()])
        for name, heading, body in BLOCK.findall(path.read_text(encoding="utf-8"))
    ]


def conversations(folder: str, *, held_out: bool) -> Iterator[Conversation]:
    """A tenth of the profiles are held out, each with all its conversations."""
    for path in sorted((HERE / folder).glob("*.txt")):
        for profile in blocks(path):
            numbered, *talks = profile.lines
            memories = [each.partition(" ")[2] for each in numbered]
            if is_held_out(" ".join(memories)) != held_out:
                continue
            for talk in talks:
                turns = [each.rpartition("=>") for each in talk]
                relevant = [[int(number) - 1 for number in turn[2].split()] for turn in turns]
                texts = [turn[0].strip() for turn in turns]
                yield Conversation(memories, texts, relevant)


def every_conversation(*, held_out: bool) -> list[Conversation]:
    folders = ("conversations", "crowded")
    return [each for folder in folders for each in conversations(folder, held_out=held_out)]


def translated(folder: str) -> list[list[Both]]:
    """The lines of terms/, a category and its members, or of requests/, a turn and its memories."""
    return [
        [Both(*map(str.strip, item.split("="))) for item in line.split(" | ")]
        for path in sorted((HERE / folder).glob("*.txt"))
        for line in lines(path)
    ]


def sentences(corpus: Path) -> list[Both]:
    """Labelled or not, but none of the held-out profiles."""
    public = [json.loads(line) for path in sorted(corpus.glob("*.jsonl")) for line in lines(path)]
    if not public:
        raise SystemExit(f"{corpus} holds no .jsonl files; docs/extraction.md describes them.")
    texts = [row.get(key) for row in public for key in ("text", "previous")]
    for turn in written_turns():
        example = turn.example
        texts += [example.text, example.previous]
        for claim in example.claims:
            texts += [example.text[start:end] for start, end in (claim.span, *claim.values)]
    for name in ("facets.txt", "needs.txt"):
        texts += [text for block in blocks(HERE / name) for text in block.texts]
    for conversation in conversations("conversations", held_out=False):
        texts += [*conversation.memories, *conversation.turns]
    found = [Both("", t) if HAN.search(t) else Both(t, "") for t in texts if t and t.strip()]
    found += [both for line in translated("requests") for both in line]
    return list(dict.fromkeys(found))
