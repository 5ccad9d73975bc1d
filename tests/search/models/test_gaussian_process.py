from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import DotProduct, Matern

from app.search.models.evidence import Hyperprior, evidence, maximize_evidence
from app.search.models.gaussian_process import (
    EXACT,
    GaussianProcess,
    Hyperparameters,
    Inputs,
    Measurements,
)
from app.search.models.likelihoods import Truncation
from app.search.models.results import point_keys
from tests.search.models.studies import sampled
from tests.search.space.builders import alike, define, real

LENGTHS = np.array([0.3, 0.8, 2.0])
KERNEL = Hyperparameters(np.sqrt(5) / LENGTHS, np.ones(3), noise=0.01)


def cube(count, seed=0):
    return np.random.default_rng(seed).random((count, 3))


def wave(points):
    return np.sin(6 * points[:, 0]) + points[:, 1]


def linear(points):
    return Inputs(points, points, np.zeros(len(points)), point_keys(points))


def process_of(points, kernel=KERNEL, targets=None, **more):
    measured = Measurements.of(wave(points) if targets is None else targets)
    return GaussianProcess(kernel, linear(points), replace(measured, **more))


def test_predictions_equal_those_of_scikit_learn():
    points, fresh, variances = cube(30), cube(1000, seed=1), np.linspace(0, 0.5, 30)
    kernel = Matern(LENGTHS, nu=2.5) + DotProduct(0)
    theirs = GaussianProcessRegressor(kernel, alpha=0.01 + variances, optimizer=None)
    with np.errstate(divide="ignore"):
        theirs.fit(points, wave(points))
    ours = process_of(points, variances=variances)
    np.testing.assert_allclose(ours.predict(linear(fresh)), theirs.predict(fresh, True), atol=1e-7)
    np.testing.assert_allclose(ours.mean(linear(fresh)), theirs.predict(fresh), atol=1e-7)


def test_leaving_one_out_equals_fitting_without_it():
    points = cube(12)
    mean, deviation = process_of(points[1:]).predict(linear(points[:1]))
    found = np.array(process_of(points).leave_one_out())[:, 0]
    np.testing.assert_allclose(found, [mean[0], np.hypot(deviation[0], 0.1)])


@pytest.mark.parametrize("known", [0, 0.05])
def test_the_slopes_of_the_evidence_match_finite_differences(known):
    points, step = np.vstack([cube(20), cube(5)]), 1e-6
    targets = wave(points) + np.random.default_rng(1).normal(0, 0.2, 25)
    kernel = replace(KERNEL, nugget=0.02, block_variance=0.3, variance=0.8)
    more = {"variances": known * (np.arange(25) % 2), "blocks": np.arange(25) % 3}

    def at(**changes):
        return evidence(process_of(points, replace(kernel, **changes), targets, **more))

    here, up = at(), np.exp(step)
    moved = [at(inverse_lengthscales=kernel.inverse_lengthscales / up**row) for row in np.eye(3)]
    moved += [at(basis_variances=up**row) for row in np.eye(3)]
    moved += [
        at(**{x: getattr(kernel, x) * up})
        for x in ("noise", "nugget", "block_variance", "variance")
    ]
    np.testing.assert_allclose(
        here.derivatives()[0], [(x.value - here.value) / step for x in moved], atol=1e-3
    )


def test_a_fit_finds_the_noise_and_the_parameter_that_does_not_matter():
    points, medians = cube(120), np.array([0.6, 0.6, 0.6, 0.7, 0.01, 0, 0, 1])
    prior = Hyperprior(
        np.arange(3), np.zeros(3, dtype=int), medians, np.diag([1, 1, 1, 1, 2.5, 0, 0, 1])
    )
    measured = Measurements.of(wave(points) + np.random.default_rng(2).normal(0, 0.2, 120))
    process = maximize_evidence(linear(points), measured, prior, 8).process
    assert np.sqrt(process.noise) == pytest.approx(0.2, rel=0.25)
    scales = process.hyperparameters.inverse_lengthscales
    assert scales[0] > 5 * scales[2]


