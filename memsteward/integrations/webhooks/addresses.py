"""Where a webhook may point. It is checked when saved, and again before every connection."""

import re
import socket
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx2
from django.conf import settings
from django.utils.translation import gettext as _

from memsteward.integrations.models import Delivery
from profiles.errors import Refusal

Address = IPv4Address | IPv6Address
NAT64 = ip_network("64:ff9b::/96")


class BadAddress(Refusal):
    def __init__(self, message: str, code: str = "invalid") -> None:
        super().__init__(message, field="url", code=code)


def checked_url(given: str) -> str:
    url = None
    with suppress(httpx2.InvalidURL, ValueError):
        parsed = httpx2.URL(given.strip())
        if parsed.scheme in ("http", "https") and parsed.host and 0 < port_of(parsed) < 65536:
            url = parsed
    if url is None or not re.fullmatch(r"\S{1,1000}", given.strip()) or len(str(url)) > 1000:
        raise BadAddress(_("Enter a full address, such as https://example.com/hooks."))
    if url.userinfo:
        raise BadAddress(_("Leave credentials out of the address: every delivery is signed."))
    permitted_addresses(url)
    return str(url)


def port_of(url: httpx2.URL) -> int:
    return {"http": 80, "https": 443}[url.scheme] if url.port is None else url.port


def resolve(host: str, port: int) -> list[str]:
    return [str(each[4][0]) for each in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]


def permitted_addresses(url: httpx2.URL) -> list[str]:
    """Connect to these, never to the name: a second lookup could give another answer."""
    try:
        found = list(dict.fromkeys(resolve(url.raw_host.decode(), port_of(url))))
    except (OSError, UnicodeError):
        raise BadAddress(_("No such host was found."), Delivery.Error.UNKNOWN_HOST) from None
    for address in map(ip_address, found):
        if any(destination(address) in network for network in settings.WEBHOOK_NETWORKS):
            continue
        if not is_public(address):
            message = _(
                "That address is private. The operator can allow its network in "
                "MEMSTEWARD_WEBHOOK_NETWORKS."
            )
            raise BadAddress(message, Delivery.Error.PRIVATE_ADDRESS)
        if url.scheme != "https":
            raise BadAddress(_("A public address must use https."), Delivery.Error.NOT_HTTPS)
    return found


def destination(address: Address) -> Address:
    """Some IPv6 addresses are only a wrapping for an IPv4 one."""
    if isinstance(address, IPv4Address):
        return address
    translated = IPv4Address(address.packed[-4:]) if address in NAT64 else None
    return address.ipv4_mapped or address.sixtofour or translated or address


def is_public(address: Address) -> bool:
    inner = destination(address)
    site_local = isinstance(inner, IPv6Address) and inner.is_site_local
    return inner.is_global and not (inner.is_multicast or inner.is_reserved or site_local)
