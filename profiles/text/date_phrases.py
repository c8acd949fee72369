"""The ways English and Chinese name a day. Patterns read folded text."""

import calendar
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date, timedelta
from enum import Enum, StrEnum, auto

from dateutil.relativedelta import relativedelta


class Tense(Enum):
    PAST = auto()
    FUTURE = auto()
    UNKNOWN = auto()


class Unit(StrEnum):
    DAY = "day"
    WEEKEND = "weekend"
    WEEK = "week"
    MONTH = "month"
    YEAR = "year"


@dataclass(frozen=True, slots=True)
class Moment:
    today: date
    tense: Tense
    # Set while reading the second half of "Monday to Wednesday".
    range_start: date | None = None


@dataclass(frozen=True, slots=True)
class Period:
    start: date
    end: date
    unit: Unit = Unit.DAY
    absolute: bool = False
    time_of_day: str = ""


Match = re.Match[str]
Reader = Callable[[Match, Moment], Period | None]


@dataclass(frozen=True, slots=True)
class Phrase:
    pattern: re.Pattern[str]
    read: Reader
    # Names a routine when its clause says "every", "usually" or "birthday".
    recurs: bool


PHRASES: list[Phrase] = []
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
COUNTS = "zero one two three four five six seven eight nine ten eleven twelve".split()
HAN_DIGITS = str.maketrans("〇零一二两三四五六七八九日天", "00122345678977")
UNITS = {"天": "day", "周": "week", "星期": "week", "礼拜": "week", "月": "month", "年": "year"}
SHIFTS = {
    **{"last": -1, "this past": -1, "this": 0, "this coming": 0, "coming": 0, "next": 1},
    **{"上上": -2, "上": -1, "这": 0, "本": 0, "下": 1, "下下": 2},
    **{"大前": -3, "前": -2, "去": -1, "昨": -1, "今": 0, "明": 1, "后": 2, "大后": 3},
}
MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
WEEKDAY = r"(?P<weekday>(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b"
SHIFT = r"(?<!the )(?<!my )(?<!our )\b(?P<shift>last|this past|this coming|this|next)"
ORDINAL = r"(?:st|nd|rd|th)"
YEAR = r"(?:,? (?P<year>(?:19|20)\d\d)\b|,? (?P<shift>last|this|next) year\b)?"
COUNT = rf"(?P<count>\d{{1,3}}|an?|a couple(?: of)?|{'|'.join(COUNTS)})"
HAN_NUMBER = r"(?:\d{1,3}|[一二两三四五六七八九十]{1,3})"
HAN_WEEK = r"(?:周|星期|礼拜)"
HAN_SHIFT = r"(?<![早晚马线以一楼加手网班日])(?P<shift>上上|下下|[上下这本])个?"
HAN_DAYS = (
    rf"(?P<day>{HAN_NUMBER})(?:[日号]?[到至~-](?P<last>{HAN_NUMBER}))?[日号](?![线楼院门房床])"
)


def phrase(*sources: str, recurs: bool = False) -> Callable[[Reader], Reader]:
    def register(read: Reader) -> Reader:
        PHRASES.extend(Phrase(re.compile(source, re.ASCII), read, recurs) for source in sources)
        return read

    return register


def number(words: str) -> int:
    if words in COUNTS:
        return COUNTS.index(words)
    if words[:3] in MONTHS:
        return MONTHS.index(words[:3]) + 1
    if words.startswith("a"):
        return 2 if "couple" in words else 1
    tens, ten, ones = words.translate(HAN_DIGITS).partition("十")
    return int(tens or 1) * 10 + int(ones or 0) if ten else int(tens)


def single(day: date) -> Period:
    return Period(day, day)


def period_around(day: date, unit: Unit) -> Period:
    monday = day - timedelta(day.weekday())
    last = calendar.monthrange(day.year, day.month)[1]
    start, end = {
        Unit.DAY: (day, day),
        Unit.WEEKEND: (monday + timedelta(5), monday + timedelta(6)),
        Unit.WEEK: (monday, monday + timedelta(6)),
        Unit.MONTH: (day.replace(day=1), day.replace(day=last)),
        Unit.YEAR: (date(day.year, 1, 1), date(day.year, 12, 31)),
    }[unit]
    return Period(start, end, unit)


