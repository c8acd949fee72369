from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from profiles.models import Project, Subject


class LookupForm(forms.Form):
    """A user id is personal, so it is only ever posted. It cleans to its subject."""

    user_id = forms.CharField(
        label=_("User id"),
        max_length=1000,
        strip=False,
        widget=forms.TextInput({"autocomplete": "off", "spellcheck": "false"}),
    )

    def __init__(self, data: Any, project: Project) -> None:
        super().__init__(data)
        self.project = project

    def clean_user_id(self) -> Subject | None:
        if not (typed := self.cleaned_data["user_id"]):
            return None
        # A pasted id often brings a space along, but an id may also really have one.
        for user_id in (typed, typed.strip()):
            if subject := Subject.objects.named(self.project, user_id).first():
                return subject
        raise forms.ValidationError(_("No user has this id. Letter case matters."))
