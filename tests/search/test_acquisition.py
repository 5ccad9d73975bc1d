"""Each formula against its definition."""

import numpy as np
import pytest
from scipy.stats import norm, qmc

from app.search import acquisition
from app.search.arrays import generator
from app.search.pareto import hypervolume
from tests.search.histories import pool_of, suggested, told, uniform
from tests.search.space.builders import alike, define, real

pytestmark = pytest.mark.filterwarnings("error")

SCORES = norm.ppf((np.arange(20_000) + 0.5) / 20_000)


@pytest.mark.parametrize("goal", [{"goal": "maximize"}, {"goal": "target", "target": 0.6}])
def test_expected_improvement_equals_its_integral(goal):
    xs = np.array([0.0, 0.1, 0.35, 1.0])
    pool = pool_of(told(define({"x": real()}, metrics={"y": goal}), xs, np.sin(3 * xs)), [[0.7]])
    (posterior,), surrogate = pool.posteriors, pool.problem.model.surrogates["y"]
    losses = surrogate.loss(posterior.mean + posterior.deviation * SCORES)
    expected = np.maximum(pool.incumbents.min() - losses, 0).mean()
    assert np.exp(acquisition.log_expected_improvement(pool)) == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("count", [2, 3])
def test_hypervolume_improvement_agrees_with_simulation(count):
    metrics = {f"goal{i}": {"goal": "minimize"} for i in range(count)}
    points = uniform(9, 4)
    centres = np.array([[0.2, 0.2, 0.5, 0.5], [0.8, 0.8, 0.5, 0.5], [0.2, 0.8, 0.5, 0.5]])[:count]
    outcomes = ((points[:, None] - centres) ** 2).sum(axis=2)
    optimizer = told(define(alike(4, real()), metrics=metrics), points, outcomes)
    pool = pool_of(optimizer, [[0.5] * 4])
    mean, deviation = np.hstack([[each.mean, each.deviation] for each in pool.posteriors])
    draws = mean + deviation * qmc.MultivariateNormalQMC([0] * count, rng=generator(0)).random(512)
    known, reference = pool.incumbents, pool.reference_point
    gain = np.mean([hypervolume(np.vstack([known, draw]), reference) for draw in draws])
    gain -= hypervolume(known, reference)
    assert np.exp(acquisition.log_hypervolume_improvement(pool)) == pytest.approx(gain, rel=0.03)


def test_variance_reduction_is_what_a_pick_then_removes():
    definition = define(alike(2, real()), metrics={"y": {}}, strategy="explore")
    points = uniform(60, 2)
    optimizer = told(definition, points[:10], np.sin(4 * points[:10]).sum(axis=1))
    for row in (0, 17):
        pool = pool_of(optimizer, points[10:])
        weights = acquisition.error_weights(pool, pool.points)[:, 0]
        share = np.exp(acquisition.log_variance_reduction(pool)[row])
        before = weights @ pool.posterior("y").deviation ** 2
        pool.assume(row)
        assert 1 - weights @ pool.posterior("y").deviation ** 2 / before == pytest.approx(share)


@pytest.mark.parametrize("ph", [7.0, 6.0])
@pytest.mark.parametrize("other", [{"goal": "minimize"}, {"goal": "target", "target": 0.5}])
def test_a_target_that_every_result_meets_equally_leaves_the_hypervolume_finite(ph, other):
    metrics = {"ph": {"goal": "target", "target": 7}, "price": other}
    xs = np.linspace(0.2, 0.8, 8)
    optimizer = told(define({"x": real()}, metrics=metrics), xs, [[ph, x] for x in xs])
    values = acquisition.log_hypervolume_improvement(pool_of(optimizer, uniform(50, 1)))
    assert np.isfinite(values).all() and np.ptp(values) > 0
    assert len(suggested(optimizer, 3)) == 3
