"""Type a conversation and see what the pipeline makes of it. Nothing is saved."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any, cast

from django import forms
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from profiles.extraction.choice import extractor_for
from profiles.extraction.interface import ExtractionError
from profiles.extraction.llm_client import Failure
from profiles.intake.messages import Message, spoken_in
from profiles.models import Project, Turn
from profiles.policy.schema import Policy
from profiles.recall.answering import Ask, recall_unsaved
from profiles.rehearsal import Step, rehearse
from profiles.vocabulary import page_language
from review.access.permissions import ConsoleRequest, Permission, console_view
from review.playground.transcript import read_transcript

MAX_TURNS = 40
SAMPLE = _(
    "User: I live in Leeds and I never eat cilantro.\n"
    "Assistant: Noted. Any allergies?\n"
    "User: I'm allergic to peanuts. My sister loves sushi.\n"
    "User: Actually, I moved to York last month."
)


class RehearsalForm(forms.Form):
    conversation = forms.CharField(
        label=_("Conversation"),
        max_length=10_000,
        initial=SAMPLE,
        widget=forms.Textarea({"rows": 8}),
        help_text=_("Start each turn with “User:” or “Assistant:”."),
    )
    query = forms.CharField(
        label=_("What the user asks next"),
        max_length=500,
        required=False,
        initial=_("What should I cook tonight?"),
    )
    consents = forms.MultipleChoiceField(
        label=_("The user has consented to"), required=False, widget=forms.CheckboxSelectMultiple
    )

    def __init__(self, policy: Policy, *args: Any) -> None:
        super().__init__(*args)
        cast("forms.ChoiceField", self.fields["consents"]).choices = [
            (name, wording.in_language(page_language()))
            for name, wording in policy.categories.items()
        ]

    def clean_conversation(self) -> list[Message]:
        messages = spoken_in(read_transcript(self.cleaned_data["conversation"]))
        if len(messages) > MAX_TURNS:
            raise forms.ValidationError(_("Keep it to %(most)d turns.") % {"most": MAX_TURNS})
        if not any(message.role == Turn.Role.USER for message in messages):
            raise forms.ValidationError(_("Only the user's turns are learned from. Add one."))
        return messages


@console_view(Permission.REHEARSE)
def playground(request: ConsoleRequest) -> HttpResponse:
    form = RehearsalForm(request.project.policy, request.POST or None)
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        try:
            context |= outcome(request.project, **form.cleaned_data)
        except ExtractionError as error:
            context["failure"] = dict(Failure.choices).get(error.code, error.code)
    template = "playground/playground.html"
    return render(request, f"{template}#outcome" if request.htmx else template, context)


def outcome(
    project: Project, *, conversation: list[Message], query: str, consents: list[str]
) -> dict[str, Any]:
    rehearsal = rehearse(
        project.policy, conversation, consents=consents, extractor=extractor_for(project)
    )
    turns = [(list(marked(text, steps)), steps) for text, steps in rehearsal.turns]
    last_said = rehearsal.turns[-1][0]
    answer = recall_unsaved(project.policy, rehearsal.memories, Ask(query=query or last_said))
    return {"turns": turns, "context": answer.context}


def marked(text: str, steps: list[Step]) -> Iterator[tuple[str, bool]]:
    """The turn in pieces, each with whether a candidate quotes it."""
    quoted = {at for step in steps for at in range(*step.candidate.span or (0, 0))}
    for is_quoted, run in groupby(enumerate(text), key=lambda letter: letter[0] in quoted):
        yield "".join(letter for _at, letter in run), is_quoted
