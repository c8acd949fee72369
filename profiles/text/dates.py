"""The day that a claim names, counted from when and where it was said."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta

from profiles.text.date_phrases import PHRASES, Moment, Period, Tense, Unit
from profiles.text.folding import Span, fold, replace_spans
from profiles.vocabulary import HAN

CLAUSE_END = re.compile(r"[;!?。\n]|[.,](?! ?\d)|\bbut\b|\band (?=i\b|we\b)")
CLAUSE_REACH = 120
FUTURE = re.compile(
    r"\b(?:will|shall|going to|gonna|plan(?:s|ning)?|due|upcoming|until|till|booked|scheduled"
    r"|postponed|(?:moved|pushed) to(?= ?$)|am|is|are|[a-z]{1,4}'(?:ll|m|re))\b"
    r"|要|将|打算|计划|准备|会去|即将|截止|预约|约了|[订定]了",
    re.ASCII,
)
PAST = re.compile(
    r"\b(?:was|were|had|did|went|got|left|began|came|took|bought|met|quit|lost|sold|ran|saw|flew"
    r"|won|broke|became|made|gave|found|wrote|built|ate|spent|paid|fell|drove|since|born"
    r"|(?!hundred|united)[a-z]{2,}[a-df-z]ed)\b|了|过[^生年节来去]|刚|已经|自从|[搬来买到生职业婚]的",
    re.ASCII,
)
SINCE = re.compile(r"(?:\bsince |自从)$")
HABITUAL = re.compile(
    r"\b(?:every|each|usually|always|often|normally|typically|never|weekly|monthly|yearly|annual"
    r"|birthday|anniversary|born|favou?rite)\b|每|通常|一般|经常|总是|平时|都|生日|纪念日|出生|逢",
    re.ASCII,
)
RANGE_LINK = re.compile(r" ?(?:-|~|—|to|until|till|through|thru|and|到|至) ?")
PREPOSITION = re.compile(
    r"\b(?:on|in|since|until|till|by|from|to|before|after|for|of|through|than|between|during"
    r"|over|early|late|is|was) $"
)


@dataclass(frozen=True, slots=True)
class Mention:
    span: Span
    period: Period


def resolve_date(text: str, said_at: datetime) -> date | None:
    """The last day of what the text names; of several, the latest."""
    return max((mention.period.end for mention in mentions(fold(text), said_at)), default=None)


def pin_dates(text: str, said_at: datetime) -> str:
    """Write relative dates out, so that the sentence stays true on a later day."""
    folded = fold(text)
    pins = [
        (mention.span, wording(mention, folded))
        for mention in mentions(folded, said_at)
        if not mention.period.absolute
    ]
    return replace_spans(text, pins)


def mentions(folded: str, said_at: datetime) -> Iterator[Mention]:
    today = said_at.date()
    found = [(match, phrase) for phrase in PHRASES for match in phrase.pattern.finditer(folded)]
    found.sort(key=lambda pair: (pair[0].start(), -pair[0].end()))
    position = 0
    previous: Mention | None = None
    for match, phrase in found:
        if match.start() < position:
            continue
        position = match.end()
        before, after = clause_around(folded, match.span())
        if phrase.recurs and HABITUAL.search(f"{before} {after}"):
            continue
        moment = Moment(today, tense_of(before, after))
        if previous and RANGE_LINK.fullmatch(folded, previous.span[1], match.start()):
            moment = replace(moment, range_start=previous.period.start)
        try:
            period = phrase.read(match, moment)
        except (ValueError, OverflowError):  # 30 February, or beyond the calendar
            continue
        if period:
            if moment.tense is Tense.PAST and period.start <= today < period.end:
                period = replace(period, end=today)
            previous = Mention(match.span(), period)
            yield previous


def clause_around(folded: str, span: Span) -> tuple[str, str]:
    before = folded[max(0, span[0] - CLAUSE_REACH) : span[0]]
    after = folded[span[1] : span[1] + CLAUSE_REACH]
    before = CLAUSE_END.split(before)[-1]
    # "On Friday, I moved": a date that opens its clause belongs to the next.
    opens = len(before.strip()) <= 3
    return before, CLAUSE_END.split(after.lstrip(",") if opens else after)[0]


def tense_of(before: str, after: str) -> Tense:
    if SINCE.search(before):
        return Tense.PAST
    if FUTURE.search(before) or FUTURE.search(after):
        return Tense.FUTURE
    return Tense.PAST if PAST.search(f"{before} {after}") else Tense.UNKNOWN


def wording(mention: Mention, folded: str) -> str:
    start, end = mention.span
    period = mention.period
    if HAN.search(folded, start, end):
        return chinese_wording(period)
    preposition, words = english_wording(period)
    lead = folded[max(0, start - 12) : start]
    if PREPOSITION.search(lead) or folded.startswith("'s", end) or lead.endswith(("-", "- ")):
        return words
    opens_sentence = not lead.strip() or lead.rstrip().endswith((".", "!", "?"))
    return f"{preposition.title() if opens_sentence else preposition} {words}"


def english_wording(period: Period) -> tuple[str, str]:
    start = period.start
    match period.unit:
        case Unit.YEAR:
            return "in", str(start.year)
        case Unit.MONTH:
            return "in", start.isoformat()[:7]
        case Unit.WEEK:
            return "in", f"the week of {start}"
        case Unit.WEEKEND:
            return "on", f"the weekend of {start}"
    if period.end - start >= timedelta(days=1):
        return "from", f"{start} to {period.end}"
    return "on", f"{start}{period.time_of_day}"


def chinese_wording(period: Period) -> str:
    start = period.start
    match period.unit:
        case Unit.YEAR:
            return f"{start.year}年"
        case Unit.MONTH:
            return f"{start.year}年{start.month}月"
        case Unit.WEEK:
            return f"{start}那周"
        case Unit.WEEKEND:
            return f"{start}那个周末"
    return f"{start}至{period.end}" if period.end > start else f"{start}{period.time_of_day}"
