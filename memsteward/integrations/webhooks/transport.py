"""Sign and POST deliveries, as standardwebhooks.com specifies. No database is used here."""

import asyncio
import base64
import hmac
import ssl
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from uuid import UUID

import httpx2

from memsteward.integrations.models import Delivery
from memsteward.integrations.webhooks import addresses
from memsteward.integrations.webhooks.endpoints import SECRET_PREFIX

# For a whole exchange: a receiver that trickles its answer would outlast any timeout on reads.
TIMEOUT_SECONDS = 10.0
# After this long no more of a batch is started, so that one slow receiver holds up no other.
ROUND_SECONDS = 3.0
MAX_ANSWER_BYTES = 64_000
BUSY = {429, 502, 503, 504}
GONE = 410


@dataclass(frozen=True)
class Batch:
    url: str
    secrets: Sequence[str]
    bodies: dict[UUID, bytes]


@dataclass
class Attempt:
    status_code: int | None = None
    error: str | None = None
    retry_after: int = 0
    ms: int = 0

    @property
    def is_outage(self) -> bool:
        """The fault is the receiver's as a whole, so its other deliveries would fare no better."""
        return self.status_code is None or self.status_code in (*BUSY, GONE)


def send_all(batches: Sequence[Batch]) -> list[dict[UUID, Attempt]]:
    """Receivers are served side by side, and each one's deliveries in turn."""

    async def side_by_side() -> list[dict[UUID, Attempt]]:
        return await asyncio.gather(*map(send_batch, batches))

    return asyncio.run(side_by_side())


async def send_batch(batch: Batch) -> dict[UUID, Attempt]:
    attempts, deadline = {}, time.monotonic() + ROUND_SECONDS
    # No proxy from the environment: it would resolve the name itself, past the check.
    async with httpx2.AsyncClient(verify=tls_context(), trust_env=False, timeout=None) as client:
        receiver = Receiver(client, httpx2.URL(batch.url))
        for delivery_id, body in batch.bodies.items():
            attempt = await receiver.deliver(body, signed(batch.secrets, delivery_id, body))
            attempts[delivery_id] = attempt
            if attempt.is_outage or time.monotonic() > deadline:
                break
    return attempts


@cache
def tls_context() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


def signed(secrets: Sequence[str], delivery_id: UUID, body: bytes) -> dict[str, str]:
    now = str(int(time.time()))
    keys = (base64.b64decode(secret.removeprefix(SECRET_PREFIX)) for secret in secrets)
    macs = (hmac.digest(key, f"{delivery_id}.{now}.".encode() + body, "sha256") for key in keys)
    return {
        "webhook-id": str(delivery_id),
        "webhook-timestamp": now,
        "webhook-signature": " ".join(f"v1,{base64.b64encode(mac).decode()}" for mac in macs),
    }


class Receiver:
    def __init__(self, client: httpx2.AsyncClient, url: httpx2.URL) -> None:
        self.client, self.url = client, url
        self.hosts: list[str] = []

    async def deliver(self, body: bytes, signature: dict[str, str]) -> Attempt:
        attempt, started = Attempt(), time.monotonic()
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                response = await self.post(body, signature)
                attempt = attempt_of(response)
                await drain(response)
        except addresses.BadAddress as refusal:
            attempt.error = refusal.code
        except (TimeoutError, httpx2.HTTPError, OSError) as error:
            # Once the status has come, what follows it does not matter.
            if attempt.status_code is None:
                late = isinstance(error, TimeoutError | httpx2.TimeoutException)
                attempt.error = Delivery.Error.TIMEOUT if late else Delivery.Error.UNREACHABLE
        attempt.ms = round((time.monotonic() - started) * 1000)
        return attempt

    async def post(self, body: bytes, signature: dict[str, str]) -> httpx2.Response:
        self.hosts = self.hosts or await asyncio.to_thread(addresses.permitted_addresses, self.url)
        headers = signature | {
            "host": self.url.netloc.decode(),
            "content-type": "application/json",
            "user-agent": "Memsteward-Webhooks",
        }
        while True:
            request = httpx2.Request(
                "POST",
                self.url.copy_with(host=self.hosts[0]),
                content=body,
                headers=headers,
                extensions={
                    "sni_hostname": self.url.raw_host.decode(),
                    "timeout": {"connect": TIMEOUT_SECONDS / min(len(self.hosts), 3)},
                },
            )
            try:
                return await self.client.send(request, stream=True)
            except (httpx2.ConnectError, httpx2.ConnectTimeout):
                del self.hosts[0]
                if not self.hosts:
                    raise


def attempt_of(response: httpx2.Response) -> Attempt:
    attempt = Attempt(response.status_code)
    if not response.is_success:
        attempt.error = (
            Delivery.Error.REDIRECTED if response.is_redirect else Delivery.Error.REJECTED
        )
        with suppress(ValueError):
            attempt.retry_after = int(response.headers.get("retry-after", ""))
    return attempt


async def drain(response: httpx2.Response) -> None:
    """An answer that is read to its end leaves the connection open for the next delivery."""
    try:
        async for _ in response.aiter_raw():
            if response.num_bytes_downloaded > MAX_ANSWER_BYTES:
                break
    finally:
        await response.aclose()
