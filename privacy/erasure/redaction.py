"""Find the words of erased memories in other text, and take them out."""

import re
from collections.abc import Collection, Iterable
from typing import Any

from profiles.text.folding import Span, fold, merge_spans, replace_spans
from profiles.vocabulary import HAN

MASK = "[erased]"
# On their own these give nothing away, and they turn up everywhere.
COMMONPLACE = {"yes", "true", "false", "none", "是", "否", "对", "有", "是的", "好的", MASK}
CLAUSE_BREAK = re.compile(r"[,;!?\n。、]\s*|\.(?:\s+|$)|\s+(?:and|but)\s+")


def is_telling(phrase: str) -> bool:
    return phrase not in COMMONPLACE and (len(phrase) > 2 or bool(HAN.search(phrase)))


def pattern_of(phrases: Iterable[str]) -> re.Pattern[str]:
    """Latin words match whole, in either number; Chinese ones match anywhere."""
    options = []
    for phrase in sorted(phrases, key=len, reverse=True):
        stem = re.sub(r"(?<=[a-z]{2}[a-rt-z])s$", "", phrase)
        body = r"\s*".join(map(re.escape, stem.split()))
        before = r"(?<![a-z0-9])" if re.match(r"[a-z0-9]", stem) else ""
        after = r"(?:e?s)?(?![a-z0-9])" if re.search(r"[a-z0-9]$", stem) else ""
        options.append(before + body + after)
    return re.compile("|".join(options) or "(?!)", re.IGNORECASE)


def tidied(phrases: Iterable[str]) -> set[str]:
    return {tidy for phrase in phrases if (tidy := fold(phrase).strip(" \n.!。"))}


class Redactor:
    def __init__(self, facts: Collection[str], quotes: Collection[str] = ()) -> None:
        """A quote counts as a whole only where the fact's own words cannot be found in it."""
        telling = set(filter(is_telling, tidied(facts)))
        by_fact = pattern_of(telling)
        unplaced = {q for q in tidied(quotes) if is_telling(q) and not by_fact.search(q)}
        self.pattern = pattern_of(telling | unplaced)

    def text(self, text: str, keep: str = "") -> str:
        """Masks the clause around each match, but never `keep`, a surviving memory's own value."""
        folded = fold(text)
        found = [match.span() for match in self.pattern.finditer(folded)]
        if not found:
            return text
        kept = [match.span() for match in pattern_of(tidied([keep])).finditer(folded)]
        spans: list[Span] = []
        for span in found:
            clause = clause_around(folded, span)
            shared = any(start < clause[1] and clause[0] < end for start, end in kept)
            spans += without(span, kept) if shared else [clause]
        masked = [span for span in merge_spans(spans) if text[slice(*span)].strip()]
        return replace_spans(text, [(span, MASK) for span in masked])

    def content(self, content: Any, words: Collection[str] = (), keep: str = "") -> Any:
        """A copy of JSON data with every string under the keys `words`, or all, redacted."""
        if isinstance(content, dict):
            return {
                key: self.content(value, () if key in words else words, keep)
                for key, value in content.items()
            }
        if isinstance(content, list):
            return [self.content(item, words, keep) for item in content]
        return self.text(content, keep) if isinstance(content, str) and not words else content


def clause_around(folded: str, span: Span) -> Span:
    start = max((m.end() for m in CLAUSE_BREAK.finditer(folded, 0, span[0])), default=0)
    following = CLAUSE_BREAK.search(folded, span[1])
    return start, following.start() if following else len(folded)


def without(span: Span, holes: Iterable[Span]) -> list[Span]:
    (start, end), parts = span, []
    for hole_start, hole_end in holes:
        if hole_start < end and start < hole_end:
            parts.append((start, hole_start))
            start = hole_end
    return [part for part in (*parts, (start, end)) if part[0] < part[1]]
