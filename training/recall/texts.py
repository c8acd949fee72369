"""Read the model-written text beside this file, and gather all the text there is to learn from."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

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


def blocks(path: Path) -> list[Block]:
    return [
        Block(name, heading, [line.split(" | ") for line in body.splitlines()])
        for name, heading, body in BLOCK.findall(path.read_text(encoding="utf-8"))
    ]


def conversations(*, held_out: bool) -> Iterator[Conversation]:
    """A tenth of the profiles are held out, each with all its conversations."""
    for path in sorted((HERE / "conversations").glob("*.txt")):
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


def every_text(corpus: Path) -> list[str]:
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
    for conversation in conversations(held_out=False):
        texts += [*conversation.memories, *conversation.turns]
    return list(dict.fromkeys(filter(None, texts)))
