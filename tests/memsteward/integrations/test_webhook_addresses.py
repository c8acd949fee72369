"""Names are resolved by a mock, and the only servers are this module's own, on loopback."""

import ssl
from ipaddress import ip_address, ip_network

import pytest
import trustme

from memsteward.integrations.webhooks import addresses, sending, transport
from tests.support.api import ok
from tests.support.receiver import Receiver


@pytest.fixture(autouse=True)
def dns(monkeypatch):
    """Name -> answers, one a lookup; the last one stands."""
    zone = {}

    def resolve(host, port):
        if host not in zone:
            raise OSError
        return zone[host].pop(0) if len(zone[host]) > 1 else zone[host][0]

    monkeypatch.setattr(addresses, "resolve", resolve)
    return zone


def add(api, url):
    return api.post("webhooks", name="CRM", url=url, events=["memory.changed"])


def attempt_of_a_test(api, webhook):
    ok(api.post(f"webhooks/{webhook['id']}/deliveries"))
    sending.send_round()
    return ok(api.get(f"webhooks/{webhook['id']}/deliveries"))["results"][-1]["attempts"][0]


@pytest.mark.parametrize(
    "address",
    "127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.0.1 100.64.0.1 224.0.0.1 :: ::1 "
    "fe80::1 fc00::1 fec0::1 ff02::1 ::ffff:127.0.0.1 ::127.0.0.1 "
    "64:ff9b::a00:1 2002:a00:1::".split(),
)
def test_an_address_inside_a_network_is_not_public(address):
    assert not addresses.is_public(ip_address(address))


@pytest.mark.parametrize("address", ["11.0.0.1", "2600::1", "::ffff:11.0.0.1", "64:ff9b::b00:1"])
def test_an_address_on_the_internet_is_public(address):
    assert addresses.is_public(ip_address(address))


def test_a_private_address_is_refused_by_default_and_the_setting_is_named(api, dns):
    dns["hooks.test"] = [["127.0.0.1"]]
    with Receiver() as receiver:
        refused = add(api, f"https://hooks.test:{receiver.server_port}/").json()

    assert (refused["code"], refused["errors"][0]["field"]) == ("private_address", "url")
    assert "MEMSTEWARD_WEBHOOK_NETWORKS" in refused["detail"]


def test_plain_http_is_only_for_networks_that_the_operator_allows(api, dns, monkeypatch):
    dns["hooks.test"] = [["127.0.0.1"]]
    monkeypatch.setattr(addresses, "is_public", lambda address: True)

    assert add(api, "http://hooks.test/").json()["code"] == "not_https"
    assert add(api, "https://hooks.test/").status_code == 201


def test_one_private_address_among_several_is_enough_to_refuse(api, dns, receiver):
    dns["hooks.test"] = [["127.0.0.1", "127.0.0.2"]]
    assert add(api, "https://hooks.test/").json()["code"] == "private_address"


@pytest.mark.parametrize(
    "url",
    [
        *("hooks.test", "ftp://hooks.test/", "https://", "https://hooks.test:99999/", "https://["),
        *("https://a:b@hooks.test/", "https://hooks.test/a\nb", "https://nowhere.test/"),
    ],
)
def test_an_unusable_address_is_refused_by_name(api, dns, receiver, url):
    dns["hooks.test"] = [["127.0.0.1"]]
    assert add(api, url).json()["errors"][0]["field"] == "url"


def test_a_name_that_turns_private_later_is_not_connected_to(api, dns, receiver, settings):
    settings.WEBHOOK_NETWORKS = [ip_network("127.0.0.2")]
    dns["hooks.test"] = [["127.0.0.2"], ["127.0.0.1"]]
    webhook = ok(add(api, f"http://hooks.test:{receiver.server_port}/"))

    assert attempt_of_a_test(api, webhook)["error"] == "private_address"
    assert receiver.received == []


def test_the_address_that_was_checked_is_the_one_connected_to(api, dns, receiver):
    dns["hooks.test"] = [["127.0.0.1"], ["127.0.0.1"], []]
    webhook = ok(add(api, f"http://hooks.test:{receiver.server_port}/in?token=1"))

    assert attempt_of_a_test(api, webhook)["status_code"] == 200
    (received,) = receiver.received
    assert received.headers["host"] == f"hooks.test:{receiver.server_port}"
    assert received.path == "/in?token=1"


def test_a_redirect_is_not_followed(api, dns, receiver):
    dns["127.0.0.1"] = [["127.0.0.1"]]
    with Receiver() as inner:
        receiver.status, receiver.headers = 307, {"Location": inner.url}
        attempt = attempt_of_a_test(api, ok(add(api, receiver.url)))

    assert (attempt["status_code"], attempt["error"], inner.received) == (307, "redirected", [])


@pytest.mark.parametrize(("name", "error"), [("hooks.test", None), ("other.test", "unreachable")])
def test_the_certificate_must_be_the_names_own(api, dns, receiver, monkeypatch, name, error):
    authority = trustme.CA()
    serving, trusting = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.create_default_context()
    authority.issue_cert(name).configure_cert(serving)
    authority.configure_trust(trusting)
    monkeypatch.setattr(transport, "tls_context", lambda: trusting)
    dns["hooks.test"] = [["127.0.0.1"]]

    with Receiver(serving) as secure:
        webhook = ok(add(api, f"https://hooks.test:{secure.server_port}/"))
        assert attempt_of_a_test(api, webhook)["error"] == error
