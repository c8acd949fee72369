"""Any order of writes, replays, corrections, answers and deletions keeps the invariants."""

from itertools import count

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from profiles.models import Change
from tests.support.api import EVERY_STATUS, run_scheduler

STRENGTH = {"confirmed": 2, "stated": 2, "event": 1, "agent": 1, "observed": 0, "inferred": 0}
VALUES = {"basic.home": ["Leeds", "York", "Hull"], "preference.food": ["figs", "plums"]}
claims = st.sampled_from([(field, value) for field in VALUES for value in VALUES[field]])
picks = st.integers(0, 20)
sessions = st.sampled_from(["s1", "s2", "s3", "s4"])


def test_the_write_path_holds_its_invariants(api, clock):
    users, serial = count(), count()

    class Profile(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.user = f"user-{next(users)}"
            self.sent = []
            self.deleted_ids = set()
            self.memories = []

        def send(self, path, **body):
            answer = api.post(path, user_id=self.user, **body)
            assert answer.status_code in (200, 201, 422), answer.content
            return answer

        @rule(
            claim=claims,
            source=st.sampled_from(list(STRENGTH)),
            confidence=st.sampled_from([0.6, 0.8, 1]),
            polarity=st.sampled_from(["positive", "positive", "negative"]),
            scene=st.sampled_from([None, None, "work"]),
            session_id=sessions,
            hours_late=st.sampled_from([0, 0, 5, 500]),
        )
        def write(self, claim, hours_late, **options):
            at = clock.ago(hours=hours_late)
            self.send("memories", field=claim[0], value=claim[1], at=at, **options)
            stronger = [
                memory["id"]
                for memory in self.memories
                if memory["status"] == "active"
                and STRENGTH[memory["source"]] > STRENGTH[options["source"]]
            ]
            assert set(stronger) <= {memory["id"] for memory in api.memories(user_id=self.user)}

        @rule(city=st.sampled_from(VALUES["basic.home"]), session=sessions, hours_late=picks)
        def chat(self, city, session, hours_late):
            message = {"role": "user", "content": f"I live in {city}."}
            message |= {"id": f"m{next(serial)}", "at": clock.ago(hours=hours_late)}
            self.deliver("messages", messages=[message], session_id=session)

        @rule(claim=claims, kind=st.sampled_from(["facts", "derived"]), session=sessions)
        def event(self, claim, kind, session):
            body = {"id": f"e{next(serial)}", "type": "sync", kind: dict([claim])}
            self.deliver("events", session_id=session, **body)

        def deliver(self, path, **body):
            self.send(path, wait=True, **body)
            self.sent.append((path, body))

        @precondition(lambda self: self.sent)
        @rule(pick=picks)
        def replay(self, pick):
            path, body = self.sent[pick % len(self.sent)]
            self.send(path, wait=True, **body)
            assert api.memories(EVERY_STATUS, self.user) == self.memories

        @precondition(lambda self: self.memories)
        @rule(pick=picks, value=picks)
        def correct(self, pick, value):
            memory = self.memories[pick % len(self.memories)]
            values = VALUES.get(memory["field"], ["something"])
            change = {"version": memory["version"], "value": values[value % len(values)]}
            assert api.patch(f"memories/{memory['id']}", **change).status_code in (200, 409)

        @precondition(lambda self: self.memories)
        @rule(pick=picks)
        def delete(self, pick):
            memory = self.memories[pick % len(self.memories)]
            assert api.delete(f"memories/{memory['id']}").status_code == 204
            self.deleted_ids.add(memory["id"])

        @rule(answer=st.sampled_from(["yes", "no"]))
        def answer(self, answer):
            for question in api.questions(self.user)[:1]:
                api.answer(question, answer)

        @rule(hours=st.sampled_from([2, 200, 2000]))
        def wait(self, hours):
            clock.advance(hours=hours)
            run_scheduler()

        @invariant()
        def holds(self):
            self.memories = api.memories(EVERY_STATUS, self.user)
            active = [memory for memory in self.memories if memory["status"] == "active"]
            homes = [memory["scene"] for memory in active if memory["field"] == "basic.home"]
            assert len(homes) == len(set(homes))
            assert not self.deleted_ids & {memory["id"] for memory in self.memories}
            for memory in active:
                assert memory["evidence"]
                assert Change.objects.filter(memory_id=memory["id"], new_status="active").exists()
                total = sum(each["amount"] for each in memory["adjustments"])
                assert abs(total - memory["confidence"]) < 1e-6

    quick = settings(
        max_examples=15,
        stateful_step_count=25,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(Profile, settings=quick)