def shifted(day: date, count: int, unit: Unit) -> date:
    if unit in (Unit.MONTH, Unit.YEAR):
        return day + relativedelta(months=count * (12 if unit is Unit.YEAR else 1))
    return day + timedelta(count * (1 if unit is Unit.DAY else 7))


def choose(options: list[Period], moment: Moment) -> Period | None:
    """Of a date's recurrences, in order, the one that the tense points to."""
    earlier = [option for option in options if option.start <= moment.today]
    later = [option for option in options if option.end >= (moment.range_start or moment.today)]
    if moment.tense is Tense.PAST and not moment.range_start:
        return earlier[-1] if earlier else None
    if moment.tense is Tense.UNKNOWN and not moment.range_start and earlier and later:
        # With no tense, a date that has just gone by is not the one eleven months ahead.
        since, until = moment.today - earlier[-1].end, later[0].start - moment.today
        if until > timedelta(days=300) > since:
            return earlier[-1]
    return later[0] if later else None


@phrase(
    r"\b(?:(?:the )?day (?:before yesterday|after tomorrow)|yesterday|today|tomorrow|tonight"
    r"|(?<!the )(?<!my )last night|this (?:morning|afternoon|evening))\b"
)
def english_day(match: Match, moment: Moment) -> Period:
    offsets = {"before": -2, "after tomorrow": 2, "yesterday": -1, "last": -1, "tomorrow": 1}
    offset = next((days for word, days in offsets.items() if word in match[0]), 0)
    return single(moment.today + timedelta(offset))


@phrase(
    r"(?<![之以然最目提如说聪证文透])(?P<shift>大前|大后|前|后)天(?!性|的努力|养成|形成|培养)",
    r"(?<![说聪证文透如至])(?P<shift>[昨今明])"
    r"(?:天|日(?![头本])|(?P<part>[晚早])(?:上(?![海班课学]))?)",
)
def chinese_day(match: Match, moment: Moment) -> Period:
    day = single(moment.today + timedelta(SHIFTS[match["shift"]]))
    part = match.groupdict().get("part")
    return replace(day, time_of_day=f"{part}上") if part else day


@phrase(
    rf"\b{COUNT} (?P<unit>day|week|fortnight|month|year)s? (?P<way>ago|from (?:now|today))\b",
    rf"\b(?P<way>in) {COUNT} (?P<unit>day|week|fortnight|month|year)s?\b"
    r"(?:'? time| from now)?(?! of\b|-)",
    rf"(?<![\d第几十百])(?P<count>{HAN_NUMBER}|半)(?:个(?=月|星期|礼拜))?"
    r"(?P<unit>天|周|星期|礼拜|(?<=个)月|年)[以之]?(?P<way>[前后])",
)
def counted(match: Match, moment: Moment) -> Period | None:
    backwards = match["way"] in ("ago", "前")
    if moment.tense is Tense.PAST and match["way"] in ("in", "后"):
        return None  # "I learned it in two weeks" is how long it took
    name = UNITS.get(match["unit"], match["unit"])
    if match["count"] == "半":
        count, unit = (6, Unit.MONTH) if name == "year" else (15 * (name == "month"), Unit.DAY)
    elif name == "fortnight":
        count, unit = 2 * number(match["count"]), Unit.WEEK
    else:
        count, unit = number(match["count"]), Unit(name)
    day = shifted(moment.today, -count if backwards else count, unit)
    # "Three years ago" is no more exact than the year.
    return Period(day, day, unit if unit in (Unit.MONTH, Unit.YEAR) else Unit.DAY)


