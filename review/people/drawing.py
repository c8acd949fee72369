"""Lay the preference graph out as a tree from left to right: subject, fields, values.

A few values get a row each. Many are set in columns, hanging from a rail, so that the drawing
grows downwards and its text never shrinks. Coordinates are whole numbers, which no locale alters.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, groupby
from typing import Any

from profiles.vocabulary import GUESSES, Polarity, Source

WIDTH, MARGIN = 960, 8
ROOT_X, TRUNK_X, FIELD_X, FIELD_WIDTH = 28, 72, 96, 150
BRANCH_X, VALUE_X = 268, 290
ROW, COMB_ROW, FIELD_GAP, CORNER, COLUMN_GAP = 34, 40, 12, 8, 8
ROOMY_UP_TO, COLUMNS, ROOMY_WIDTH = 24, 4, 380
# Of a Latin letter at the drawing's font size; a Chinese character takes two.
LETTER_WIDTH = 6.5


@dataclass(frozen=True)
class Value:
    """One edge from a field to a value, as `profiles.recall.graph` gives it."""

    memory_id: str
    field: str
    field_label: str
    label: str
    edge: dict[str, Any]
    is_masked: bool

    @property
    def is_negative(self) -> bool:
        return bool(self.edge["polarity"] == Polarity.NEGATIVE)

    @property
    def source_label(self) -> str:
        return str(Source(self.edge["source"]).label)

    @property
    def is_guess(self) -> bool:
        return self.edge["source"] in GUESSES


@dataclass(frozen=True)
class Node:
    x: int
    y: int
    width: int
    text: str
    value: Value


@dataclass
class Drawing:
    is_roomy: bool
    width: int = WIDTH
    height: int = 0
    root: tuple[int, int] = (ROOT_X, 0)
    fields: list[Node] = field(default_factory=list)
    values: list[Node] = field(default_factory=list)
    path: str = ""


def draw(values: Sequence[Value]) -> Drawing:
    """`values` come grouped by field. A node's `y` is its middle."""
    drawing = Drawing(is_roomy=len(values) <= ROOMY_UP_TO)
    top = MARGIN
    for _, group in groupby(values, key=lambda value: value.field):
        top = add_field(drawing, list(group), top) + FIELD_GAP
    drawing.height = top - FIELD_GAP + MARGIN
    if not drawing.fields:
        return drawing
    first, last = drawing.fields[0].y, drawing.fields[-1].y
    root_y = (first + last) // 2 if drawing.is_roomy else first
    drawing.root = ROOT_X, root_y
    for node in drawing.fields:
        drawing.path += elbow(ROOT_X, root_y, TRUNK_X, FIELD_X, node.y)
    return drawing


def add_field(drawing: Drawing, values: list[Value], top: int) -> int:
    """Returns where its rows end."""
    columns, step = (1, ROW) if drawing.is_roomy else (COLUMNS, COMB_ROW)
    pitch = (WIDTH - MARGIN - VALUE_X + COLUMN_GAP) // columns
    width = ROOMY_WIDTH if drawing.is_roomy else pitch - COLUMN_GAP
    rows = [values[start : start + columns] for start in range(0, len(values), columns)]
    first_y = top + step // 2
    field_y = first_y + (step * (len(rows) - 1) // 2 if drawing.is_roomy else 0)
    label = fitted(values[0].field_label, FIELD_WIDTH - 20)
    drawing.fields.append(Node(FIELD_X, field_y, FIELD_WIDTH, label, values[0]))
    for number, row in enumerate(rows):
        y = first_y + number * step
        drawing.path += elbow(FIELD_X + FIELD_WIDTH, field_y, BRANCH_X, VALUE_X, y)
        for column, value in enumerate(row):
            x = VALUE_X + column * pitch
            marks = "✕ " * value.is_negative + "? " * value.edge["possibly_outdated"]
            drawing.values.append(Node(x, y, width, fitted(marks + value.label, width - 50), value))
            if column:
                rail = y - step // 2
                drawing.path += f"M{VALUE_X - 10} {y}V{rail}H{x + 14}V{y}"
    return top + step * len(rows)


def elbow(x: int, y: int, turn_x: int, to_x: int, to_y: int) -> str:
    bend = max(-CORNER, min(CORNER, to_y - y))
    return f"M{x} {y}H{turn_x}V{to_y - bend}Q{turn_x} {to_y} {turn_x + abs(bend)} {to_y}H{to_x}"


def fitted(text: str, width: int) -> str:
    """SVG text neither wraps nor clips."""
    ends = accumulate(map(width_of, text))
    fitting = sum(end <= width for end in ends)
    return text if fitting == len(text) else text[: fitting - 1].rstrip() + "…"


def width_of(character: str) -> float:
    if unicodedata.east_asian_width(character) in ("W", "F") or character in "MWmw@":
        return LETTER_WIDTH * 1.9
    return LETTER_WIDTH * (1.3 if character.isupper() else 0.6 if character in "iljtf .,'" else 1)
