"""Times as programs and spreadsheets write them. The order of 01/02/2024 is never guessed."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from dateutil import parser
from django.utils import timezone

from transfers.faults import BadRow, Place, Unreadable
from transfers.options import Options

ORDERS = ("dmy", "mdy", "ymd")
SHORT_DATE = re.compile(r"(?<![\d:./-])(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d{1,2})(?![\d:])")
NUMBER = re.compile(r"\d+([.,]\d+)?")
EXCEL_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001
EXCEL_DAYS = (20_000, 80_000)
# Chat logs are recent, which rules out most readings of a two-digit year.
EARLIEST_SHORT_YEAR = 2015
RESPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(\d+) ?年 ?(\d+) ?月 ?(\d+) ?[日号]?", r"\1-\2-\3 "),
        (r"\(?(星期|周)[一二三四五六日天]\)?", " "),
        (r"(\d+)[时点](\d+)分(\d+)秒", r"\1:\2:\3"),
        (r"(\d+)[时点](\d+)分?", r"\1:\2"),
        (r"(?:上午|早上|凌晨) ?([\d:]+)", r" \1 AM"),
        (r"(?:下午|晚上|中午) ?([\d:]+)", r" \1 PM"),
        # dateutil reads GMT+8 as eight hours behind.
        (r"(?:UTC|GMT) ?(?=[+-]\d)| \([A-Za-z ]+\)$", " "),
    )
]
# A part that is missing takes its value from these, and so shows as a difference.
DEFAULTS = (datetime(2000, 1, 1), datetime(2004, 3, 2))  # noqa: DTZ001


class Times:
    """`every_time` reads the file's times afresh; it is called only on meeting a short date."""

    def __init__(self, options: Options, every_time: Callable[[], Iterable[Any]] = tuple) -> None:
        self.zone = ZoneInfo(options.timezone) if options.timezone else UTC
        self.orders = {options.date_order} - {""}
        self.every_time = every_time

    def of(self, cell: Any, place: Place) -> datetime | None:
        if cell is None or (isinstance(cell, str) and not cell.strip()):
            return None
        try:
            moment = cell if isinstance(cell, datetime) else self.parsed(tidied(cell), place)
            moment.utcoffset()  # It raises for an offset of a day or more.
        except (ValueError, ArithmeticError, OSError):
            raise BadRow("bad_time") from None
        if not 1971 <= moment.year <= 2200:
            raise BadRow("bad_time")
        return moment if moment.tzinfo else moment.replace(tzinfo=self.zone)

    def parsed(self, text: str, place: Place) -> datetime:
        if NUMBER.fullmatch(text) and len(text) not in (8, 14):
            return from_number(float(text.replace(",", ".")))
        with suppress(ValueError):
            return datetime.fromisoformat(text)
        if "." in text and NUMBER.fullmatch(text):
            return from_number(float(text))
        for pattern, replacement in RESPELLINGS:
            text = pattern.sub(replacement, text)
        if short := SHORT_DATE.search(text):
            text = f"{self.day_of(short, place)} {text[: short.start()]} {text[short.end() :]}"
        first, second = (parser.parse(text, default=day, tzinfos=offset_of) for day in DEFAULTS)
        if first != second:
            raise ValueError
        return first

    def day_of(self, short: re.Match[str], place: Place) -> date:
        if not self.orders:
            self.orders = self.orders_in_file(place)
        days = {day for order in self.orders if (day := read_as(short, order))}
        if len(days) > 1:
            raise Unreadable("date_order", place)
        if not days:
            raise ValueError
        return days.pop()

    def orders_in_file(self, place: Place) -> set[str]:
        orders, this_year = set(ORDERS), timezone.now().year
        for cell in self.every_time():
            if isinstance(cell, str) and (short := SHORT_DATE.search(tidied(cell))):
                fitting = {
                    order
                    for order in ORDERS
                    if (day := read_as(short, order))
                    and (len(short[4]) == 4 or EARLIEST_SHORT_YEAR <= day.year <= this_year)
                }
                orders &= fitting or orders
        if not orders:
            raise Unreadable("mixed_dates", place)
        return orders


def tidied(cell: Any) -> str:
    return " ".join(unicodedata.normalize("NFKC", str(cell)[:100]).split()).lstrip("'")


def read_as(short: re.Match[str], order: str) -> date | None:
    parts = dict(zip(order, map(int, short.group(1, 3, 4)), strict=True))
    try:
        return date(parts["y"] + 2000 * (parts["y"] < 100), parts["m"], parts["d"])
    except ValueError:
        return None


def from_number(number: float) -> datetime:
    """A spreadsheet's day number, or Unix time in seconds or any thousandth of them."""
    if EXCEL_DAYS[0] < number < EXCEL_DAYS[1]:
        return EXCEL_EPOCH + timedelta(seconds=round(number * 86_400))
    while number > 1e11:
        number /= 1000
    return datetime.fromtimestamp(number, UTC)


def offset_of(name: str | None, offset: int | None) -> Any:
    """CST is three different zones, so an abbreviation is refused."""
    if name and offset is None:
        raise BadRow("unknown_zone")
    return offset
