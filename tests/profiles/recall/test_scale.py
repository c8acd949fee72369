import pytest
from django.db import connection

from benchmarks import exact, population
from profiles.recall import snapshots


def test_among_many_users_with_like_facts_each_gets_their_exact_top_five(api):
    people = population.load(api.project, subjects=100, memories=50)
    query = "Where can I get good ramen in Lisbon?"
    for person in people[::20]:
        expected = exact.top_five(person, query, api.project.policy)
        found = api.recall(query, user_id=person.user_id, min_relevance=0)["memories"]
        assert [memory["id"] for memory in found] == expected


def test_a_rare_token_comes_first_among_five_hundred_memories(api):
    (person,) = population.load(api.project, subjects=1, memories=500)
    locker = api.remember("My locker is K-4471", user_id=person.user_id)
    assert api.recall("K-4471", user_id=person.user_id)["memories"][0]["id"] == locker["id"]


@pytest.mark.parametrize("few_quotes", [2, 3, 150])
def test_all_of_a_memorys_evidence_is_given_however_much_there_is(api, monkeypatch, few_quotes):
    monkeypatch.setattr(snapshots, "FEW_QUOTES", few_quotes)
    for session_id in ("a", "b", "c"):
        jazz = api.write("preference.media", "jazz", session_id=session_id)
    (found,) = api.recall("jazz")["memories"]
    assert len(found["evidence"]) == 3
    assert found["evidence"] == api.memory(jazz)["evidence"]


def test_postgres_stops_planning_the_query_that_opens_a_subject(api):
    def plans():
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT custom_plans FROM pg_prepared_statements WHERE statement = %s",
                [snapshots.EVERY_MEMORY.compiled[0]],
            )
            return cursor.fetchall()

    for person in population.load(api.project, subjects=12, memories=50):
        before = plans()
        api.recall("jazz", user_id=person.user_id)
    assert plans() == before != []