def test_expectation_propagation_matches_rejection_sampling():
    points, fresh, sides = cube(5), cube(3, seed=1), np.array([1.0, -1, 1])
    limits, kernel = np.array([1.0, 0.2, 0.5]), replace(KERNEL, noise=0.1)
    process = process_of(points, kernel)
    measured = Truncation(np.arange(3), limits, sides).applied(process.measured)
    fitted = evidence(replace(process, measured=measured), sweeps=30).process

    # Draw the censored results and the fresh values given the exact results, and keep what fits.
    inputs = linear(np.vstack([points[:3], fresh]))
    given = process_of(points[3:], replace(kernel, mean=fitted.hyperparameters.mean))
    whitened = given.whiten(inputs)
    covariance = kernel.covariance(inputs, inputs) - whitened.T @ whitened
    covariance += np.diag([0.1] * 3 + [0] * 3)
    draws = multivariate_normal(given.mean(inputs), covariance, seed=0).rvs(300_000)
    kept = draws[(sides * (draws[:, :3] - limits) > 0).all(axis=1), 3:]
    np.testing.assert_allclose(
        fitted.predict(linear(fresh)), [kept.mean(0), kept.std(0)], atol=0.03
    )


def test_pooled_replicates_equal_separate_rows():
    points, hosts, fresh = cube(6), np.array([0, 0, 0, 4]), linear(cube(5, seed=1))
    extra = np.array([0.3, -0.2, 0.1, 2.0])
    pooled = process_of(points).pooling(Measurements.of(extra), hosts)
    separate = process_of(
        np.vstack([points, points[hosts]]), targets=np.append(wave(points), extra)
    )
    np.testing.assert_allclose(pooled.predict(fresh), separate.predict(fresh))


def test_repeated_rows_without_noise_do_not_break_the_factorisation():
    process = process_of(np.zeros((5, 3)), replace(KERNEL, noise=0.0), np.ones(5))
    assert process.predict(linear(np.zeros((1, 3))))[0] == pytest.approx(1, abs=1e-3)


def test_pending_rows_remove_variance_and_leave_the_mean():
    process, pending = process_of(cube(10)), linear(cube(4, seed=3))
    mean, deviation = process.assuming(pending, EXACT).predict(pending)
    np.testing.assert_allclose(mean, process.predict(pending)[0], atol=1e-8)
    assert deviation.max() < 0.002 < process.predict(pending)[1].min()


@pytest.fixture(scope="module")
def surrogate():
    study = sampled(
        define(alike(3, real()), noisy=True), lambda p: np.sin(6 * p["x0"]) + p["x1"], 10
    )
    return study.model().surrogates["value"]


def test_updates_on_a_pool_equal_conditioning_afresh(surrogate):
    pool, picks = cube(50, seed=4), [3, 17, 3, 40]
    picked, pending = (surrogate.condition(each, noisy=True) for each in (pool[:0], pool[picks]))
    for posterior in (picked, pending):
        posterior.extend(pool[:20])
        posterior.extend(pool[20:])
    for pick in picks:
        picked.assume(pick)
    np.testing.assert_allclose(
        (picked.mean, picked.deviation), (pending.mean, pending.deviation), atol=1e-6
    )
    variances = picked.covariance(np.arange(50)).diagonal()
    np.testing.assert_allclose(variances, pending.deviation**2, atol=1e-6)


def test_between_milestones_only_a_new_best_changes_the_warp():
    study = sampled(define(alike(3, real())), lambda p: p["x0"] ** 3 + p["x1"] ** 3, 256)

    def warp_after(value):
        study.tell(study.add({"x0": 0.1, "x1": 0.1, "x2": value % 1}), value)
        return study.model().surrogates["value"].warp

    first = study.model().surrogates["value"].warp
    assert warp_after(0.5) is first
    assert warp_after(-0.7).origin == -0.7
