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
# Some words join clauses only after a comma or with more to come: "I think so", "再好不过".
LAST_CONJUNCTION = re.compile(
    r"(?:[ ,;，；、]+(?:and|or|but|because|although|whereas|unless)"
    r"|[,;，；、] *(?:so|yet|then|since|while|though|if|therefore"
    r"|不过|可是|还有|就是|只是|[和跟与或而])"
    r"|[ ,;，；、]*(?:所以|因此|因为|但是?|而且|并且|然后|然而|或者|以及|虽然|如果|否则))$"
)
SO_AND_MORE = re.compile(r"(?<!\bor)(?<!\bso) so(?= \w)")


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
        span = tidy_span(text, start, rest.end())
    return without_last_conjunction(text, span)


def without_last_conjunction(text: str, span: Span) -> Span:
    """The "so" of "I am a nurse, so" opens the next clause, and is no part of this one."""
    start, end = span
    found = LAST_CONJUNCTION.search(text, start, end)
    if not found and text.endswith(" so", start, end):
        found = SO_AND_MORE.match(text, end - len(" so"))
    if found and found.start() > start:
        return without_last_conjunction(text, tidy_span(text, start, found.start()))
    return span
