"""Mask passwords, card and ID numbers and keys before a text is saved or sent anywhere."""

import re
from dataclasses import dataclass

from profiles.text.folding import fold, merge_spans, replace_spans
from profiles.text.secret_labels import answered_secrets, labelled_secrets, requested_labels
from profiles.text.secret_shapes import MASK, shaped_secrets

__all__ = ["MASK", "Masked", "mask_secrets", "request_for_secrets"]

HAN_DIGITS = str.maketrans("零〇幺一二三四五六七八九", "001123456789")
HAN_NUMBER = re.compile(r"[零〇幺一二三四五六七八九]{3,}")
# Masking shortens a text, which can bring another value within reach of a label.
MAX_PASSES = 4


@dataclass(frozen=True, slots=True)
class Masked:
    text: str
    # What this call masked, out of password, card_number, id_number and api_key.
    kinds: frozenset[str]


def mask_secrets(text: str, asked: str = "") -> Masked:
    """`asked` is the assistant's previous turn, which can make a bare answer a secret."""
    kinds: set[str] = set()
    for _ in range(MAX_PASSES):
        folded = HAN_NUMBER.sub(lambda number: number[0].translate(HAN_DIGITS), fold(text))
        found = [
            *shaped_secrets(folded, text),
            *labelled_secrets(folded),
            *answered_secrets(folded, fold(asked)),
        ]
        if not found:
            break
        kinds.update(kind for kind, _span in found)
        spans = merge_spans([span for _kind, span in found])
        text = replace_spans(text, [(span, MASK) for span in spans])
    return Masked(text, frozenset(kinds))


def request_for_secrets(asked: str) -> str:
    """A question for the same secrets that says nothing else; empty if it asks for none."""
    return " ".join(f"What is your {name}?" for _, name in requested_labels(fold(asked)))
