from datetime import timedelta
from uuid import uuid4

import pytest
from django.utils import timezone

from profiles.holdouts import withheld_fields
from profiles.models import Holdout
from review.insights import experiments
from review.insights.experiments import Participant, Verdict
from review.models import Finding
from tests.review.insights.visits import PETS, SIZE, enrol, start, visit
from tests.support.api import Api, ok
from tests.support.staff import console_url


def test_with_no_holdout_running_recall_makes_no_query_for_one(api, django_assert_num_queries):
    project = api.project
    with django_assert_num_queries(0):
        assert withheld_fields(project, uuid4()) == []

    ok(api.post(f"insights/holdouts/{start(api)['id']}/stop"))
    project.refresh_from_db()
    withheld_fields(project, uuid4())
    with django_assert_num_queries(0):
        assert not any(withheld_fields(project, uuid4()) for _ in range(50))


def test_each_user_stays_in_one_arm_until_the_last_day(api, seeded, clock):
    users = enrol(api, 12)
    start(api)

    def without():
        return {user for user in users if "cat" not in visit(api, user)["context"]}

    held_out = without()
    assert 0 < len(held_out) < 12
    assert without() == held_out
    clock.advance(days=7)
    assert without() == set()


def test_stopping_gives_the_memory_back_and_no_verdict(api, seeded, table):
    users = enrol(api, 8)
    holdout = start(api)
    assert not all("cat" in visit(api, user)["context"] for user in users)

    ok(api.post(f"insights/holdouts/{holdout['id']}/stop"))

    assert all("cat" in visit(api, user)["context"] for user in users)
    (row,) = table("holdouts")
    assert (row["state"], row["verdict"], row["effect"]) == ("stopped", "not_enough_data", None)
    assert api.post(f"insights/holdouts/{holdout['id']}/stop").status_code == 409


def test_holding_out_all_memory_still_gives_hard_limits(api, seeded):
    users = enrol(api, 8)
    enrol(api, 8, "preference.avoid", "peanuts", polarity="negative")
    enrol(api, 8, "preference.reply_style", "short")
    start(api, "*")

    contexts = [visit(api, user)["context"] for user in users]

    assert not all("cat" in context for context in contexts)
    assert all("peanuts" in context and "short" in context for context in contexts)


@pytest.mark.parametrize(
    ("design", "status", "named"),
    [
        ({"field": "basic.allergy"}, 422, "field"),
        ({"field": "preference.instruction"}, 422, "field"),
        ({"field": "basic.nothing"}, 422, "field"),
        ({"field": SIZE}, 409, "field"),
        ({"share": 0.9}, 400, "share"),
        ({"margin": "NaN"}, 400, "margin"),
        ({"days": 0}, 400, "days"),
    ],
)
def test_an_unsound_holdout_is_refused(api, design, status, named):
    start(api, SIZE)
    answer = api.post("insights/holdouts", **{"field": PETS, "days": 7} | design)

    assert (answer.status_code, answer.json()["errors"][0]["field"]) == (status, named)
    assert api.project.holdouts.count() == 1


def test_a_key_that_only_reads_insights_cannot_start_one(project):
    reader = Api(project, scopes=["insights"])
    assert reader.get("insights/holdouts").status_code == 200
    assert reader.post("insights/holdouts", field=PETS, days=7).status_code == 403


def test_a_planted_effect_is_recovered_and_a_confounded_field_is_not_credited(
    api, seeded, clock, table, field_row
):
    """Sizes add 30 points. Pets add nothing, but their owners are easier to please."""
    owners = enrol(api, 80)
    moods = {user: seeded.uniform(0.4, 0.7) for user in owners}
    moods |= {user: seeded.uniform(0.1, 0.3) for user in enrol(api, 30, SIZE, "XXL", "other")}
    enrol(api, 80, SIZE, "XXL")
    start(api, SIZE)
    for user, mood in moods.items():
        for _ in range(seeded.choice([2, 3, 7])):
            answer = visit(api, user)
            helpful = seeded.random() < mood + 0.3 * ("XXL" in answer["context"])
            signal = "helpful" if helpful else "unhelpful"
            ok(api.post("feedback", recall_id=answer["id"], signal=signal))

    (running,) = table("holdouts")
    assert (running["state"], running["effect"], running["rate_given"]) == ("running", None, None)
    assert running["users_given"] + running["users_withheld"] == 110
    clock.advance(days=7)

    size, pets = field_row(SIZE), field_row(PETS)
    assert size["verdict"] == "helps"
    assert size["low"] < 0.3 < size["high"]
    assert pets["association"] > 0.2
    assert (pets["verdict"], pets["effect"]) == ("association_only", None)

    # Pets change no reply, so under any other draw of the arms these users would have rated just
    # the same: each draw is a whole holdout of that field.
    real = api.project.holdouts.get()
    people = experiments.participants(api.project, PETS, "", real.started_at, real.ends_at)
    findings = [finding(people) for _ in range(2000)]
    verdicts = [experiments.verdict_of(each) for each in findings if experiments.effect_of(each)]
    assert len(verdicts) > 1900
    assert 0 < verdicts.count(Verdict.HELPS) / len(verdicts) <= 0.025
    assert (verdicts.count(Verdict.HELPS) + verdicts.count(Verdict.HARMS)) / len(verdicts) <= 0.05


