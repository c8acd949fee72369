"""Lay the preference graph out as a tree from left to right: subject, fields, values.

A few values get an edge and a row each. Many share a panel for each field, in columns, so that the
drawing grows downwards and its text never shrinks.
Coordinates are whole numbers, which no locale alters.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, groupby
from math import ceil
from typing import Any

from profiles.vocabulary import GUESSES, Polarity, Source

WIDTH, MARGIN = 960, 12
ROOT_X, TRUNK_X, FIELD_X, FIELD_WIDTH = 32, 68, 88, 180
BRANCH_X, VALUE_X = 286, 304
ROW, FIELD_GAP, CORNER, GAP = 32, 14, 8, 6
ROOMY_UP_TO, ROOMY_WIDTH = 24, 400
# What a value's box needs beside its text: padding, and the confidence.
TRIMMINGS = 56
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
    def marked(self) -> str:
        """So that colour is never the only sign."""
        return "✕ " * self.is_negative + "? " * bool(self.edge["possibly_outdated"]) + self.label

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
    # The top and the height of each.
    panels: list[tuple[int, int]] = field(default_factory=list)
    panel_x: int = VALUE_X
    panel_width: int = WIDTH - MARGIN - VALUE_X
    path: str = ""


def draw(values: Sequence[Value]) -> Drawing:
    """`values` come grouped by field. A node's `y` is its middle."""
    drawing = Drawing(is_roomy=len(values) <= ROOMY_UP_TO)
    top = MARGIN
    for _, group in groupby(values, key=lambda value: value.field):
        add = add_branches if drawing.is_roomy else add_panel
        top = add(drawing, list(group), top) + FIELD_GAP
    drawing.height = top - FIELD_GAP + MARGIN
    if not drawing.fields:
        return drawing
    first, last = drawing.fields[0].y, drawing.fields[-1].y
    root_y = (first + last) // 2 if drawing.is_roomy else first
    drawing.root = ROOT_X, root_y
    for node in drawing.fields:
        drawing.path += elbow(ROOT_X, root_y, TRUNK_X, FIELD_X, node.y)
    return drawing


def add_branches(drawing: Drawing, values: list[Value], top: int) -> int:
    """Returns where its rows end, as does `add_panel`."""
    bottom = top + ROW * len(values)
    middle = (top + bottom) // 2
    drawing.fields.append(field_node(values[0], middle))
    for y, value in zip(range(top + ROW // 2, bottom, ROW), values, strict=True):
        drawing.path += elbow(FIELD_X + FIELD_WIDTH, middle, BRANCH_X, VALUE_X, y)
        drawing.values.append(value_node(value, VALUE_X, y, ROOMY_WIDTH))
    return bottom


def add_panel(drawing: Drawing, values: list[Value], top: int) -> int:
    inside, first_y = drawing.panel_width - GAP, top + (ROW + GAP) // 2
    widths = sorted(sum(map(width_of, value.marked)) + TRIMMINGS + GAP for value in values)
    # As many columns as leave nine labels in ten whole.
    columns = max(1, min(4, int(inside / widths[len(widths) * 9 // 10])))
    pitch = inside // columns
    for place, value in enumerate(values):
        row, column = divmod(place, columns)
        x = VALUE_X + GAP + column * pitch
        drawing.values.append(value_node(value, x, first_y + row * ROW, pitch - GAP))
    height = ROW * ceil(len(values) / columns) + GAP
    drawing.panels.append((top, height))
    drawing.fields.append(field_node(values[0], first_y))
    drawing.path += f"M{FIELD_X + FIELD_WIDTH} {first_y}H{VALUE_X}"
    return top + height


def field_node(value: Value, y: int) -> Node:
    return Node(FIELD_X, y, FIELD_WIDTH, fitted(value.field_label, FIELD_WIDTH - 30), value)


def value_node(value: Value, x: int, y: int, width: int) -> Node:
    return Node(x, y, width, fitted(value.marked, width - TRIMMINGS), value)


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
