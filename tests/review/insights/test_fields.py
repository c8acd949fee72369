import csv
import io

import pytest
from django.conf import settings
from django.utils import timezone

from review import tasks
from review.insights import rollups, upkeep
from review.insights.reports.listing import TABLES
from tests.review.insights.visits import PETS, SIZE, enrol, visit
from tests.support.api import Api, ok, run_worker
from tests.support.staff import console_url


def downloaded(client, project, name, **filters):
    answer = client.get(console_url(project, "insights_csv", name), filters)
    return list(csv.DictReader(io.StringIO(answer.getvalue().decode("utf-8-sig"))))


def test_a_field_is_followed_from_proposal_to_correction(api, field_row):
    owners = enrol(api, 12)
    doubts = enrol(api, 10, value="a dog", prefix="doubtful", confidence=0.6)
    for number, user in enumerate(owners):
        visit(api, user, "helpful" if number < 9 else "unhelpful")
        visit(api, user)
    for user in enrol(api, 12, SIZE, "XXL", "other"):
        visit(api, user, "helpful", "unhelpful")
    for memory in list(owners.values())[:10]:
        ok(api.patch(f"memories/{memory['id']}", value="a rabbit", version=memory["version"]))
    first = next(iter(doubts.values()))
    ok(api.post(f"reviews/{first['id']}/decision", action="approve", version=first["version"]))

    row = field_row(PETS)

    counts = ("proposed", "accepted", "recalls", "injected", "ratings", "corrected", "deleted")
    assert [row[name] for name in counts] == [22, 13, 24, 24, 12, 10, 0]
    assert (row["coverage"], row["helpful_with"], row["helpful_without"]) == (0.5, 0.75, 0)
    assert row["tokens"] == pytest.approx(row["tokens_each"] * 24) != 0
    assert (row["verdict"], row["hidden"]) == ("association_only", ["review_seconds"])


def test_the_scheduled_task_keeps_the_api_within_a_minute(api, clock):
    def recalls():
        return ok(api.get("insights/fields", field=PETS))["results"][0]["recalls"]

    users = enrol(api, 10)
    every = settings.CELERY_BEAT_SCHEDULE["refresh-insights"]
    assert (every["task"], recalls()) == (tasks.refresh_insights.name, 0)
    assert every["schedule"] <= 30
    for expected in (10, 20):
        for user in users:
            visit(api, user)
        clock.advance(seconds=every["schedule"])
        tasks.refresh_insights()
        tasks.refresh_insights()
        assert recalls() == expected


def test_a_late_rating_counts_on_its_recalls_day(api, clock, field_row):
    answers = [visit(api, user) for user in enrol(api, 10)]
    day = timezone.now().date()
    clock.advance(days=3)
    assert field_row(PETS, end=day)["ratings"] == 0

    for answer in answers:
        ok(api.post("feedback", recall_id=answer["id"], signal="helpful"))

    assert field_row(PETS, end=day)["ratings"] == 10
    assert field_row(PETS, start=timezone.now().date())["ratings"] == 0


def test_a_backlog_of_days_is_counted_newest_first_in_several_runs(api, clock):
    api.write(PETS, "a cat")
    for _ in range(3):
        clock.advance(days=1)
        visit(api, "ada")

    assert rollups.refresh(api.project, seconds=0)
    assert {tally.day for tally in api.project.tallies.all()} == {timezone.now().date()}
    assert not rollups.refresh(api.project)
    assert api.project.tallies.values("day").distinct().count() == 4


def test_a_slow_count_of_the_last_day_is_followed_by_a_rest(api, monkeypatch):
    def served():
        return api.project.tallies.filter(metric="served", scene="", language="").get().count

    monkeypatch.setattr(upkeep, "SLOW_SECONDS", 0)
    monkeypatch.setattr(upkeep, "REST", 100_000)
    api.write(PETS, "a cat")
    visit(api, "ada")
    while upkeep.take_turn(api.project, seconds=0):
        pass
    visit(api, "ada")
    assert (upkeep.take_turn(api.project, seconds=0), served()) == (False, 1)
    rollups.refresh(api.project)
    assert served() == 2


def test_nine_busy_users_stay_hidden_however_their_visits_are_spread(api, clock, field_row):
    users = enrol(api, 9)
    for scene in ("shop", "support", "shop"):
        clock.advance(days=1)
        for user in users:
            visit(api, user, "helpful", scene=scene)
    row = field_row(PETS)
    assert (row["recalls"], row["ratings"], row["verdict"]) == (None, None, "not_enough_data")
    assert {"recalls", "ratings", "coverage", "tokens", "helpful_with"} <= set(row["hidden"])

    clock.advance(days=1)
    api.write(PETS, "a cat", "tenth")
    visit(api, "tenth", scene="shop")

    assert (field_row(PETS)["recalls"], field_row(PETS)["ratings"]) == (28, None)
    assert field_row(PETS, scene="shop")["recalls"] == 19
    assert field_row(PETS, scene="support")["recalls"] is None


