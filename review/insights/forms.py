"""The filters of every page, and the design of a holdout."""

from datetime import timedelta
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from profiles.errors import Refusal
from profiles.holdouts import may_withhold
from profiles.models import Project
from profiles.recall.holdout import EVERYTHING
from review.insights import experiments
from review.insights.cells import Scope, scenes_of
from review.insights.tables import label_of

LANGUAGES = [("", _("All languages")), ("en", _("English")), ("zh", _("Chinese"))]
RECENT_EVENTS = timedelta(days=30)


class DayInput(forms.DateInput):
    input_type = "date"


class FilterForm(forms.Form):
    start = forms.DateField(label=_("From"), required=False, widget=DayInput)
    end = forms.DateField(label=_("To"), required=False, widget=DayInput)
    scene = forms.CharField(label=_("Scene"), required=False, max_length=100, widget=forms.Select)
    language = forms.ChoiceField(label=_("Language"), required=False, choices=LANGUAGES)
    field = forms.ChoiceField(label=_("Field"), required=False)

    def __init__(self, project: Project, query: QueryDict) -> None:
        super().__init__(query.copy())
        self.project, policy = project, project.policy
        scenes = dict.fromkeys(filter(None, [*scenes_of(project), query.get("scene")]))
        self.fields["scene"].widget.choices = [("", _("All scenes")), *((s, s) for s in scenes)]
        fields = [(name, label_of(name, policy)) for name in policy.fields]
        self.fields["field"].choices = [("", _("All fields")), *fields]  # type: ignore[attr-defined]

    def scope(self) -> Scope | None:
        """None if the filters are at fault, which the form then says."""
        if not self.is_valid():
            return None
        try:
            scope = Scope.of(self.project, **self.cleaned_data)
        except Refusal as refusal:
            self.add_error(refusal.field, str(refusal))
            return None
        self.data = {**self.cleaned_data, "start": str(scope.first), "end": str(scope.last)}
        return scope


class PercentField(forms.FloatField):
    def clean(self, value: Any) -> float:
        return float(super().clean(value)) / 100


class HoldoutForm(forms.Form):
    field = forms.ChoiceField(
        label=_("What to withhold"),
        help_text=_("Allergies, standing instructions and other hard limits are never withheld."),
    )
    event_type = forms.ChoiceField(
        label=_("Outcome"),
        required=False,
        help_text=_("Few people rate replies, so a business event often answers sooner."),
    )
    fewer_is_better = forms.BooleanField(
        label=_("Fewer of these events is better"),
        required=False,
        help_text=_("As with returns and escalations."),
    )
    share = PercentField(
        label=_("Users who go without, in percent"),
        initial=20,
        min_value=round(experiments.MIN_SHARE * 100),
        max_value=round(experiments.MAX_SHARE * 100),
    )
    margin = PercentField(
        label=_("Smallest effect that matters, in points"),
        initial=5,
        min_value=experiments.MIN_MARGIN * 100,
        max_value=round(experiments.MAX_MARGIN * 100),
    )
    days = forms.IntegerField(
        label=_("Days to run"),
        initial=28,
        min_value=experiments.MIN_DAYS,
        max_value=experiments.MAX_DAYS,
        help_text=_("This cannot be changed later. Whole weeks even out weekdays and weekends."),
    )

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        policy = project.policy
        fields = [name for name in (EVERYTHING, *policy.fields) if may_withhold(name, policy)]
        events = project.events.filter(received_at__gte=timezone.now() - RECENT_EVENTS)
        types = sorted(events.values_list("type", flat=True).distinct())
        for name, choices in {
            "field": [(name, label_of(name, policy)) for name in fields],
            "event_type": [
                ("", _("Helpful rate")),
                *((each, _("Event: %(type)s") % {"type": each}) for each in types),
            ],
        }.items():
            self.fields[name].choices = choices  # type: ignore[attr-defined]