def finding(people, family=1, **design):
    holdout = Holdout(**{"share": 0.5, "margin": 0.05} | design)
    arms = experiments.arms_of(holdout, people)
    return Finding(holdout=holdout, arms=arms, family=family, is_final=True)


def test_an_event_counts_only_between_a_users_entry_and_the_last_day(api, seeded, clock, table):
    users = enrol(api, 80)
    start(api, event_type="return", fewer_is_better=True)
    with_it = []
    for number, user in enumerate(users):
        if number % 8 == 0:
            api.event("before entering", "return", user, wait=False)
        if "cat" in visit(api, user)["context"]:
            with_it.append(user)
        else:
            api.event("after", "return", user, wait=False)
    api.event("of another type", "order", with_it[0], wait=False)
    clock.advance(days=7)
    api.event("too late", "return", with_it[1], wait=False)

    (row,) = table("holdouts")

    assert (row["rate_given"], row["rate_withheld"], row["verdict"]) == (0, 1, "helps")
    assert row["users_given"] == len(with_it)
    ok(api.post("erasures", user_id=with_it[0]))
    api.subject(with_it[1]).recalls.all().delete()
    clock.advance(hours=1)
    assert table("holdouts") == [row]


@pytest.mark.parametrize(
    ("users", "lift", "family", "verdict"),
    [
        (400, 0.1, 1, Verdict.HELPS),
        (400, -0.1, 1, Verdict.HARMS),
        (400, 0.01, 1, Verdict.NEGLIGIBLE),
        (30, 0.01, 1, Verdict.NOT_ENOUGH_DATA),
        (29, 0.4, 1, Verdict.NOT_ENOUGH_DATA),
        (100, 0.07, 1, Verdict.HELPS),
        (100, 0.07, 20, Verdict.NOT_ENOUGH_DATA),
    ],
)
def test_the_verdict_follows_the_interval(users, lift, family, verdict):
    arm = {"size": users, "mean": 0.5, "variance": 0.04}
    arms = {"given": arm | {"mean": 0.5 + lift}, "withheld": arm}
    found = Finding(holdout=Holdout(margin=0.05), arms=arms, family=family, is_final=True)
    assert experiments.verdict_of(found) == verdict


def test_stopped_and_recent_holdouts_share_the_error_rate(api, clock, table):
    start(api, "basic.home")
    clock.advance(days=100)
    ok(api.post(f"insights/holdouts/{start(api, SIZE)['id']}/stop"))
    clock.advance(days=10)
    start(api)

    assert (table("holdouts")[0]["family"], table("holdouts")[0]["confidence"]) == (2, 0.975)


def test_raters_who_do_not_split_as_planned_are_pointed_out(seeded):
    people = [Participant(uuid4(), 1, None) for _ in range(400)]
    even = finding(people)
    silent = [p for n, p in enumerate(people) if n % 2 or not even.holdout.holds_out(p.subject_id)]

    assert not experiments.is_lopsided(even)
    assert experiments.is_lopsided(finding(silent, id=even.holdout.id))


def test_the_time_needed_follows_the_pace_of_new_users():
    now, fortnight = timezone.now(), timedelta(days=14)

    def plan(arrived_over):
        times = [now - fortnight + arrived_over * n / 280 for n in range(280)]
        people = [Participant(uuid4(), n % 2, at) for n, at in enumerate(times)]
        return experiments.plan_from(people, now - fortnight, now, 0.5, 0.1, 1)

    steady, regulars_only = plan(fortnight), plan(timedelta(days=2))
    assert steady.users_needed == pytest.approx(785, abs=5)
    assert steady.days_needed == pytest.approx(steady.users_needed / 20, abs=1)
    assert regulars_only.days_needed is None


def test_an_analyst_plans_starts_and_stops_a_holdout(api, analyst, project):
    for number, user in enumerate(enrol(api, 10)):
        visit(api, user, "helpful" if number % 2 else "unhelpful")
    url = console_url(project, "new_holdout")
    design = {"field": PETS, "share": 30, "margin": 10, "days": 14}
    needs = ok(api.get("insights/holdouts/plan", field=PETS, share=0.3, margin=0.1))

    assert f"About {needs['days_needed']} days" in analyst.post(url, design).text
    assert not project.holdouts.exists()
    assert "basic.allergy" not in analyst.get(url).text

    page = analyst.post(url, design | {"start": ""}, follow=True).text
    holdout = project.holdouts.get()
    assert (holdout.share, holdout.margin, holdout.is_running) == (0.3, 0.1, True)
    assert "Day 1 of 14" in page
    page = analyst.post(console_url(project, "stop_holdout", holdout.id), follow=True).text
    assert "gives no verdict" in page
