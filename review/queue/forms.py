"""The queue's filters, and what a reviewer submits."""

from datetime import UTC, datetime, time
from typing import Any

from django import forms
from django.utils.http import urlencode
from django.utils.translation import gettext_lazy as _

from profiles.models import Memory
from profiles.policy.schema import Policy
from profiles.vocabulary import MAX_MEMORY_LENGTH, Lifetime, Source
from review.models import Action, Batch, Fault, Harm, Kind
from review.queue.deciding import Choice
from review.queue.lanes import Filters, Stage
from review.templatetags.queue import field_label

ANY = ("", _("Any"))


def field_choices(policy: Policy) -> list[tuple[str, str]]:
    lasting = (name for name, spec in policy.fields.items() if spec.lifetime != Lifetime.SESSION)
    return sorted(((name, field_label(policy, name)) for name in lasting), key=lambda c: c[1])


class FilterForm(forms.Form):
    stage = forms.ChoiceField(choices=Stage.choices, widget=forms.HiddenInput)
    subject_id = forms.UUIDField(widget=forms.HiddenInput)
    kind = forms.ChoiceField(label=_("Kind"), choices=[ANY, *Kind.choices])
    harm = forms.TypedChoiceField(label=_("Harm"), choices=[ANY, *Harm.choices], coerce=int)
    field = forms.ChoiceField(label=_("Field"))
    language = forms.ChoiceField(
        label=_("Language"), choices=[ANY, ("en", _("English")), ("zh", _("Chinese"))]
    )
    source = forms.ChoiceField(label=_("Source"), choices=[ANY, *Source.choices])
    extractor = forms.CharField(label=_("Extractor"), max_length=100)
    rule_id = forms.ChoiceField(label=_("Rule"))
    overdue = forms.BooleanField(label=_("Overdue"))

    def __init__(self, data: Any, policy: Policy, kind: str = "") -> None:
        """A page for one `kind` does not offer the others."""
        super().__init__(data, auto_id="filter-%s")
        self.only_kind = kind
        rules = [(rule.rule_id, rule.rule_id) for rule in policy.rules]
        for name, choices in (("field", field_choices(policy)), ("rule_id", rules)):
            self.fields[name].choices = [ANY, *choices]  # type: ignore[attr-defined]
        for field in self.fields.values():
            field.required = False
        if kind:
            del self.fields["kind"]

    @property
    def chosen(self) -> dict[str, Any]:
        self.is_valid()
        return {name: value for name, value in self.cleaned_data.items() if value}

    @property
    def query(self) -> str:
        return urlencode(self.chosen)

    @property
    def narrowing(self) -> str:
        """The query without its stage, for the links to the other stages."""
        return urlencode({name: value for name, value in self.chosen.items() if name != "stage"})

    def filters(self, reviewer_id: int) -> Filters:
        return Filters(**{"kind": self.only_kind, "reviewer_id": reviewer_id, **self.chosen})

    def described(self) -> list[tuple[Any, Any]]:
        """Each filter in use, as a label and a value."""
        named = {"stage": _("Section"), "subject_id": _("User")}
        pairs = []
        for name, value in self.chosen.items():
            labels = dict(getattr(self.fields[name], "choices", [(True, _("Yes"))]))
            pairs.append((named.get(name, self.fields[name].label), labels.get(value, value)))
        return pairs


class ItemForm(forms.Form):
    item = forms.UUIDField()
    note = forms.CharField(label=_("Note"), max_length=MAX_MEMORY_LENGTH, required=False)


class ChangesForm(forms.Form):
    """A claim's parts as the reviewer would have them."""

    value = forms.CharField(label=_("Value"), max_length=MAX_MEMORY_LENGTH, required=False)
    text = forms.CharField(
        label=_("Sentence"),
        max_length=MAX_MEMORY_LENGTH,
        required=False,
        help_text=_("If you change only the value, this is rewritten to match."),
    )
    field = forms.CharField(label=_("Field"), max_length=60, required=False, widget=forms.Select)
    scene = forms.CharField(label=_("Scene"), max_length=100, required=False)
    expires_on = forms.DateField(
        label=_("Expires"), required=False, widget=forms.DateInput({"type": "date"}, "%Y-%m-%d")
    )
    old_scene = forms.CharField(label=_("Scene of the old value"), max_length=100, required=False)
    new_scene = forms.CharField(label=_("Scene of the new value"), max_length=100, required=False)

    @classmethod
    def for_claim(
        cls, claim: Memory, old: Memory | None, policy: Policy, typed: Any
    ) -> "ChangesForm":
        """`typed` is what the reviewer sent, if it was refused."""
        initial = {
            "value": claim.value,
            "text": claim.text,
            "field": claim.field,
            "scene": claim.scene,
            "expires_on": claim.valid_until and claim.valid_until.date(),
            "old_scene": old.scene if old else "",
            "new_scene": claim.scene,
        }
        form = cls(initial=initial | {key: typed[key] for key in initial if key in typed})
        choices = dict(field_choices(policy)) | {claim.field: field_label(policy, claim.field)}
        form.fields["field"].widget.choices = choices.items()
        return form


class DecisionForm(ItemForm, ChangesForm):
    action = forms.ChoiceField(choices=Action.choices)
    version = forms.IntegerField()
    reason = forms.ChoiceField(choices=Fault.choices, required=False)
    # The expiry as the form showed it, so that an untouched one keeps its time of day.
    expired_on = forms.DateField(required=False)

    def choice(self) -> Choice:
        given = self.cleaned_data
        parts = ChangesForm.base_fields.keys() - {"expires_on"}
        changes = {name: given[name] for name in parts if name in self.data}
        if (day := given["expires_on"]) != given["expired_on"]:
            changes["expires_at"] = day and datetime.combine(day, time.max, UTC)
        named = {name: given[name] for name in ("action", "version", "reason", "note")}
        return Choice(**named, changes=changes)


class BatchForm(forms.ModelForm[Batch]):
    action = forms.ChoiceField(
        label=_("Action"),
        choices=[
            (Action.REJECT, _("Reject")),
            (Action.APPROVE, _("Approve")),
            (Action.ASK, _("Ask the user")),
            (Action.ESCALATE, _("Escalate")),
        ],
        help_text=_("On a conflict, rejecting keeps the old value and approving takes the new."),
    )
    reason = forms.ChoiceField(
        label=_("Reason, if rejecting"), choices=Fault.choices, initial=Fault.MISREAD
    )

    class Meta:
        model = Batch
        fields = ["action", "reason"]
