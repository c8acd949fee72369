"""One structured request to a project's OpenAI-compatible endpoint.

Whatever goes wrong leaves as an ExtractionError that holds a code and nothing else: providers
echo prompts in their errors, so neither those nor their tracebacks may reach a log.
"""

import re
from contextlib import suppress
from email.utils import parsedate_to_datetime
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import orjson
from django.db.models import TextChoices
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from pydantic import BaseModel, Field, ValidationError

from profiles.extraction.interface import ExtractionError
from profiles.models import LlmEndpoint

if TYPE_CHECKING:
    import httpx2

MAX_OUTPUT_TOKENS = 4096
MAX_RETRY_AFTER = 3600.0
TOO_LONG = re.compile(r"context[ _](?:length|size|window)|too long|too many tokens|input length")
FILTERED = re.compile(r"content[ _](?:filter|policy|exists risk)|data_inspection_failed")
# Servers that do not enforce the format let the model think aloud or fence its answer.
WRAPPING = re.compile(r"\A\s*(?:<think>.*?</think>\s*)?(?:```(?:json)?)?|```\s*\Z", re.DOTALL)

Answer = TypeVar("Answer", bound=BaseModel)


class Failure(TextChoices):
    TIMEOUT = "timeout", _("The model did not answer in time.")
    RATE_LIMITED = "rate_limited", _("The provider is limiting requests.")
    OUT_OF_CREDIT = "out_of_credit", _("The account with the provider is out of credit.")
    UNREACHABLE = "unreachable", _("The endpoint could not be reached.")
    UNAUTHORISED = "unauthorised", _("The provider did not accept the API key.")
    NOT_FOUND = "not_found", _("There is no such model at this base URL.")
    REDIRECTED = "redirected", _("The base URL redirects elsewhere. Enter the final address.")
    SERVER_ERROR = "server_error", _("The provider reported an error of its own.")
    BAD_REQUEST = "bad_request", _("The provider did not accept the request.")
    TOO_LONG = "too_long", _("The request does not fit the model's context.")
    REFUSED = "refused", _("The model or its content filter refused to answer.")
    TRUNCATED = "truncated", _("The model's answer was cut short.")
    BAD_JSON = "bad_json", _("The model's answer is not the JSON that was asked for.")
    BAD_RESPONSE = "bad_response", _("The endpoint did not answer with a chat completion.")


STATUS_FAILURES = {
    401: Failure.UNAUTHORISED,
    402: Failure.OUT_OF_CREDIT,
    403: Failure.UNAUTHORISED,
    404: Failure.NOT_FOUND,
    408: Failure.TIMEOUT,
    413: Failure.TOO_LONG,
    429: Failure.RATE_LIMITED,
    504: Failure.TIMEOUT,
}


class Quirk(StrEnum):
    """A departure from the first request we try, learned from a refusal and then remembered."""

    JSON_OBJECT = "json_object"
    DEFAULT_TEMPERATURE = "default_temperature"
    MAX_COMPLETION_TOKENS = "max_completion_tokens"


class Rejected(Exception):
    """The provider refused a parameter, and may take the request with this quirk."""

    def __init__(self, quirk: Quirk) -> None:
        self.quirk = quirk


class Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class Choice(BaseModel):
    message: Message
    finish_reason: str | None = None


class Usage(BaseModel):
    prompt_tokens: Annotated[int, Field(ge=0, le=10**9)] | None = None
    completion_tokens: Annotated[int, Field(ge=0, le=10**9)] | None = None


class Completion(BaseModel):
    choices: Annotated[list[Choice], Field(min_length=1)]
    usage: Usage | None = None


def ask(
    endpoint: LlmEndpoint,
    *,
    instructions: str,
    data: object,
    schema: dict[str, Any],
    answer: type[Answer],
    timeout: float | None = None,
) -> Answer:
    """Send `data` as JSON, apart from the instructions. Retrying is the caller's business."""
    request = {
        "model": endpoint.model,
        "messages": [
            {"role": "system", "content": instructions},
            {"role": "user", "content": orjson.dumps(data).decode()},
        ],
    }
    usage = Usage()
    try:
        completion = negotiate(endpoint, request, schema, timeout or endpoint.timeout)
        usage = completion.usage or usage
        result = read_answer(completion.choices[0], answer)
    except ExtractionError as error:
        failure = ExtractionError(str(error.code), retry_after=error.retry_after)
    else:
        endpoint.count_request(usage.prompt_tokens or 0, usage.completion_tokens or 0)
        return result
    endpoint.count_request(usage.prompt_tokens or 0, usage.completion_tokens or 0, failure.code)
    # Raised out here, it is chained to nothing that holds content.
    raise failure


