"""JSON in and out."""

from collections.abc import Mapping
from typing import IO, Any

import orjson
from django.conf import settings
from rest_framework.exceptions import ParseError, UnsupportedMediaType
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request

from profiles.api.problems import TooLarge

MAX_DEPTH = 20
# Checking a value takes far longer than parsing it, and 2 MB can hold a million.
MAX_VALUES = 20_000


def parse_json(body: bytes) -> Any:
    if len(body) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
        raise TooLarge
    try:
        parsed = orjson.loads(body)
    except orjson.JSONDecodeError as error:
        raise ParseError(f"The body is not valid JSON: {error}.") from None
    level, count = [parsed], 0
    for _ in range(MAX_DEPTH):
        nested = [item for item in level if isinstance(item, dict | list)]
        if (count := count + sum(map(len, nested))) > MAX_VALUES:
            raise TooLarge(f"The body holds more than {MAX_VALUES:,} values.")
        level = [inner for c in nested for inner in (c.values() if isinstance(c, dict) else c)]
        if not level:
            return parsed
    raise ParseError(f"The body is nested more than {MAX_DEPTH} levels deep.")


def dump_json(data: Any) -> bytes:
    # `default` turns lazy translations into text.
    return orjson.dumps(data, default=str, option=orjson.OPT_UTC_Z)


class JsonParser(BaseParser):
    media_type = "application/json"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None
    ) -> Any:
        return parse_json(stream.read(settings.DATA_UPLOAD_MAX_MEMORY_SIZE + 1))


class JsonRenderer(BaseRenderer):
    media_type = "application/json"
    format = "json"
    charset = None

    def render(
        self,
        data: Any,
        accepted_media_type: str | None = None,
        renderer_context: Mapping[str, Any] | None = None,
    ) -> bytes:
        return b"" if data is None else dump_json(data)


class AlwaysJson(DefaultContentNegotiation):
    def select_parser(self, request: Request, parsers: Any) -> BaseParser:
        if parser := super().select_parser(request, parsers):
            return parser
        wanted = parsers[0].media_type
        raise UnsupportedMediaType(wanted, f"Send the body with `Content-Type: {wanted}`.")

    def select_renderer(
        self, request: Request, renderers: Any, format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        return renderers[0], renderers[0].media_type
