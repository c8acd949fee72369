"""The answers that profiles.recall gives, described for the OpenAPI schema."""

from typing import Any

from drf_spectacular.utils import inline_serializer
from rest_framework import serializers as s

from profiles.api.questions import QuestionSerializer
from profiles.api.shapes import MemorySerializer
from profiles.vocabulary import Lifetime, Polarity, Source


class ProfileFieldSerializer(s.Serializer[Any]):
    value = s.JSONField(allow_null=True, help_text="A string, or a list for a field of many.")
    excluded = s.ListField(child=s.CharField(), help_text="What is disliked, avoided or not so.")
    confidence = s.FloatField(help_text="The lowest among its values.")
    source = s.ChoiceField([*Source.values, "default"])  # type: ignore[assignment]
    lifetime = s.ChoiceField(Lifetime.values)
    possibly_outdated = s.BooleanField()
    updated_at = s.DateTimeField(allow_null=True)
    memory_ids = s.ListField(child=s.UUIDField())
    version = s.IntegerField(help_text="For a conditional write to this field.")


class ProfileSerializer(s.Serializer[Any]):
    version = s.IntegerField()
    basic = s.DictField(child=ProfileFieldSerializer())
    preference = s.DictField(child=ProfileFieldSerializer())
    state = s.DictField(child=ProfileFieldSerializer())
    summary = s.CharField()


class RecalledMemorySerializer(MemorySerializer):
    score = s.FloatField(min_value=0, max_value=1)
    unconfirmed = s.BooleanField(help_text="A pending guess; never part of `context`.")


class OnboardingSerializer(s.Serializer[Any]):
    field = s.CharField()
    text = s.CharField()


class RecalledSerializer(s.Serializer[Any]):
    id = s.UUIDField(help_text="The `recall_id` for feedback.")
    memories = RecalledMemorySerializer(many=True)
    profile = ProfileSerializer()
    context = s.CharField(help_text="Ready for a prompt.")  # type: ignore[assignment]
    questions = QuestionSerializer(many=True)
    directives = s.ListField(child=s.CharField())
    onboarding = OnboardingSerializer(many=True, help_text="What to ask a new user.")


class NodeSerializer(s.Serializer[Any]):
    id = s.CharField(help_text="`subject`, a field's name, or a memory's id.")
    kind = s.ChoiceField(["subject", "field", "value"])
    label = s.CharField()  # type: ignore[assignment]
    text = s.CharField(required=False)


class GraphSerializer(s.Serializer[Any]):
    version = s.IntegerField()
    nodes = NodeSerializer(many=True)
    edges = inline_serializer(
        "Edge",
        {
            "from": s.CharField(),
            "to": s.CharField(),
            "polarity": s.ChoiceField(Polarity.values, required=False),
            "confidence": s.FloatField(required=False),
            "source": s.ChoiceField(Source.values, required=False),
            "lifetime": s.ChoiceField(Lifetime.values, required=False),
            "scene": s.CharField(required=False, allow_null=True),
            "possibly_outdated": s.BooleanField(required=False),
            "score": s.FloatField(required=False, allow_null=True),
        },
        many=True,
    )
