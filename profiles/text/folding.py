"""One spelling for patterns to match. Length is kept, so offsets hold in the original."""

import string

Span = tuple[int, int]

FOLDS: dict[int, str | int] = {
    **{code: chr(code - 0xFEE0).lower() for code in range(0xFF01, 0xFF5F)},
    **str.maketrans(string.ascii_uppercase, string.ascii_lowercase),
    **dict.fromkeys(map(ord, "\t\u00a0\u2007\u2009\u202f\u3000\u200b\u200c\u200d\u2060"), " "),
    **dict.fromkeys(map(ord, "\u2010\u2011\u2012\u2013\u2212"), "-"),
    **dict.fromkeys(map(ord, "‘’"), "'"),
}


def fold(text: str) -> str:
    """Lower case, with ASCII for full-width forms and for look-alike spaces and dashes."""
    return text.translate(FOLDS)


def merge_spans(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def replace_spans(text: str, replacements: list[tuple[Span, str]]) -> str:
    """The spans are in order and do not overlap."""
    parts, position = [], 0
    for (start, end), replacement in replacements:
        parts += [text[position:start], replacement]
        position = end
    return "".join(parts) + text[position:]
