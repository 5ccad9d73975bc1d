import numpy as np
import pytest

from benchmarks.methods.calibration import analyze_cube, leader_and_luckiest


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_the_leader_is_truly_better_than_the_luckiest_draw():
    leader, luckiest, covered = np.array([leader_and_luckiest(seed) for seed in range(12)]).T
    assert leader.mean() > luckiest.mean() + 0.1
    assert covered.mean() >= 0.6


@pytest.mark.parametrize("sign", [1, -1])
def test_many_good_replicates_beat_one_lucky_result(rng, sign):
    x = np.repeat([0.1, 0.5, 0.9, 0.85], [30, 30, 30, 1])[:, None]
    y = np.repeat([1.5, 0, 0, 0], [30, 30, 30, 1]) + rng.standard_normal(91)
    y[-1] = y.max() + 0.1
    direction = "maximize" if sign > 0 else "minimize"
    (leader,) = analyze_cube(x, sign * y, noisy=True, direction=direction).leaders()
    low, high = leader.intervals["value"]
    assert x[leader.number, 0] == 0.1
    assert low < sign * y[:30].mean() < high < low + 1


def test_the_estimate_is_of_the_mean_under_skewed_noise_too(rng):
    x = np.repeat([0.1, 0.9], 200)[:, None]
    y = np.exp(x[:, 0] + rng.standard_normal(400))
    (leader,) = analyze_cube(x, y, noisy=True).leaders()
    assert leader.estimates["value"] == pytest.approx(y[200:].mean(), rel=0.05)


def test_a_point_that_kept_a_limit_by_luck_does_not_lead(rng):
    x = rng.random((150, 1))
    y = np.column_stack([x[:, 0], x[:, 0] + 0.2 * rng.standard_normal(150)])
    metrics = {"gain": {"goal": "maximize"}, "cost": {"max": 0.5}}
    (leader,) = analyze_cube(x, y, noisy=True, metrics=metrics).leaders()
    assert 0.4 < x[leader.number, 0] < 0.6 < x[y[:, 1] <= 0.5].max()
    assert y[leader.number, 1] <= 0.5
    assert analyze_cube(x, y + 9, noisy=True, metrics=metrics).leaders() == []


def test_several_goals_give_the_estimated_front(rng):
    x = rng.random((150, 2))
    y = np.column_stack([x[:, 0] + x[:, 1], x[:, 1] - x[:, 0]]) + rng.normal(0, 0.2, (150, 2))
    metrics = {"a": {"goal": "minimize"}, "b": {"goal": "minimize"}}
    rows = [each.number for each in analyze_cube(x, y, noisy=True, metrics=metrics).leaders()]
    assert len(rows) > 5 and np.ptp(x[rows, 0]) > 0.7 and x[rows, 1].mean() < 0.12


def test_a_study_that_is_not_noisy_has_none(rng):
    assert analyze_cube(rng.random((9, 1)), rng.random(9)).leaders() == []
