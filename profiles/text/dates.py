"""The day that a claim names, counted from when and where it was said."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta

from profiles.text.date_phrases import MONTHS, PHRASES, Moment, Period, Tense, Unit
from profiles.text.folding import Span, fold, replace_spans
from profiles.vocabulary import HAN

DATE_WORDS = re.compile(
    rf"\d|day|week|month|year|night|morrow|this |{'|'.join(MONTHS)}|[天日周期拜月年晚早]"
)
CLAUSE_END = re.compile(r"[;!?。\n]|[.,](?! ?\d)|\bbut\b|\band (?=i\b|we\b)")
CLAUSE_REACH = 120
# A participle belongs to its auxiliary: "am getting married" and "will be finished" lie ahead.
ENGLISH_TENSE = re.compile(
    r"\b(?:(?P<future>(?:will|shall|am|is|are|[a-z]{1,4}'(?:ll|m|re))"
    r"(?: (?:(?:be|being|get|getting|have) )?[a-z]{2,20}ed)?|going to|gonna|plan(?:s|ning|ned)?|due"
    r"|upcoming|decided to|(?:for|until|till|(?:moved|pushed|postponed|changed) to)(?= $))"
    r"|was|were|had|did|went|got|left|began|came|took|bought|met|quit|lost|sold|ran|saw|flew"
    r"|won|broke|became|made|gave|found|wrote|built|ate|spent|paid|fell|drove|since(?= $)"
    r"|(?!hundred|united)[a-z]{2,20}[a-df-z]ed)\b",
    re.ASCII,
)
CHINESE_FUTURE = re.compile(
    r"(?<![主重只需])要|将|打算|计划|准备|会去|截止|预约|约了|[订定]了|就[^了]*了"
)
CHINESE_PAST = re.compile(r"了|过(?![生年节来去])|刚|已经|才|的$")
HABITUAL = re.compile(
    r"\b(?:every|each|usually|always|often|normally|typically|never|weekly|monthly|yearly|annual"
    r"|birthday|anniversary|born|favou?rite)\b|每|通常|一般|经常|总是|平时|都|生日|纪念日|出生|逢",
    re.ASCII,
)
RANGE_LINK = re.compile(r" ?(?:-|~|—|to|until|till|through|thru|and|到|至) ?")
PREPOSITION = re.compile(
    r"\b(?:on|in|since|until|till|by|from|to|before|after|for|of|through|than|between|during"
    r"|over|early|late|is|was|the|a|my|our) $"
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
    if not DATE_WORDS.search(folded):
        return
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
    if CHINESE_FUTURE.search(before) or CHINESE_FUTURE.search(after):
        return Tense.FUTURE
    if CHINESE_PAST.search(after) or before.endswith("自从"):
        return Tense.PAST
    verbs = list(ENGLISH_TENSE.finditer(before))
    nearest = verbs[-1] if verbs else ENGLISH_TENSE.search(after)
    if not nearest:
        return Tense.UNKNOWN
    return Tense.FUTURE if nearest["future"] else Tense.PAST


def wording(mention: Mention, folded: str) -> str:
    start, end = mention.span
    period = mention.period
    if HAN.search(folded, start, end):
        # Keep "明天3点" from running two numbers together.
        return chinese_wording(period) + " " * folded[end : end + 1].isdigit()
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
