import pytest

from profiles.recall import log


@pytest.fixture
def deferred_log():
    """As in a web process: entries wait for a flush."""
    log.deferred.set()
    yield log
    log.deferred.clear()
    log.flush()
