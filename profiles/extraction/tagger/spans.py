"""Mend the edges of a span that was marked token by token."""

import re

from profiles.text.folding import Span

EDGE_MARKS = " \t\r\n,.;:!?~，。；：！？、～…"
LATIN = r"[A-Za-z0-9À-ɏ]"
INSIDE_WORD = re.compile(
    rf"(?<={LATIN})(?:{LATIN}|['’-]{LATIN})|(?<={LATIN}['’-]){LATIN}|(?<=\d)[.,:]\d|(?<=\d[.,:])\d"
)
LONGEST_WORD = 24
BRACKETS = {"《": "》", "“": "”", "「": "」", "(": ")", "（": "）"}
DANGLING = re.compile(
    r"(?:\b(?:of|for|with|to|and|or|the|an?|in|at|my|that|about|very|too|than|from)|[和跟与对在把])$"
)
REST_OF_CLAUSE = re.compile(
    r"(?:(?! (?:but|so|because|and i|which)\b)[^\n,.;:!?，。；：！？]){1,40}+"
    r"(?=$|[\n,.;:!?，。；：！？]| (?:but|so|because|and i|which)\b)",
    re.IGNORECASE,
)


def is_inside_word(text: str, position: int) -> bool:
    return INSIDE_WORD.match(text, position) is not None


def tidy_span(text: str, start: int, end: int) -> Span:
    """Drop punctuation at the edges, and finish the words and brackets that were cut."""
    end = min(end, len(text))
    while start < end and text[start] in EDGE_MARKS:
        start += 1
    while start < end and text[end - 1] in EDGE_MARKS:
        end -= 1
    if start >= end:
        return start, start
    for _ in range(LONGEST_WORD):
        start -= is_inside_word(text, start)
        end += is_inside_word(text, end)
    for opener, closer in BRACKETS.items():
        unclosed = text.count(opener, start, end) - text.count(closer, start, end)
        end += unclosed > 0 and text.startswith(closer, end)
        start -= unclosed < 0 and text.endswith(opener, 0, start)
    if text.count('"', start, end) % 2:
        end += text.startswith('"', end)
    return start, end


def finished(text: str, span: Span, limit: int) -> Span:
    """Carry "I start the day with a cup of" on to the end of its clause, but not past `limit`."""
    start, end = span
    if DANGLING.search(text, start, end) and (rest := REST_OF_CLAUSE.match(text, end, limit)):
        return tidy_span(text, start, rest.end())
    return span