def negotiate(
    endpoint: LlmEndpoint, request: dict[str, Any], schema: dict[str, Any], timeout: float
) -> Completion:
    quirks = set(endpoint.quirks)
    while True:
        try:
            completion = send(endpoint, request | parameters(quirks, schema), timeout)
        except Rejected as rejection:
            if rejection.quirk in quirks:
                raise ExtractionError(Failure.BAD_REQUEST) from None
            quirks.add(rejection.quirk.value)
        else:
            endpoint.remember_quirks(quirks)
            return completion


def parameters(quirks: set[str], schema: dict[str, Any]) -> dict[str, Any]:
    limit = "max_completion_tokens" if Quirk.MAX_COMPLETION_TOKENS in quirks else "max_tokens"
    strict = {"name": "answer", "strict": True, "schema": schema}
    chosen: dict[str, Any] = {
        limit: MAX_OUTPUT_TOKENS,
        "response_format": {"type": "json_object"}
        if Quirk.JSON_OBJECT in quirks
        else {"type": "json_schema", "json_schema": strict},
    }
    return chosen if Quirk.DEFAULT_TEMPERATURE in quirks else chosen | {"temperature": 0}


def send(endpoint: LlmEndpoint, request: dict[str, Any], timeout: float) -> Completion:
    import httpx2
    import openai

    from profiles.extraction.llm_transport import http_client

    # Left unset, the SDK would take the host and key from its defaults or the environment.
    key = endpoint.api_key or "none"
    client = openai.OpenAI(
        base_url=endpoint.base_url,
        api_key=key,
        admin_api_key="",
        default_headers={"Authorization": f"Bearer {key}"},
        timeout=timeout,
        max_retries=0,
        http_client=http_client(),
    )
    try:
        response = client.chat.completions.with_raw_response.create(**request)
        return Completion.model_validate_json(response.http_response.content)
    except openai.APIStatusError as error:
        raise status_failure(error.response, str(error.body).lower()) from None
    except openai.APITimeoutError:
        raise ExtractionError(Failure.TIMEOUT) from None
    except openai.APIConnectionError as error:
        garbled = isinstance(error.__cause__, httpx2.DecodingError)
        raise ExtractionError(Failure.BAD_RESPONSE if garbled else Failure.UNREACHABLE) from None
    except (openai.OpenAIError, ValidationError):
        raise ExtractionError(Failure.BAD_RESPONSE) from None


def status_failure(response: "httpx2.Response", complaint: str) -> ExtractionError | Rejected:
    status = response.status_code
    if "insufficient_quota" in complaint:
        return ExtractionError(Failure.OUT_OF_CREDIT)
    if status in STATUS_FAILURES or status >= 500:
        code = STATUS_FAILURES.get(status, Failure.SERVER_ERROR)
        return ExtractionError(code, retry_after=retry_after(response.headers))
    if status < 400:
        return ExtractionError(Failure.REDIRECTED)
    if TOO_LONG.search(complaint):
        return ExtractionError(Failure.TOO_LONG)
    if FILTERED.search(complaint):
        return ExtractionError(Failure.REFUSED)
    if "max_completion_tokens" in complaint:
        return Rejected(Quirk.MAX_COMPLETION_TOKENS)
    return Rejected(Quirk.DEFAULT_TEMPERATURE if "temperature" in complaint else Quirk.JSON_OBJECT)


def retry_after(headers: "httpx2.Headers") -> float | None:
    given = headers.get("retry-after", "")
    seconds = None
    if re.fullmatch(r"\d+(?:\.\d+)?", given):
        seconds = float(given)
    else:
        with suppress(ValueError, TypeError):
            seconds = (parsedate_to_datetime(given) - timezone.now()).total_seconds()
    return None if seconds is None else min(max(seconds, 0), MAX_RETRY_AFTER)


def read_answer(choice: Choice, answer: type[Answer]) -> Answer:
    if choice.message.refusal or choice.finish_reason == "content_filter":
        raise ExtractionError(Failure.REFUSED)
    if choice.finish_reason == "length":
        raise ExtractionError(Failure.TRUNCATED)
    try:
        return answer.model_validate_json(WRAPPING.sub("", choice.message.content or ""))
    except ValidationError:
        raise ExtractionError(Failure.BAD_JSON) from None


def strict_object(**properties: dict[str, Any]) -> dict[str, Any]:
    """Strict mode wants every property required, and no others allowed."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }
