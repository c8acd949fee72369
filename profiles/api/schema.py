"""What the OpenAPI schema says of every call."""

from functools import cache
from typing import Any

from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import OpenApiParameter, inline_serializer
from rest_framework import serializers

from profiles.api.problems import CONTENT_TYPE, ProblemSerializer

CURSOR = OpenApiParameter("cursor", str, description="From `next`; it stands in for the query.")


class ApiSchema(AutoSchema):
    def get_override_parameters(self) -> list[Any]:
        if self.method != "POST":
            return []
        description = "A repeat with the same key, within 24 hours, gets the first answer."
        return [OpenApiParameter("Idempotency-Key", str, "header", description=description)]

    def get_description(self) -> str:  # type: ignore[override]
        scope = self.view.scopes[self.method]  # type: ignore[attr-defined]
        return f"{super().get_description()}\n\nNeeds the `{scope}` scope.".strip()

    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        operation = super().get_operation(*args, **kwargs)
        if operation:
            schema = self.resolve_serializer(ProblemSerializer(), "response").ref
            operation["responses"]["default"] = {
                "description": "An RFC 9457 problem detail.",
                "content": {CONTENT_TYPE: {"schema": schema}},
            }
        return operation


@cache
def page_of(serializer: type[serializers.Serializer[Any]]) -> Any:
    fields = {"results": serializer(many=True), "next": serializers.URLField(allow_null=True)}
    return inline_serializer(f"{serializer.__name__.removesuffix('Serializer')}Page", fields)
