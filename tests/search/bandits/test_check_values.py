"""Values worked out apart from this code, for n = 10, m = 1, s = 2 and t = 100."""

import numpy as np
import pytest
from scipy import stats

from app.search.bandits.arms import Arms, mean_intervals, picked_mean
from app.search.bandits.bounds import ArmStatistics
from app.search.normal import log_h
from app.search.strategies.registry import STRATEGIES


def bandit(name, bound):
    return STRATEGIES[name](name=name, bound=bound)


def arms(record):
    """The arm in question, and another that holds the record and brings the round to 100."""
    return Arms(*np.array([[10, 89], [1, 0], [9 * 2**2, 88], [2, record], [0, 0], [0, 0]]))


def near(value):
    return pytest.approx(value, abs=1e-6)


def test_the_bounds():
    statistics = ArmStatistics.of(arms(6.0))
    assert statistics.upper_mean()[0] == near(3.055376)
    assert statistics.upper_deviation()[0] == near(4.555226)
    assert statistics.lower_deviation()[0] == near(1.235359)
    assert statistics.subgaussian_deviation()[0] ** 2 == near(8.706093)


@pytest.mark.parametrize(
    ("record", "log_maxsearch", "piucb", "subgaussian_maxsearch"),
    [(6.0, -0.339731, 0.259001, 0.666815), (2.5, 0.745953, 0.673489, 4.520441)],
    ids=["record above the bound, upper sigma", "record below the bound, lower sigma"],
)
def test_the_indices(record, log_maxsearch, piucb, subgaussian_maxsearch):
    def index(name, bound):
        return bandit(name, bound).indices(arms(record))[0]

    assert np.log(index("maxsearch", "gaussian")) == near(log_maxsearch)
    assert index("piucb", "gaussian") == near(piucb)
    assert index("maxsearch", "subgaussian") == near(subgaussian_maxsearch)
    assert stats.norm.ppf(index("piucb", "subgaussian")) == near((1 - record) / 8.706093**0.5)


def test_expected_improvement_does_not_underflow():
    assert log_h(np.array([8.0, 40.0])).tolist() == near([-37.122364, -808.298568])


@pytest.mark.parametrize("seam", [1.0, 1e3])
def test_its_three_forms_meet(seam):
    below, above = log_h(np.array([np.nextafter(seam, 0), seam]))
    assert below == pytest.approx(above, abs=1e-8)


def test_arms_far_below_the_record_are_still_told_apart():
    far = Arms(*np.array([[99, 99], [0, 1], [98, 98], [3, 200], [0, 0], [0, 0]], dtype=float))
    for name in ("maxsearch", "piucb"):
        policy = bandit(name, "gaussian")
        assert policy.indices(far).tolist() == [0, 0]
        assert {policy.choose(far, 1, np.random.default_rng(seed))[0] for seed in range(9)} == {1}


def test_the_subgaussian_index_is_infinite_until_about_ln_t_pulls():
    young = Arms(*np.array([[4, 5, 90], [0] * 3, [9] * 3, [1] * 3, [0] * 3, [0] * 3], dtype=float))
    indices = bandit("maxsearch", "subgaussian").indices(young)
    assert np.isinf(indices).tolist() == [True, False, False]


def test_many_arms_get_the_bounds_that_each_would_get_alone():
    pulls = np.tile([2.0, 7.0, 30.0], 20)
    zeros = np.zeros(60)
    statistics = ArmStatistics.of(Arms(pulls, zeros, pulls - 1, zeros + 1, zeros, zeros))
    expected = stats.t.isf(0.5 / (pulls.sum() + 1), pulls - 1) / np.sqrt(pulls)
    assert statistics.upper_mean() == pytest.approx(expected)


def arms_of(*rewards):
    table = [(len(x), np.mean(x), np.var(x) * len(x), max(x), 0, 0) for x in rewards]
    return Arms(*np.array(table, dtype=float).T)


@pytest.mark.parametrize("sign", [1, -1])
def test_rewards_of_0_and_1_get_wilsons_interval(sign):
    counts = [(0, 50), (1, 3), (49, 50), (7, 7)]
    arms = arms_of(*([sign] * k + [0] * (n - k) for k, n in counts))
    expected = [stats.binomtest(k, n).proportion_ci(0.8, "wilson") for k, n in counts]
    np.testing.assert_allclose(mean_intervals(arms, sign), expected, atol=1e-12)


def test_other_rewards_get_students_interval_and_an_unvaried_arm_is_not_certain():
    varied, unvaried, single = mean_intervals(arms_of([0, 10, 20], [0] * 50, [5]), 1)
    assert varied == pytest.approx(stats.t.interval(0.8, 2, 10, stats.sem([0, 10, 20])))
    assert unvaried == (0, pytest.approx(20 * 0.0318, abs=1e-3)) and single is None


def test_the_best_arms_interval_allows_for_luck_only_where_the_arms_are_alike():
    def arms(means):
        pulls, idle = np.full(len(means), 9.0), np.zeros(len(means))
        return Arms(pulls, np.array(means), 8 + idle, np.array(means) + 2, idle, idle)

    alike, apart = arms([0.5, 0.1, 0, -0.1, -0.5]), arms([50.0, 10, 0, -10, -50])
    for sign in (1, -1):
        mean, (low, high) = picked_mean(alike, 0, sign)
        assert low < mean < high and low < 0 < high and 0 < sign * mean < 0.2
    mean, interval = picked_mean(apart, 0, 1)
    assert (mean, *interval) == pytest.approx((50, *mean_intervals(apart, 1)[0]), abs=0.01)