@phrase(
    rf"{SHIFT} (?P<unit>weekend|week|month|year)\b(?! of\b)",
    rf"{HAN_SHIFT}(?:{HAN_WEEK}的?)?(?P<unit>周末|周(?![围边期年岁])|星期|礼拜|月(?![亮饼球子]))",
    r"(?<![之以目提过失说聪])(?P<shift>大前|[前去今明后])(?P<unit>年)(?![轻龄级纪会])"
    r"(?![^,。]{0,6}岁|\d\d(?![\d月]))",
)
def whole_period(match: Match, moment: Moment) -> Period:
    unit = (
        Unit.WEEKEND if match["unit"] == "周末" else Unit(UNITS.get(match["unit"], match["unit"]))
    )
    period = period_around(shifted(moment.today, SHIFTS[match["shift"]], unit), unit)
    if moment.tense is Tense.PAST and match["shift"] == "this" and period.start > moment.today:
        return period_around(period.start - timedelta(7), unit)
    return period


def weekday_number(name: str) -> int:
    return WEEKDAYS.index(name[:3]) if name.isascii() else number(name) - 1


@phrase(
    rf"\b{WEEKDAY},? (?:of )?(?P<shift>last|this|next) week\b",
    rf"{SHIFT} week,? (?:on )?{WEEKDAY}",
    rf"{HAN_SHIFT}{HAN_WEEK}(?:的?{HAN_WEEK})?(?P<weekday>[一二三四五六日天1-7])(?![起直定共些个次天])",
)
def weekday_of_week(match: Match, moment: Moment) -> Period:
    days = weekday_number(match["weekday"]) - moment.today.weekday()
    return single(moment.today + timedelta(days + 7 * SHIFTS[match["shift"]]))


@phrase(rf"{SHIFT} {WEEKDAY}(?! of\b)")
def shifted_weekday(match: Match, moment: Moment) -> Period | None:
    shift = SHIFTS[match["shift"]]
    if shift > 0:
        # Speakers differ. The later reading keeps a plan from expiring before its day.
        return weekday_of_week(match, moment)
    if shift < 0:
        return nearest_weekday(match, Moment(moment.today - timedelta(1), Tense.PAST))
    return nearest_weekday(match, moment)


@phrase(
    rf"(?<!black )(?<!good )(?<!cyber )(?<!\ba )(?<!last )(?<!first )\b{WEEKDAY}"
    r"(?! (?:night|morning|afternoon|evening)s| of\b| school\b)",
    rf"(?<![一两二三四五六七八九十几\d上下这本个]){HAN_WEEK}(?P<weekday>[一二三四五六日天])(?![次起直定天])",
    recurs=True,
)
def bare_weekday(match: Match, moment: Moment) -> Period | None:
    lead = match.string[max(0, match.start() - 12) : match.start()]
    tail = match.string[match.end() : match.end() + 14]
    if moment.range_start:
        return nearest_weekday(match, moment)
    in_range = re.search(r"(?:day (?:to|through) |[一二三四五六日天][到至]|-)$", lead) or re.match(
        r" to \w+day| through|-|[到至](?:周|星期|礼拜)", tail
    )
    if moment.tense is Tense.UNKNOWN and in_range:
        return None  # "I work Monday to Friday" is a routine
    introduced = re.search(r"\b(?:on|by|for|from|since|until|till|before|after) $", lead)
    stands_alone = moment.tense is not Tense.UNKNOWN and re.match(r" ?(?:[.,!?]|$|at |to )", tail)
    if (match[0].isascii() and not (introduced or stands_alone)) or re.search(
        "today|今天|的$", lead
    ):
        return None
    # Said on a Friday, "on Friday" is a week away.
    step = timedelta(-1 if moment.tense is Tense.PAST else 1)
    return nearest_weekday(match, replace(moment, today=moment.today + step))


def nearest_weekday(match: Match, moment: Moment) -> Period | None:
    anchor = moment.range_start or moment.today
    ahead = anchor + timedelta((weekday_number(match["weekday"]) - anchor.weekday()) % 7)
    return choose([single(ahead - timedelta(7)), single(ahead)], moment)


