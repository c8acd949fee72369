from typing import Any
from uuid import UUID

from django import forms
from django.utils import formats
from django.utils.translation import gettext_lazy as _

from privacy.erasure.presenting import target_label
from privacy.erasure.scopes import EVERYTHING, Kind, Scope
from privacy.models import Erasure
from profiles.models import Memory, Session, Subject

LISTED_SESSIONS = 50


class FindForm(forms.Form):
    user_id = forms.CharField(
        label=_("User id"),
        max_length=255,
        strip=False,
        widget=forms.TextInput(attrs={"autocomplete": "off", "placeholder": _("User id")}),
    )


class ScopeForm(forms.Form):
    """Offers only what the user has. A choice is `kind:name`, and holds none of their words."""

    scope = forms.ChoiceField(label=_("What to erase"), required=False)

    def __init__(self, data: Any, subject: Subject) -> None:
        super().__init__(data)
        policy, family = subject.project.policy, subject.with_merged()
        memories = Memory.objects.filter(subject__in=family)
        choices: list[tuple[Any, Any]] = [("", Kind.SUBJECT.label)]
        for kind, column in ((Kind.CATEGORY, "sensitivity"), (Kind.FIELD, "field")):
            names = sorted(set(memories.values_list(column, flat=True)) - {""})
            options = [(f"{kind}:{name}", target_label(policy, kind, name)) for name in names]
            choices.append((kind.label, options))
        sessions = Session.objects.filter(subject__in=family).order_by("-started_at")
        dated = [
            (f"session:{each.id}", formats.date_format(each.started_at, "DATETIME_FORMAT"))
            for each in sessions[:LISTED_SESSIONS]
        ]
        choices.append((Kind.SESSION.label, dated))
        # A link can name one memory; there are too many to list.
        if data.get("scope") in (f"memory:{id_}" for id_ in memories.values_list("id", flat=True)):
            choices.append((data["scope"], Kind.MEMORY.label))
        field = self.fields["scope"]
        assert isinstance(field, forms.ChoiceField)
        field.choices = [choice for choice in choices if choice[1]]

    def clean_scope(self) -> Scope:
        kind, _colon, name = self.cleaned_data["scope"].partition(":")
        if kind in (Kind.MEMORY, Kind.SESSION):
            return Scope(Kind(kind), ids=[UUID(name)])
        return Scope(Kind(kind), name) if kind else EVERYTHING


class ConfirmationForm(forms.Form):
    identity = forms.ChoiceField(
        label=_("How was their identity checked?"),
        choices=[each for each in Erasure.Identity.choices if each[0] != "unchecked"],
        widget=forms.RadioSelect,
    )
    typed = forms.CharField(
        label=_("Type the user id to confirm"),
        strip=False,
        widget=forms.TextInput(attrs={"autocomplete": "off", "autocapitalize": "off"}),
    )

    def __init__(self, data: Any, user_id: str) -> None:
        super().__init__(data)
        self.user_id = user_id

    def clean_typed(self) -> str:
        # Spaces and line breaks in an id cannot be seen, and so cannot be asked for.
        if self.cleaned_data["typed"].split() != self.user_id.split():
            raise forms.ValidationError(_("That is not this user's id. Nothing was erased."))
        return self.user_id


class HoldForm(forms.Form):
    reason = forms.CharField(
        label=_("Reason"),
        max_length=1000,
        help_text=_("Such as a case number. It is stored sealed, and the user does not see it."),
        widget=forms.Textarea(attrs={"rows": 2}),
    )


class RulesForm(forms.Form):
    due_days = forms.IntegerField(
        label=_("Days to answer a request"),
        min_value=1,
        max_value=366,
        required=False,
        help_text=_("Leave it empty for one calendar month. It applies to new requests."),
    )
    inactive_days = forms.IntegerField(
        label=_("Erase users after this many days of inactivity"),
        min_value=7,
        max_value=32_000,
        required=False,
        help_text=_(
            "A message, event, recall or write counts as activity. Users on legal hold are "
            "kept. Leave it empty to keep everybody."
        ),
    )
