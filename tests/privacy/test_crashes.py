"""A worker is killed at each step, and the next one finishes the erasure."""

import os
import signal

import pytest
from django.db import connections

from privacy.erasure import ledger, partitions, tokens, workflow
from privacy.models import Erasure
from profiles.sealing import Keyring
from tests.support.api import ok, run_worker
from tests.support.erasing import claims_of, readable, sealed_rows, state_of

# Besides the end of each step: between two stores, where a step is half done.
HALFWAY = {
    "new keys stored": (Keyring, "commit", Erasure.Step.DELETE),
    "partition emptied": (partitions, "_truncate", Erasure.Step.VECTORS),
    "ledger file written": (ledger, "write", Erasure.Step.SIGN),
}


def then_die(function):
    def dying(*arguments):
        function(*arguments)
        os.kill(os.getpid(), signal.SIGKILL)

    return dying


def arm(point):
    if point in workflow.STEPS:
        workflow.STEPS[point] = then_die(workflow.STEPS[point])
        return
    owner, name, step = HALFWAY[point]
    take_step = workflow.STEPS[step]

    def armed(erasure):
        setattr(owner, name, then_die(getattr(owner, name)))
        take_step(erasure)

    workflow.STEPS[step] = armed


def run_until_killed(erasure_id, point):
    connections.close_all()
    if (pid := os.fork()) == 0:
        try:
            arm(point)
            workflow.run(erasure_id, wait=True)
        finally:
            os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == -signal.SIGKILL


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("whole", [True, False], ids=["subject", "memory"])
def test_an_erasure_completes_wherever_its_worker_is_killed(api, whole):
    for number, point in enumerate((*workflow.STEPS, *HALFWAY)):
        user_id, turn = f"user at {point}", f"What is {number} squared?"
        home = api.write("basic.home", "Lyon", user_id=user_id)
        job = api.write("basic.employer", "Acme", user_id=user_id, text="Works at Acme in Lyon")
        api.say(turn, user_id=user_id)
        backup = sealed_rows()
        scope = {} if whole else {"scope": "memory", "memory_ids": [home["id"]]}
        started = ok(api.post("erasures", user_id=user_id, **scope))

        run_until_killed(started["id"], point)
        workflow.run(started["id"], wait=True)
        run_worker()

        erasure = state_of(api, started)
        assert erasure["status"] == "complete", point
        assert claims_of(erasure)["counts"]["postgres"]["profiles_memory"] == 1 + whole
        assert "Lyon" not in readable() + readable(backup), point
        assert (turn in readable()) is not whole
        recalled = api.recall("Acme", user_id=user_id)["memories"]
        assert [memory["id"] for memory in recalled] == ([] if whole else [job["id"]])
        keys = api.client.get("/.well-known/jwks.json").json()["keys"]
        assert tokens.check_ledger(ledger.stored(), keys, erasure["receipt"])


def test_the_sweep_sends_an_erasure_that_the_broker_lost(api, redis_client):
    ok(api.post("erasures", user_id="ada"))
    redis_client.delete("erasure")

    workflow.sweep()
    workflow.sweep()

    assert redis_client.llen("erasure") == 1
