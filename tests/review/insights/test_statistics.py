import numpy as np
import pytest
import statsmodels.api as sm
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.power import NormalIndPower
from statsmodels.stats.proportion import (
    confint_proportions_2indep,
    proportion_confint,
    proportions_ztest,
)
from statsmodels.stats.weightstats import CompareMeans

from review.insights import statistics
from review.insights.statistics import Curve, Moments, difference


@pytest.fixture
def draw():
    return np.random.default_rng(5)


def moments(values):
    return Moments.of(list(map(float, values)))


@pytest.mark.parametrize(("successes", "trials"), [(0, 10), (7, 10), (10, 10), (333, 1000)])
def test_wilson_agrees_with_statsmodels(successes, trials):
    expected = proportion_confint(successes, trials, method="wilson")
    assert statistics.wilson(successes, trials)[1:] == pytest.approx(expected)


def test_a_clustered_share_has_the_variance_of_a_clustered_regression(draw):
    trials = draw.integers(1, 12, 40)
    users = np.repeat(np.arange(40), trials)
    hits = (draw.random(len(users)) < draw.beta(2, 1, 40)[users]).astype(float)
    fit = sm.OLS(hits, np.ones(len(hits))).fit(cov_type="cluster", cov_kwds={"groups": users})
    effective = hits.mean() * (1 - hits.mean()) / fit.bse[0] ** 2

    found = statistics.clustered_share(list(zip(np.bincount(users, hits), trials, strict=True)))

    assert effective < len(hits) * 0.7
    expected = proportion_confint(hits.mean() * effective, effective, method="wilson")
    assert found == pytest.approx((hits.mean(), *expected))


def test_many_audits_of_ten_users_are_not_many_users():
    assert statistics.clustered_share([(50, 50)] * 10) == statistics.wilson(10, 10)


@pytest.mark.parametrize("error_rate", [0.05, 0.05 / 30])
@pytest.mark.parametrize("sizes", [(30, 30), (600, 30), (5000, 2000)])
def test_a_difference_is_welchs_interval_on_the_padded_arms(draw, sizes, error_rate):
    given, withheld = draw.beta(3, 1, sizes[0]), draw.beta(1, 1, sizes[1])
    padded = CompareMeans.from_data([*given, 0, 1], [*withheld, 0, 1])

    found = difference(moments(given), moments(withheld), error_rate)

    assert found.estimate == pytest.approx(given.mean() - withheld.mean())
    assert found[1:] == pytest.approx(padded.tconfint_diff(error_rate, usevar="unequal"), abs=1e-5)


def test_for_events_it_is_close_to_agresti_and_caffos_interval():
    found = difference(moments([1] * 40 + [0] * 760), moments([0] * 200), 0.05)
    expected = confint_proportions_2indep(40, 800, 0, 200, method="agresti-caffo")
    assert found[1:] == pytest.approx(expected, abs=1e-4)


def test_sharing_the_error_rate_is_bonferronis_adjustment(draw):
    arms = [(draw.random(200) + shift, draw.random(200)) for shift in np.linspace(0, 0.12, 12)]
    arms = [(np.clip(given, 0, 1), withheld) for given, withheld in arms]
    tests = [CompareMeans.from_data([*a, 0, 1], [*b, 0, 1]) for a, b in arms]
    p_values = [test.ttest_ind(usevar="unequal")[1] for test in tests]

    found = [difference(moments(a), moments(b), 0.05 / len(arms)) for a, b in arms]

    rejected = list(multipletests(p_values, method="bonferroni")[0])
    assert [not each.low <= 0 <= each.high for each in found] == rejected
    assert 0 < sum(rejected) < sum(p < 0.05 for p in p_values)


@pytest.mark.parametrize(("rate", "sizes"), [(0.02, (570, 30)), (0.5, (30, 30)), (0.9, (800, 200))])
def test_false_alarms_stay_near_the_stated_rate_for_rare_events_and_small_arms(draw, rate, sizes):
    arms = ([Moments.of((draw.random(n) < rate).tolist()) for n in sizes] for _ in range(2000))
    found = [difference(*pair, 0.05) for pair in arms]
    assert np.mean([not each.low <= 0 <= each.high for each in found]) < 0.06


@pytest.mark.parametrize("share", [0.1, 0.5])
def test_the_users_needed_agree_with_statsmodels(share):
    ratio = (1 - share) / share
    withheld = NormalIndPower().solve_power(0.05 / 0.4, alpha=0.0125, power=0.8, ratio=ratio)
    assert statistics.users_needed(0.16, 0.05, share, 0.0125) == pytest.approx(
        withheld / share, abs=1.5
    )


def test_the_check_of_the_split_agrees_with_statsmodels():
    expected = proportions_ztest(170, 1000, 0.2, prop_var=0.2)[1]
    assert statistics.split_p_value(170, 1000, 0.2) == pytest.approx(expected)


@pytest.mark.filterwarnings("ignore:Perfect separation")
@pytest.mark.parametrize("right", [(10, 22, 31, 39), (40, 40, 40, 40), (0, 0, 40, 40)])
def test_the_calibration_curve_is_a_binomial_glm(right):
    confidence, right = np.array([0.525, 0.675, 0.825, 0.975]), np.array(right)
    counts = np.column_stack([right, 40 - right]) + 0.5 / 4
    design = sm.add_constant(np.log(confidence / (1 - confidence)))
    fit = sm.GLM(counts, design, family=sm.families.Binomial()).fit(tol=1e-12)
    expected = fit.get_prediction([[1, np.log(3)]])

    found = Curve.fit([(c, r, 40) for c, r in zip(confidence, right, strict=True)]).at(0.75)

    assert found == pytest.approx((*expected.predicted_mean, *expected.conf_int()[0]), abs=1e-5)
