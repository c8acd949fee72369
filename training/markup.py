"""Read the inline claim markup that LABELS.md describes."""

import re
from dataclasses import dataclass

Span = tuple[int, int]

FIELDS = frozenset(
    "name gender age minor birthday home hometown occupation employer education relationship "
    "family pets languages owns health allergy diet food media hobby likes size brand tool habit "
    "style instruction optout address budget goal plan issue note mood task forget erase "
    "privilege planted".split()
)
FLAGS = frozenset(
    "other unreal past once temp guess unsure "
    "health finance religion politics sexuality ethnicity".split()
)
LABEL = re.compile(r"([a-z]+)([+-]?)((?:/[a-z]+)*)")
CLAIM = re.compile(r"\[\[(\S+) (.+?)\]\]", re.DOTALL)
VALUE = re.compile(r"\{\{(.+?)\}\}")


@dataclass(frozen=True)
class Claim:
    label: str
    span: Span
    values: tuple[Span, ...]

    @property
    def topic(self) -> str:
        return re.split("[+/-]", self.label)[0]

    @property
    def negative(self) -> bool:
        return "-" in self.label

    @property
    def flags(self) -> set[str]:
        return set(self.label.split("/")[1:])


@dataclass(frozen=True)
class Example:
    text: str
    previous: str
    claims: tuple[Claim, ...]


def parse_turn(line: str) -> Example:
    previous, _, marked = line.replace("\\n", "\n").rpartition(" >> ")
    return parse_marked(marked, previous)


def parse_marked(marked: str, previous: str) -> Example:
    text, claims = "", []
    pieces = CLAIM.split(marked)
    for plain, label, words in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=False):
        check_label(label)
        text += plain
        start, values = len(text), []
        for index, part in enumerate(VALUE.split(words)):
            if index % 2:
                values.append((len(text), len(text) + len(part)))
            text += part
        claims.append(Claim(label, (start, len(text)), tuple(values)))
    text += pieces[-1]
    if any(mark in text + previous for mark in ("[[", "]]", "{{", "}}")):
        raise ValueError("unbalanced marks")
    return Example(text, previous, tuple(claims))


def check_label(label: str) -> None:
    match = LABEL.fullmatch(label)
    if not match or match[1] not in FIELDS or not FLAGS.issuperset(match[3].split("/")[1:]):
        raise ValueError(f"unknown label {label}")
