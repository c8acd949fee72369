import pytest

from profiles.extraction.llm_endpoints import endpoint_of
from tests.support.llm_server import LlmServer, claim, claims, error
from tests.support.staff import console_url

FINDS_LISBON = claims(claim("I live in Lisbon", "basic.home", "Lisbon"))


@pytest.fixture
def llm():
    with LlmServer() as server:
        server.will(FINDS_LISBON)
        yield server


def save(admin, project, llm, **fields):
    usual = {"base_url": llm.url, "model": "small", "api_key": "sample-key", "timeout": 5}
    return admin.post(console_url(project, "llm"), usual | fields, follow=True)


def test_saving_tests_the_endpoint_and_never_shows_its_key(project, admin, llm):
    page = save(admin, project, llm)

    assert "found facts in a sample" in page.text
    assert llm.headers[-1]["authorization"] == "Bearer sample-key"
    assert "sample-key" not in page.text
    assert "sample-key" not in save(admin, project, llm, model="").text


def test_an_empty_key_keeps_the_stored_one_but_not_for_a_new_address(project, admin, llm):
    save(admin, project, llm)
    save(admin, project, llm, api_key="", model="large")
    assert llm.headers[-1]["authorization"] == "Bearer sample-key"

    page = save(admin, project, llm, api_key="", base_url=f"{llm.url}/elsewhere")
    assert "Enter the API key again" in page.text
    assert endpoint_of(project).base_url == llm.url


def test_a_failure_is_named_until_a_test_passes(project, admin, llm):
    llm.will(error(401), FINDS_LISBON)
    save(admin, project, llm)
    assert "did not accept the API key" in admin.get(console_url(project, "llm")).text

    assert "Failing" not in admin.post(console_url(project, "check_llm"), follow=True).text


def test_removing_it_goes_back_to_the_built_in_model(project, admin, llm):
    save(admin, project, llm)
    admin.post(console_url(project, "remove_llm"))
    assert endpoint_of(project) is None


def test_the_playground_uses_it_and_says_when_it_fails(project, admin, llm):
    save(admin, project, llm)
    llm.will(error(429))

    page = admin.post(console_url(project, "playground"), {"conversation": "I live in Porto."})
    assert "The provider is limiting requests" in page.text
