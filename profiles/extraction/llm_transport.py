"""The HTTP client under the SDK. Slow to import, so it is loaded with the first request."""

import time
from collections.abc import Iterator
from functools import cache

import httpx2
import openai

MAX_RESPONSE_BYTES = 2_000_000
SENT_HEADERS = {
    *("host", "accept", "authorization", "content-length", "content-type", "user-agent"),
    "x-stainless-raw-response",  # the SDK reads this back from its own request
}


class BoundedBody(httpx2.SyncByteStream):
    """A busy provider can trickle blank lines for minutes, which no read timeout notices."""

    def __init__(self, body: httpx2.SyncByteStream, deadline: float) -> None:
        self.body, self.deadline = body, deadline

    def __iter__(self) -> Iterator[bytes]:
        size = 0
        for chunk in self.body:
            size += len(chunk)
            if time.monotonic() > self.deadline:
                raise httpx2.ReadTimeout("The response took too long.")
            if size > MAX_RESPONSE_BYTES:
                raise httpx2.DecodingError("The response is too large.")
            yield chunk

    def close(self) -> None:
        self.body.close()


def prepare(request: httpx2.Request) -> None:
    # The SDK adds headers from OPENAI_* variables, and others that describe this machine.
    for name in set(request.headers) - SENT_HEADERS:
        del request.headers[name]
    request.extensions["deadline"] = time.monotonic() + request.extensions["timeout"]["read"]


def bound(response: httpx2.Response) -> None:
    assert isinstance(response.stream, httpx2.SyncByteStream)
    response.stream = BoundedBody(response.stream, response.request.extensions["deadline"])


@cache
def http_client() -> httpx2.Client:
    return openai.DefaultHttpxClient(
        follow_redirects=False, event_hooks={"request": [prepare], "response": [bound]}
    )
