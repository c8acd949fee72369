from ipaddress import ip_network

import pytest

from tests.support.receiver import Receiver


@pytest.fixture
def receiver(settings):
    """With the operator's leave to reach it."""
    settings.WEBHOOK_NETWORKS = [ip_network("127.0.0.1")]
    with Receiver() as server:
        yield server
