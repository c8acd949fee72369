import threading

import pytest

from profiles.extraction.llm_endpoints import set_endpoint
from profiles.recall.polishing import THREAD_NAME
from tests.support.llm_server import completion

pytestmark = pytest.mark.django_db(transaction=True)

POLISHED = "The user lives in Lisbon and likes jazz."


@pytest.fixture
def home(api, llm):
    set_endpoint(api.project, base_url=llm.url, model="sample-model")
    llm.replies = [completion({"summary": POLISHED})]
    api.write("preference.media", "jazz")
    return api.write("basic.home", "Lisbon")


def settled(api):
    api.recall("hello there, friend")
    for thread in threading.enumerate():
        if thread.name == THREAD_NAME:
            thread.join()
    return api.recall("hello there, friend")


def test_no_summary_is_sent_to_the_model_unless_the_policy_asks(api, llm, home):
    assert settled(api)["profile"]["summary"] == "Lives in Lisbon. Likes jazz."
    assert llm.requests == []


def test_a_polished_summary_is_made_once_and_dies_with_any_of_its_facts(api, llm, home):
    api.change_policy(lambda policy: policy["recall"].update(polish_summary=True))
    answer = settled(api)
    assert (answer["profile"]["summary"], POLISHED in answer["context"]) == (POLISHED, True)
    settled(api)
    api.delete(f"memories/{home['id']}")
    assert "Lisbon" not in str([api.recall("hello there, friend"), settled(api)])
    assert len(llm.requests) == 1
