"""Change one setting in a policy's source, and leave its comments and layout as they are."""

from collections.abc import Sequence
from typing import Any

import yaml


def with_number(source: str, path: Sequence[str], value: float) -> str:
    """`source` must be a valid policy. Sections that the path lacks are added."""
    node: Any = yaml.compose(source, yaml.SafeLoader)
    for depth, step in enumerate(path):
        child = next((each for key, each in node.value if key.value == step), None)
        if child is None:
            return with_entry(source, node, path[depth:], value)
        node = child
    # A null can be written as nothing at all, straight after its colon.
    gap = "" if node.value else " "
    return f"{source[: node.start_mark.index]}{gap}{value}{source[node.end_mark.index :]}"


def with_entry(source: str, mapping: yaml.MappingNode, path: Sequence[str], value: float) -> str:
    entry = ": {".join(path) + f": {value}" + "}" * (len(path) - 1)
    if mapping.flow_style:
        at = source.index("{", mapping.start_mark.index) + 1
        return f"{source[:at]}{entry}{', ' if mapping.value else ''}{source[at:]}"
    first = mapping.value[0][0].start_mark
    return f"{source[: first.index]}{entry}\n{' ' * first.column}{source[first.index :]}"
