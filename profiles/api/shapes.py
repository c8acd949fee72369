"""The answers that profiles.presenting gives, described for the OpenAPI schema."""

from typing import Any

from rest_framework import serializers as s

from profiles.models import Change
from profiles.vocabulary import Hold, Lifetime, Polarity, Source, Status


class EvidenceSerializer(s.Serializer[Any]):
    quote = s.CharField()
    at = s.DateTimeField()
    source = s.ChoiceField(Source.values)  # type: ignore[assignment]
    speaker = s.CharField()


class AdjustmentSerializer(s.Serializer[Any]):
    name = s.CharField()
    amount = s.FloatField()


class MemorySerializer(s.Serializer[Any]):
    id = s.UUIDField()
    text = s.CharField()
    field = s.CharField()
    value = s.CharField()
    polarity = s.ChoiceField(Polarity.values)
    status = s.ChoiceField(Status.values)
    hold = s.ChoiceField(Hold.values, allow_null=True, help_text="Why it is pending.")
    lifetime = s.ChoiceField(Lifetime.values)
    source = s.ChoiceField(Source.values)  # type: ignore[assignment]
    confidence = s.FloatField()
    adjustments = AdjustmentSerializer(many=True, help_text="They add up to the confidence.")
    possibly_outdated = s.BooleanField()
    language = s.CharField()
    scene = s.CharField(allow_null=True)
    visible_to = s.ListField(child=s.CharField(), help_text="Agents; empty for all.")
    sensitivity = s.CharField(allow_null=True)
    metadata = s.DictField()
    version = s.IntegerField()
    evidence = EvidenceSerializer(many=True)
    conflicts_with = s.ListField(child=s.UUIDField())
    dated = s.DateField(allow_null=True, help_text="The day that the claim itself names.")
    said_at = s.DateTimeField(help_text="The time of the latest message that bore it out.")
    created_at = s.DateTimeField()
    updated_at = s.DateTimeField()
    expires_at = s.DateTimeField(allow_null=True)


class ChangeSerializer(s.Serializer[Any]):
    id = s.IntegerField()
    memory_id = s.UUIDField()
    action = s.ChoiceField(Change.Action.values)
    field = s.CharField()
    old = s.DictField(allow_null=True)
    new = s.DictField(allow_null=True)
    related = s.DictField(allow_null=True, help_text="The memory it replaced or was replaced by.")
    actor = s.DictField()
    source = s.ChoiceField(Source.values)  # type: ignore[assignment]
    rule_id = s.CharField(allow_null=True)
    policy_version = s.IntegerField()
    reasons = s.ListField(child=s.CharField())
    confidence = s.FloatField()
    version = s.IntegerField()
    at = s.DateTimeField()
