"""What a file cannot say about itself. The command, the API and the console share this form."""

import io
from dataclasses import dataclass, field
from typing import Any
from zoneinfo import ZoneInfo

from django import forms
from django.utils.translation import gettext_lazy as _

COLUMNS = ("user", "role", "text", "time", "date", "session", "id", "question", "answer")


@dataclass(frozen=True, kw_only=True)
class Options:
    user: str = ""
    encoding: str = ""
    date_order: str = ""
    timezone: str = ""
    user_role: list[str] = field(default_factory=list)
    assistant_role: list[str] = field(default_factory=list)
    column: dict[str, str] = field(default_factory=dict)
    dry_run: bool = False


class Names(forms.CharField):
    def clean(self, value: Any) -> list[str]:
        names = super().clean(value).replace("，", ",").split(",")
        return [name.strip() for name in names if name.strip()]


class OptionsForm(forms.Form):
    user = forms.CharField(
        label=_("User id"),
        required=False,
        max_length=255,
        strip=False,
        help_text=_("Whose chats these are, where the file names no user."),
    )
    dry_run = forms.BooleanField(label=_("Dry run: only check the file"), required=False)
    encoding = forms.CharField(
        label=_("Encoding"),
        required=False,
        max_length=40,
        help_text=_("UTF-8 unless you name another, such as gb18030, cp1252 or utf-16."),
    )
    date_order = forms.ChoiceField(
        label=_("Date order"),
        required=False,
        choices=[
            ("", _("As the file shows")),
            ("dmy", _("Day, month, year")),
            ("mdy", _("Month, day, year")),
            ("ymd", _("Year, month, day")),
        ],
    )
    timezone = forms.CharField(
        label=_("Time zone"),
        required=False,
        max_length=60,
        help_text=_("For times without an offset. UTC unless you name one, such as Asia/Shanghai."),
    )
    user_role = Names(
        label=_("User role"),
        required=False,
        max_length=2000,
        help_text=_("The file's own words for the user's side, separated by commas."),
    )
    assistant_role = Names(
        label=_("Assistant role"),
        required=False,
        max_length=2000,
        help_text=_("The file's own words for the assistant's side, separated by commas."),
    )
    column = Names(
        label=_("Columns"),
        required=False,
        max_length=2000,
        help_text=_("Heads that are not recognised, as in user=Member, text=Remarks."),
    )

    def clean_encoding(self) -> str:
        name: str = self.cleaned_data["encoding"]
        try:
            io.TextIOWrapper(io.BytesIO(), name or "utf-8")
        except LookupError:
            raise forms.ValidationError(_("There is no such encoding.")) from None
        return name

    def clean_timezone(self) -> str:
        name: str = self.cleaned_data["timezone"]
        try:
            ZoneInfo(name or "UTC")
        except (LookupError, ValueError, OSError):
            raise forms.ValidationError(_("There is no such time zone.")) from None
        return name

    def clean_column(self) -> dict[str, str]:
        pairs = [pair.partition("=") for pair in self.cleaned_data["column"]]
        heads = {name.strip().lower(): head.strip() for name, _sign, head in pairs}
        if not all(heads.values()) or heads.keys() - set(COLUMNS):
            message = _("Write NAME=HEAD, where NAME is one of: %(names)s.")
            raise forms.ValidationError(message, params={"names": ", ".join(COLUMNS)})
        return heads

    def options(self) -> Options:
        return Options(**{name: self.cleaned_data[name] for name in OptionsForm.base_fields})