@phrase(
    rf"\b(?:{WEEKDAY},? )?{MONTH}\.? (?:the )?(?P<day>\d\d?){ORDINAL}?"
    rf"(?: ?(?:-|to|through|and) ?(?P<last>\d\d?){ORDINAL}?(?! (?:{'|'.join(MONTHS)})))?"
    rf"\b(?![:%]|\.\d| (?:miles?|km|times|hours?|days?|people)\b){YEAR}",
    rf"\b(?:{WEEKDAY},? )?(?:the )?(?P<day>\d\d?){ORDINAL}?"
    rf"(?: ?(?:-|to) ?(?:the )?(?P<last>\d\d?){ORDINAL}?)? (?:of )?{MONTH}"
    rf"(?!(?<=may) (?:be|not|have|go|need|want|come|get|work|fit|seem)\b){YEAR}",
    rf"(?:(?<=\bin )|(?<=since )|(?<=until ))(?!apr\b|mar\b){MONTH}(?!\.? \d\d?\b|'s){YEAR}",
    rf"(?:(?P<year>\d{{4}}|[〇零一二三四五六七八九]{{4}})年|(?P<shift>[前去今明后])年的?)?"
    rf"(?<![\d十])(?P<month>{HAN_NUMBER})月(?:{HAN_DAYS}|份|(?=[底初中要去搬开结入毕就]))",
    recurs=True,
)
def calendar_date(match: Match, moment: Moment) -> Period | None:
    parts = match.groupdict()
    month = number(parts["month"])

    def in_year(year: int) -> Period:
        if not parts.get("day"):
            return period_around(date(year, month, 1), Unit.MONTH)
        return days_of(date(year, month, 1), parts["day"], parts["last"])

    if parts["year"]:
        return replace(in_year(number(parts["year"])), absolute=True)
    if parts["shift"]:
        return in_year(moment.today.year + SHIFTS[parts["shift"]])
    leap_day = month == 2 and parts.get("day") and number(parts["day"]) == 29
    reach = 4 if leap_day else 1
    years = range(moment.today.year - reach, moment.today.year + reach + 1)
    return choose(
        [in_year(year) for year in years if calendar.isleap(year) or not leap_day], moment
    )


def days_of(month: date, first: str, last: str | None) -> Period:
    start, end = month.replace(day=number(first)), month.replace(day=number(last or first))
    return Period(start, end if end >= start else end + relativedelta(months=1))


@phrase(rf"{SHIFT} {MONTH}(?!(?<=this may)|\.? \d)")
def shifted_month(match: Match, moment: Moment) -> Period:
    month, shift, today = number(match["month"]), SHIFTS[match["shift"]], moment.today
    same_year = (month - today.month) * shift > 0
    return period_around(date(today.year + (0 if same_year else shift), month, 1), Unit.MONTH)


@phrase(
    rf"{HAN_SHIFT}月的?{HAN_DAYS}",
    rf"\bthe (?P<day>\d\d?){ORDINAL} (?:of )?(?P<shift>last|this|next) month\b",
)
def day_of_shifted_month(match: Match, moment: Moment) -> Period:
    month = shifted(moment.today, SHIFTS[match["shift"]], Unit.MONTH)
    return days_of(month, match["day"], match.groupdict().get("last"))


@phrase(
    rf"(?:(?<=\bon )|(?<=\bby )|(?<=until ))the (?P<day>\d\d?){ORDINAL}(?= ?(?:[.,;!?]|$))",
    recurs=True,
)
def day_of_month(match: Match, moment: Moment) -> Period | None:
    day = int(match["day"])
    options = [moment.today + relativedelta(months=shift, day=day) for shift in range(-2, 3)]
    return choose([single(option) for option in options if option.day == day], moment)


@phrase(
    r"(?<![\w./-])(?P<year>(?:19|20)\d\d)(?P<gap>[-/.])(?P<month>\d\d?)(?P=gap)(?P<day>\d\d?)"
    r"(?![\d/-]|\.\d)"
)
def year_first(match: Match, moment: Moment) -> Period:
    day = date(int(match["year"]), int(match["month"]), int(match["day"]))
    return replace(single(day), absolute=True)


@phrase(r"(?<![\w./-])(\d\d?)([-/.])(\d\d?)\2((?:19|20)\d\d)(?![\d/-])")
def year_last(match: Match, moment: Moment) -> Period | None:
    month, day = sorted((int(match[1]), int(match[3])))
    if month != day <= 12:
        return None  # 3/4/2024 is March or April, depending on the writer
    return replace(single(date(int(match[4]), month, day)), absolute=True)
