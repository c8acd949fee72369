from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, time
from typing import Any

from django import forms
from django.utils.http import urlencode
from django.utils.translation import gettext_lazy as _

from profiles.models import Change, Project
from profiles.vocabulary import Source
from review.actors import actor_names
from review.changes.search import EARLIEST, LATEST, Combination, Search
from review.people.lookup import LookupForm
from review.templatetags.queue import field_label

ANY = ("", _("Any"))


def day_field(label: Any) -> forms.DateField:
    return forms.DateField(label=label, widget=forms.DateInput({"type": "date"}))


class FilterForm(LookupForm):
    """Posted, then carried in the URL with the subject's random id in place of the user id."""

    subject = forms.UUIDField(widget=forms.HiddenInput)
    field = forms.CharField(label=_("Field"), widget=forms.Select)
    action = forms.ChoiceField(label=_("Change"), choices=[ANY, *Change.Action.choices])
    actor = forms.CharField(label=_("Actor"), widget=forms.Select)
    rule_id = forms.CharField(label=_("Rule"), widget=forms.Select)
    source = forms.ChoiceField(label=_("Source"), choices=[ANY, *Source.choices])
    since = day_field(_("From day"))
    until = day_field(_("To day"))

    def __init__(self, data: Any, project: Project) -> None:
        super().__init__(data, project)
        for field in self.fields.values():
            field.required = False

    def offer(self, known: Sequence[Combination]) -> None:
        """Whatever occurs in the log: also retired fields and rules, and former colleagues."""
        policy = self.project.policy
        actors = {(each["actor_kind"], each["actor_id"]) for each in known}
        names = actor_names(self.project, actors | {(kind, "") for kind, _id in actors})
        fields = {each["field"] for each in known}
        self._offer(
            "field", ((f, field_label(policy, f) if f in policy.fields else f) for f in fields)
        )
        self._offer("rule_id", ((each["rule_id"],) * 2 for each in known if each["rule_id"]))
        self._offer("actor", ((":".join(filter(None, key)), name) for key, name in names.items()))

    def _offer(self, name: str, options: Iterable[tuple[str, str]]) -> None:
        labels = dict(options)
        if chosen := self.data.get(name):
            labels.setdefault(chosen, chosen)
        self.fields[name].widget.choices = [ANY, *sorted(labels.items(), key=lambda o: o[1])]

    def clean(self) -> None:
        given = self.cleaned_data
        if subject := given.pop("user_id", None):
            given["subject"] = subject.id
        if given.get("since") and given.get("until") and given["since"] > given["until"]:
            self.add_error("until", _("This day is before the first one."))

    @property
    def query(self) -> str:
        return urlencode({name: value for name, value in self.cleaned_data.items() if value})

    def search(self) -> Search:
        given = self.cleaned_data
        kind, _colon, actor_id = given["actor"].partition(":")
        facets = {name: given[name] for name in ("field", "action", "rule_id", "source")}
        facets |= {"actor_kind": kind, "actor_id": actor_id}
        since, until = given["since"], given["until"]
        return Search(
            self.project,
            facets={name: value for name, value in facets.items() if value},
            subject_id=given["subject"],
            since=datetime.combine(since, time.min, UTC) if since else EARLIEST,
            before=(datetime.combine(until, time.max, UTC) if until else LATEST, 2**63 - 1),
        )
