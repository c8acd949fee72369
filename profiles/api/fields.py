"""Inputs that several calls share."""

from datetime import UTC, datetime
from typing import Any

import orjson
from django.utils import timezone
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from profiles.vocabulary import MAX_MEMORY_LENGTH

MAX_METADATA_BYTES = 16_000


def user_id_field(**options: Any) -> serializers.CharField:
    """Any string is an ordinary id, spaces and all."""
    return serializers.CharField(max_length=255, trim_whitespace=False, **options)


def optional_text(max_length: int, **options: Any) -> serializers.CharField:
    return serializers.CharField(
        max_length=max_length, required=False, allow_null=True, allow_blank=True, **options
    )


class UserQuerySerializer(serializers.Serializer[Any]):
    user_id = user_id_field()


class Choice(serializers.ChoiceField):
    """Its error lists the choices."""

    def __init__(self, choices: list[str], **options: Any) -> None:
        allowed = {"invalid_choice": f"It must be one of: {', '.join(choices)}."}
        super().__init__(choices, error_messages=allowed, **options)


class Moment(serializers.DateTimeField):
    """Keeps the sender's UTC offset, by which relative dates are read. Without one it is UTC."""

    def enforce_timezone(self, value: datetime) -> datetime:
        if not 1900 <= value.year <= 2200:
            raise serializers.ValidationError("The year must be from 1900 to 2200.")
        return value if timezone.is_aware(value) else value.replace(tzinfo=UTC)


@extend_schema_field({"oneOf": [{"type": "string"}, {"type": "number"}, {"type": "boolean"}]})
class Value(serializers.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=MAX_MEMORY_LENGTH, **options)

    def to_internal_value(self, data: Any) -> str:
        return super().to_internal_value(str(data).lower() if isinstance(data, bool) else data)


class Metadata(serializers.DictField):
    def to_internal_value(self, data: Any) -> dict[str, Any]:
        metadata = super().to_internal_value(data)
        if len(orjson.dumps(metadata)) > MAX_METADATA_BYTES:
            raise serializers.ValidationError(f"It must be at most {MAX_METADATA_BYTES} bytes.")
        return dict(metadata)


class BoundedList(serializers.ListField):
    """Refuses a long list before checking each item, and stops at the first item at fault."""

    def run_child_validation(self, data: Any) -> list[Any]:
        if self.max_length is not None and len(data) > self.max_length:
            self.fail("max_length", max_length=self.max_length)
        checked = []
        for index, item in enumerate(data):
            try:
                checked.append(self.child.run_validation(item))
            except serializers.ValidationError as error:
                raise serializers.ValidationError({str(index): error.detail}) from None
        return checked


class Probability(serializers.FloatField):
    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=0, max_value=1, **options)
