import jwt
from django.test import Client

from tests.support.api import EVERY_STATUS, ok, run_worker


def erase(api, user_id="ada", **scope):
    started = ok(api.post("erasures", user_id=user_id, **scope))
    run_worker()
    return ok(api.get(f"erasures/{started['id']}"))


def claims_of(erasure):
    keys = jwt.PyJWKSet.from_dict(Client().get("/.well-known/jwks.json").json())
    key = keys[jwt.get_unverified_header(erasure["receipt"])["kid"]]
    return jwt.decode(erasure["receipt"], key, ["EdDSA"])


def test_erasing_a_user_ends_in_a_receipt_that_the_published_key_verifies(api):
    api.write("basic.home", "Lyon")
    api.say("I live in Lyon")
    api.write("basic.home", "Oslo", user_id="bo")

    erasure = erase(api)

    assert erasure["status"] == "complete"
    claims = claims_of(erasure)
    assert claims["counts"]["postgres"]["profiles_subject"] == 1
    assert all(check["passed"] and check["control_found"] for check in claims["checks"])
    assert api.values(EVERY_STATUS) == []
    assert api.values(user_id="bo") == ["Oslo"]


def test_deleting_a_memory_erases_it_and_leaves_the_rest(api):
    city = api.write("basic.home", "Lyon")
    api.write("preference.food", "olives")
    api.say("I live in Lyon")

    api.delete(f"memories/{city['id']}")
    run_worker()

    [erasure] = ok(api.get("erasures", user_id="ada"))["results"]
    assert claims_of(erasure)["counts"]["postgres"]["profiles_memory"] == 1
    assert api.values(EVERY_STATUS) == ["olives"]
    assert "Lyon" not in api.get("users/export", user_id="ada").content.decode()


def test_withdrawing_consent_erases_the_category(api):
    assert ok(api.post("consents", user_id="ada", grant=["health"]))["granted"] == ["health"]
    api.write("basic.health", "asthma")
    api.write("basic.home", "Lyon")

    answer = ok(api.post("consents", user_id="ada", withdraw=["health"]))

    assert answer["granted"] == []
    assert api.values(EVERY_STATUS) == ["Lyon"]
    run_worker()
    assert ok(api.get(f"erasures/{answer['erasures'][0]['id']}"))["status"] == "complete"
