from dataclasses import replace

import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import DotProduct, Matern

from app.search.acquisition.posterior import Posterior
from app.search.models.gaussian_process import EXACT, GaussianProcess, Hyperparameters, Inputs
from app.search.models.marginal_likelihood import Hyperprior, evidence, maximize_evidence
from app.search.searcher import Searcher
from tests.search.space.builders import alike, define, history, real

LENGTHS = np.array([0.3, 0.8, 2.0])
KERNEL = Hyperparameters(np.sqrt(5) / LENGTHS, np.ones(3), noise=0.01)


def cube(count, seed=0):
    return np.random.default_rng(seed).random((count, 3))


def wave(points):
    return np.sin(6 * points[:, 0]) + points[:, 1]


def linear(points):
    return Inputs(points, points, np.zeros(len(points)))


def process_of(points, kernel=KERNEL, targets=None):
    targets = wave(points) if targets is None else targets
    return GaussianProcess(kernel, linear(points), targets, np.full(len(points), kernel.noise))


def test_predictions_equal_those_of_scikit_learn():
    points, fresh = cube(30), cube(1000, seed=1)
    theirs = GaussianProcessRegressor(
        Matern(LENGTHS, nu=2.5) + DotProduct(0), alpha=0.01, optimizer=None
    )
    with np.errstate(divide="ignore"):
        theirs.fit(points, wave(points))
    ours = process_of(points).predict(linear(fresh))
    np.testing.assert_allclose(ours, theirs.predict(fresh, True), atol=1e-7)


def test_leaving_one_out_equals_fitting_without_it():
    points = cube(12)
    mean, deviation = process_of(points[1:]).predict(linear(points[:1]))
    found = np.array(process_of(points).leave_one_out())[:, 0]
    np.testing.assert_allclose(found, [mean[0], np.hypot(deviation[0], 0.1)])


@pytest.mark.parametrize("mean", [None, 1.5])
def test_the_slopes_of_the_evidence_match_finite_differences(mean):
    points, step = cube(25), 1e-6

    def at(**changes):
        return evidence(replace(KERNEL, **changes), linear(points), wave(points), mean)

    here, up = at(), np.exp(step)
    moved = [at(inverse_lengthscales=KERNEL.inverse_lengthscales / up**row) for row in np.eye(3)]
    moved += [*(at(basis_variances=up**row) for row in np.eye(3)), at(noise=KERNEL.noise * up)]
    np.testing.assert_allclose(
        [*here.length_slopes, *here.basis_slopes, here.noise_slope],
        [(each.value - here.value) / step for each in moved],
        atol=1e-3,
    )


def test_a_fit_finds_the_noise_and_the_parameter_that_does_not_matter():
    points, prior = cube(120), Hyperprior(np.arange(3), np.full(3, 0.6), np.zeros(3, dtype=int))
    targets = wave(points) + np.random.default_rng(2).normal(0, 0.2, 120)
    kernel = maximize_evidence(linear(points), targets, prior, 15).hyperparameters
    assert np.sqrt(kernel.noise * kernel.variance) == pytest.approx(0.2, rel=0.25)
    assert kernel.inverse_lengthscales[0] > 5 * kernel.inverse_lengthscales[2]


def test_far_from_the_rows_the_prior_mean_returns_and_the_doubt_grows():
    points = cube(20)
    process = process_of(points, replace(KERNEL, basis_variances=np.zeros(3), mean=2.0, noise=1e-4))
    mean, doubt = process.predict(linear(np.vstack([points[0], points[0] + 100])))
    assert mean == pytest.approx([wave(points)[0], 2.0], abs=0.05)
    assert doubt[1] > 10 * doubt[0]


def test_repeated_rows_without_noise_do_not_break_the_factorisation():
    process = process_of(np.zeros((5, 3)), replace(KERNEL, noise=0.0), np.ones(5))
    assert process.predict(linear(np.zeros((1, 3))))[0] == pytest.approx(1, abs=1e-3)


def test_pending_rows_remove_doubt_and_leave_the_mean():
    process, pending = process_of(cube(10)), linear(cube(4, seed=3))
    mean, doubt = process.assuming(pending, EXACT).predict(pending)
    np.testing.assert_allclose(mean, process.predict(pending)[0], atol=1e-8)
    assert doubt.max() < 0.002 < process.predict(pending)[1].min()


def test_updates_on_a_pool_equal_conditioning_afresh():
    points, pool, picks = cube(10), cube(50, seed=4), [3, 17, 3, 40]
    model = Searcher(define(alike(3, real()))).fit(history(points, wave(points)), 0)
    picked, busy = (Posterior(model.surrogates["value"], b, True) for b in (pool[:0], pool[picks]))
    for posterior in (picked, busy):
        posterior.extend(pool[:20])
        posterior.extend(pool[20:])
    for pick in picks:
        picked.assume(pick)
    np.testing.assert_allclose(
        (picked.mean, picked.deviation), (busy.mean, busy.deviation), atol=1e-6
    )