def test_filters_hide_the_same_in_the_page_the_csv_and_the_api(api, analyst, project, field_row):
    for number, user in enumerate(enrol(api, 13)):
        for _ in range(3):
            visit(api, user, language="zh" if number < 3 else "en")

    assert [field_row(PETS, language=each)["recalls"] for each in ("", "en", "zh")] == [
        39,
        30,
        None,
    ]
    for language, expected in (("en", "30"), ("zh", "")):
        (row,) = downloaded(analyst, project, "fields", field=PETS, language=language)
        page = analyst.get(console_url(project, "insights_field", PETS), {"language": language})
        assert row["recalls"] == expected
        assert ("recalls" in row["hidden"].split()) == (not expected)
        assert ('<td class="number">30</td>' in page.text) == bool(expected)
        assert '<td class="number">9</td>' not in page.text


def test_no_table_gives_a_figure_of_a_handful_of_users(api, table):
    for user, memory in enrol(api, 3, confidence=0.6).items():
        ok(api.post(f"reviews/{memory['id']}/decision", action="approve", version=1))
        visit(api, user, "helpful", "asked_again")
    ok(api.post("erasures", user_id="user-0"))

    for name in TABLES:
        for row in table(name):
            figures = [
                v for key, v in row.items() if type(v) in (int, float) and key != "threshold"
            ]
            assert not any(figures), (name, row)


def test_erasing_a_user_removes_their_tallies(api, field_row):
    for user in enrol(api, 3):
        visit(api, user, "helpful")
    field_row(PETS)
    subject_id = api.subject("user-0").id
    assert api.project.tallies.filter(subject=subject_id).exists()

    ok(api.post("erasures", user_id="user-0"))
    field_row(PETS)
    run_worker()
    field_row(PETS)

    assert not api.project.tallies.filter(subject=subject_id).exists()
    assert api.project.tallies.filter(subject=api.subject("user-1")).exists()


def test_erasing_one_memory_does_not_take_its_user_out_of_past_days(api, clock, field_row):
    doomed = api.write(SIZE, "XXL", "user-0")
    for user in enrol(api, 10):
        visit(api, user)
        clock.advance(hours=5)
    clock.advance(days=2)
    assert field_row(PETS)["recalls"] == 10

    api.delete(f"memories/{doomed['id']}")
    run_worker()

    assert api.project.erasures.get().status == "complete"
    assert field_row(PETS)["recalls"] == 10


def test_another_projects_traffic_is_not_counted(api, outsider, field_row):
    theirs = Api(outsider.user.memberships.get().project)
    for user in enrol(theirs, 10):
        visit(theirs, user)
    tasks.refresh_insights()

    assert ok(theirs.get("insights/fields", field=PETS))["results"][0]["recalls"] == 10
    assert field_row(PETS)["recalls"] == 0


def test_text_stays_text_in_a_spreadsheet_and_a_page(api, analyst, project):
    label = {"en": "=1+1 <b>", "zh": "宠物"}
    api.change_policy(lambda policy: policy["profile_schema"]["basic"]["pets"].update(label=label))

    assert downloaded(analyst, project, "fields", field=PETS)[0]["label"] == "'=1+1 <b>"
    page = analyst.get(console_url(project, "insights_field", PETS), {"scene": "<i>"}).text
    assert "=1+1 &lt;b&gt;" in page
    assert "<i>" not in page


def test_long_tables_come_in_pages(api):
    first = ok(api.get("insights/field-trend"))
    second = ok(api.client.get(first["next"]))
    rows = first["results"] + second["results"]
    assert len({(row["field"], row["date"]) for row in rows}) == 200


@pytest.mark.parametrize(
    ("filters", "named"),
    [
        ({"start": "2026-03-02", "end": "2026-03-01"}, "start"),
        ({"start": "2020-01-01"}, "start"),
        ({"end": "0001-01-01"}, "end"),
        ({"end": "soon"}, "end"),
        ({"language": "fr"}, "language"),
        ({"scene": "a\0b"}, "scene"),
        ({"field": "basic.nothing"}, "field"),
    ],
)
def test_faulty_filters_are_named(api, analyst, project, filters, named):
    assert api.get("insights/fields", **filters).json()["errors"][0]["field"] == named
    assert analyst.get(console_url(project, "insights"), filters).status_code == 400
    assert analyst.get(console_url(project, "insights_csv", "fields"), filters).status_code == 400
