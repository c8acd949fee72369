"""What can be wrong with a file or one of its rows. No message holds a word of the file."""

from dataclasses import dataclass
from typing import NamedTuple

from django.utils.translation import gettext_lazy as _

from profiles.reasons import Reason

CAUSES = {
    # Of the whole file
    "empty": _("The file holds no messages or memories."),
    "encoding": _(
        "The file is not text in this encoding. Name the one it was saved in with --encoding, "
        "such as gb18030, cp1252 or utf-16."
    ),
    "no_user": _(
        "The file does not say whose messages these are. Name the user with --user, or a "
        "table's user column with --column user=HEAD."
    ),
    "no_header": _(
        "No header row was found: a table needs a role column and a message column, or a "
        "question column. Name them with --column role=HEAD --column text=HEAD. If the file is "
        "not UTF-8, set --encoding."
    ),
    "twin_columns": _("Two columns have the same head, so it is unclear which to read."),
    "date_order": _(
        "The order of day, month and year is ambiguous, and no other row settles it. Set "
        "--date-order to dmy, mdy or ymd."
    ),
    "mixed_dates": _(
        "The dates are in more than one order of day, month and year. Set --date-order to read "
        "them all one way."
    ),
    "old_excel": _("This is an .xls file, or it has a password. Save it as .xlsx or CSV."),
    "bad_archive": _("The zip or workbook is damaged, has a password, or is not deflated."),
    "no_member": _("The zip must hold conversations.json, or exactly one JSON or CSV file."),
    "bomb": _("The zip or workbook unpacks to too much. Unzip it or save it as CSV, and retry."),
    "too_large": _("The upload is over the limit of 2 GB. Use the import_chats command."),
    "huge_record": _("One line or conversation is over the limit of 64 MB."),
    "newer_export": _("A newer Memsteward wrote this export. Upgrade this installation first."),
    "nothing_usable": _("No row of the file could be read."),
    "erasure": _("The file was destroyed unread, so that an erasure could finish. Send it again."),
    "abandoned": _("Nothing happened for too long, so what was waiting has been destroyed."),
    "internal_error": _("Memsteward failed. The worker's log has the details."),
    # Of one row
    "bad_json": _("It is not valid JSON."),
    "cut_short": _("The JSON breaks off or goes wrong here, so nothing after it was read."),
    "bad_quotes": _("A quotation mark is out of place or never closed."),
    "extra_cells": _("It has more cells than the header. A separator may need quoting."),
    "unknown_shape": _("It is not a conversation, a message or a memory of a known format."),
    "unknown_role": _(
        "Its role is missing or unknown. Name the file's own words for the two sides with "
        "--user-role and --assistant-role."
    ),
    "bad_time": _("Its time is not a whole date that can be read."),
    "unknown_zone": _("Its time zone is an abbreviation. Write it as an offset, such as +08:00."),
    "missing_user": _("It names no user. With --user, such rows go to that user."),
    "bad_user": _("Its user id is over 255 characters, or a spreadsheet has rounded it."),
    "too_long": _("It is over 100,000 characters for a message, or 2,000 for a memory."),
    "bad_metadata": _("Its metadata is over 16,000 bytes, or is not plain JSON."),
    "bad_record": _("It is not a valid record of a project export."),
    "no_end": _("The export has no last line, so it was cut short."),
    "policy_kept": _("The project is already in use, so it keeps its own policy."),
    "not_extracted": _("Its messages are stored, but extraction failed. Retry from the home page."),
}
OPTIONS = {"encoding": "encoding", "no_user": "user", "no_header": "column"}
OPTIONS |= {"date_order": "date_order", "mixed_dates": "date_order"}
UNITS = {
    "line": _("Line %(number)d"),
    "item": _("Item %(number)d"),
    "row": _("Sheet %(part)d, row %(number)d"),
}
ITEM_WITH_LINE = _("Item %(number)d, up to line %(line)d")


class Place(NamedTuple):
    """A line of text, an item of a JSON list, or a row of a workbook's sheet."""

    unit: str
    number: int
    part: int = 1
    # Where an item ends or breaks off. In a file of one line, that says nothing.
    line: int = 1

    def __str__(self) -> str:
        wording = ITEM_WITH_LINE if self.line > 1 else UNITS[self.unit]
        return str(wording % self._asdict())


@dataclass(frozen=True)
class Problem:
    code: str
    place: Place | None = None

    @property
    def cause(self) -> str:
        if self.code in CAUSES:
            return str(CAUSES[self.code])
        return str(_("Not stored: %(reason)s.") % {"reason": Reason(self.code).label})

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}" if self.place else self.cause


class BadRow(Exception):
    """This row is left out, and the rest go on. Its argument is a key of CAUSES."""


class Unreadable(Exception):
    """Nothing of the file is imported."""

    def __init__(self, code: str, place: Place | None = None) -> None:
        super().__init__(code)
        self.problem = Problem(code, place)
