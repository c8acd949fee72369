import pytest

from profiles.recall import log
from tests.support.llm_server import LlmServer


@pytest.fixture
def deferred_log():
    """As in a web process: entries wait for a flush."""
    log.deferred.set()
    yield log
    log.deferred.clear()
    log.flush()


@pytest.fixture
def llm():
    with LlmServer() as server:
        yield server
