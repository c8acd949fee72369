import pytest

from profiles.extraction.llm_endpoints import set_endpoint
from tests.support.llm_server import LlmServer


@pytest.fixture
def llm():
    with LlmServer() as server:
        yield server


@pytest.fixture
def endpoint(project, llm):
    return set_endpoint(project, base_url=llm.url, model="sample-model", api_key="sample-key")
