import pytest
from django.utils.html import strip_tags

from profiles.candidates import Flag
from review import tasks
from review.models import Role, Ruling, Sample
from review.quality.measures import Share, kappa
from tests.support.api import run_scheduler
from tests.support.reviewing import Desk, claim, consent, converse, doubt, reviews
from tests.support.staff import console_url, staff_client


@pytest.fixture
def auditor(project):
    return Desk(staff_client(project, Role.REVIEWER), project, "audits")


def accept(api, food, **options):
    converse(api, [f"I love {food}"], claim(f"I love {food}", food, 0.97), **options)


def drop(api):
    flags = frozenset([Flag.OTHER_PERSON])
    converse(api, ["Well, we love sushi"], claim("we love sushi", "sushi", 0.93, flags=flags))


def figures(auditor, project):
    return auditor.client.get(console_url(project, "quality")).context


def test_a_days_sample_is_drawn_once_and_kept_to_its_size(api, clock):
    api.change_policy(lambda policy: policy["review"].update(audits_per_day=2))
    for food in ("olives", "figs", "ramen"):
        accept(api, food)
    drop(api)

    tasks.tend_queue()
    clock.advance(hours=1)
    tasks.tend_queue()
    assert sorted(Sample.objects.values_list("audited", flat=True)) == ["accept", "accept", "drop"]


def test_nothing_is_drawn_twice_nor_anything_sensitive_or_written_directly(api, project, reviewer):
    consent(api, "health")
    converse(api, ["I have asthma"], claim("I have asthma", "asthma", 0.97, "basic.health"))
    api.write("preference.food", "ramen")
    accept(api, "olives")
    drop(api)

    for _ in range(2):
        reviewer.post(console_url(project, "quality"))
    assert list(Sample.objects.values_list("field", flat=True)) == ["preference.food"] * 2


@pytest.mark.parametrize("make", [lambda api: accept(api, "sushi"), drop])
def test_a_card_does_not_tell_how_it_was_decided(api, auditor, make):
    make(api)
    tasks.tend_queue()

    assert "love sushi</mark>" in auditor.open().text
    card = strip_tags(auditor.text.partition("<article")[2])
    assert "drawn at random" in card
    for clue in ("97%", "93%", "Automatic", "accept", "drop", "Current value", "profile"):
        assert clue not in card


def test_verdicts_give_precision_and_a_wrong_accept_goes_out_of_use(api, project, auditor):
    for food in ("olives", "figs", "ramen", "tacos"):
        accept(api, food)
    tasks.tend_queue()

    auditor.open()
    while auditor.card:
        auditor.do("reject" if auditor.value == "figs" else "approve", reason="not_real")
    assert figures(auditor, project)["overall"]["accept"] == Share(3, 4)
    assert api.values("rejected") == ["figs"]


def test_undoing_a_verdict_restores_the_memory_and_the_sample(api, project, auditor):
    accept(api, "olives")
    tasks.tend_queue()

    assert auditor.open().do("reject").undo().value == "olives"
    assert api.values() == ["olives"]
    assert figures(auditor, project)["overall"]["accept"].total == 0


def test_a_memory_is_judged_as_it_was_and_a_later_correction_stands(api, auditor):
    accept(api, "olives")
    tasks.tend_queue()
    api.patch(f"memories/{api.memories()[0]['id']}", value="figs", version=1)

    assert "figs" not in auditor.open().text
    auditor.do("reject")
    assert api.values() == ["figs"]


def test_a_colleague_audits_a_decision_and_a_third_look_settles_it(api, project, desk, auditor):
    doubt(api)
    desk.open().do("approve")
    tasks.tend_queue()

    assert desk.open().card is None
    assert desk.open(item=Sample.objects.get().id).do("approve").response.status_code == 409
    desk.open()
    auditor.open().do("reject")
    assert Ruling.objects.audits().get().original.reviewer == desk.client.user
    assert figures(auditor, project)["overall"]["decision"] == Share(0, 1)
    assert api.values() == ["olives"]
    assert [item["cause"] for item in reviews(api)] == ["audit_disagreed"]


def test_a_sampled_drop_lapses_with_its_turn(api, clock, auditor):
    api.change_policy(lambda policy: policy.setdefault("limits", {}).update(raw_turn_ttl="1d"))
    drop(api)
    tasks.tend_queue()
    assert auditor.open().card

    clock.advance(days=2)
    run_scheduler()
    assert "Nothing is waiting here" in auditor.open().text


def test_the_statistics_match_their_textbook_values():
    assert (Share(8, 10).low, Share(8, 10).high) == pytest.approx((0.490, 0.943), abs=0.001)
    assert (Share(0, 0).value, Share(0, 0).low, Share(0, 0).high) == (None, 0, 1)
    table = {(True, True): 20, (True, False): 5, (False, True): 10, (False, False): 15}
    assert kappa(pair for pair, n in table.items() for _ in range(n)) == pytest.approx(0.4)
    assert kappa([(True, True)]) is None
