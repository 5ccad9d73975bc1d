"""A Gaussian process's likeliest hyperparameters (Rasmussen and Williams 2006, chapter 5)."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from app.search.arrays import Floats, Ints
from app.search.models.gaussian_process import (
    GaussianProcess,
    Hyperparameters,
    Inputs,
    Measurements,
    inverse_factor,
    matern,
)

_PRIOR_REACH = 4.5  # standard deviations
_LONGEST_STEP = 1.5
_AMPLITUDE_PRIOR_ROWS = 2
_MEAN_PRECISION = 0.1


class Hyperprior(NamedTuple):
    """A log-normal prior: the hyperparameters are medians·exp(loadings·z), for standard normal z.

    They are the length scales, the variances of the trend, and then `Hyperparameters`' noise,
    nugget, block variance and variance. A median of 0 leaves a term out.
    """

    groups: Ints
    """For each feature, the index of its length scale."""
    basis_groups: Ints
    """For each column of the trend, the index of its variance."""
    medians: Floats
    loadings: Floats

    def at(self, scores: Floats) -> Hyperparameters:
        """Return the hyperparameters for that z."""
        values = self.medians * np.exp(self.loadings @ scores)
        lengths, trends = values[self.groups], values[self.groups.max() + 1 + self.basis_groups]
        return Hyperparameters(math.sqrt(5) / lengths, trends, *values[-4:].tolist())

    def pooled(self, derivatives: Floats) -> Floats:
        """Return rows of derivatives in z, from those in the logarithms of `Hyperparameters`."""
        first, last = self.groups.max() + 1, len(self.medians)
        owners = np.concatenate([self.groups, first + self.basis_groups, np.arange(last - 4, last)])
        return derivatives @ self.loadings[owners]


class Evidence(NamedTuple):
    """How well hyperparameters explain the measurements."""

    process: GaussianProcess
    """With the best mean, the best variance where it has a closed form, and updated sites."""
    value: float
    """The negative log marginal likelihood."""
    derivatives: Callable[[], tuple[Floats, Floats]]
    """Gives its slopes in the logarithms of the length scales and of the variances, and a matrix J
    for which JᵀJ approximates its second derivatives."""


def maximize_evidence(
    inputs: Inputs,
    measured: Measurements,
    prior: Hyperprior,
    steps: int,
) -> Evidence:
    """Return the posterior's mode, whose `value` includes the hyperprior.

    Newton's method with the average information matrix (Gilmour et al. 1995) needs a few steps
    where L-BFGS needs dozens.
    """
    scores = origin = np.zeros(prior.loadings.shape[1])
    best: Evidence | None = None
    for steps_left in range(steps, -1, -1):
        process = GaussianProcess(prior.at(scores), inputs, measured)
        found = evidence(process, sweeps=2 if best else 4)
        found = found._replace(value=found.value + float(scores @ scores) / 2)
        if best and found.value > best.value:
            scores = origin + (scores - origin) / 3
            continue
        gain, best, origin = best.value - found.value if best else np.inf, found, scores
        if gain < 0.02 or not steps_left:
            break
        slopes, information = found.derivatives()
        measured, root = found.process.measured, prior.pooled(information)
        curvature = root.T @ root + np.eye(len(scores))
        step = np.linalg.solve(curvature, prior.pooled(slopes) + scores)
        step *= _LONGEST_STEP / max(np.abs(step).max(), _LONGEST_STEP)
        scores = np.clip(scores - step, -_PRIOR_REACH, _PRIOR_REACH)
    assert best
    return best


def evidence(process: GaussianProcess, sweeps: int = 4) -> Evidence:
    """Return the evidence, after so many sweeps of expectation propagation if any is needed."""
    kernel, inputs, measured = process.hyperparameters, process.inputs, process.measured
    scaled = inputs.features * kernel.inverse_lengthscales
    basis = inputs.basis * np.sqrt(kernel.basis_variances)
    signal, steepness = matern(scaled, scaled)
    signal += basis @ basis.T.copy()
    nugget = kernel.nugget * (inputs.keys[:, None] == inputs.keys) if kernel.nugget else None
    if nugget is not None:
        signal += nugget

    updated, value, level = measured, 0.0, 0.0
    for _ in range(sweeps if measured.factors else 1):
        measured = updated
        whitener = inverse_factor(measured.add_noise(signal.copy(), kernel))
        precision, targets = whitener.T @ whitener, measured.targets - inputs.prior_mean
        # Results that are all censored on one side would push the mean to infinity.
        pull = _MEAN_PRECISION * kernel.variance * bool(measured.factors)
        level = float(precision.sum(axis=0) @ targets / (precision.sum() + pull))
        weights = precision @ (targets - level)
        if measured.factors:
            left_out = measured.targets - weights / precision.diagonal()
            updated, gain = measured.propagated(left_out, kernel.variance / precision.diagonal())
            value = -gain

    variance, rows, squares = kernel.variance, len(targets), float(weights @ (targets - level))
    known = (measured.variances + measured.sites) / variance
    if not known.any():
        # A few imagined rows keep the variance from 0, and near that of the targets.
        usual = 1 / (1 + kernel.noise + kernel.block_variance)
        rows += _AMPLITUDE_PRIOR_ROWS
        squares = max(squares, 0.0) + _AMPLITUDE_PRIOR_ROWS * usual
        variance, value = squares / rows, -_AMPLITUDE_PRIOR_ROWS / 2 * math.log(usual)
    value += (rows * math.log(variance) + squares / variance) / 2
    value -= float(np.log(whitener.diagonal()).sum())

    def derivatives() -> tuple[Floats, Floats]:
        # For each derivative K' of the covariance, the slope is ½·tr(K⁻¹K') − ½·αᵀK'α.
        alpha = weights / math.sqrt(variance)
        own, near = kernel.noise * measured.inferred, precision * steepness
        blocks = measured.block_covariance
        shared = [nugget, None if blocks is None else kernel.block_variance * blocks]
        traces = [
            2 / 3 * (near.sum(axis=0) @ scaled**2 - (scaled * (near @ scaled)).sum(axis=0)),
            (basis * (precision @ basis)).sum(axis=0),
            [precision.diagonal() @ own],
            [0 if each is None else (precision * each).sum() for each in shared],
            [len(targets) - precision.diagonal() @ known],
        ]
        weighted = steepness * (alpha / 3)
        pushes = np.column_stack(
            [
                scaled * (scaled * weighted.sum(axis=1)[:, None] - 2 * weighted @ scaled)
                + weighted @ scaled**2,
                basis * (alpha @ basis),
                own * alpha,
                *(0 * alpha if each is None else each @ alpha for each in shared),
                (targets - level) / math.sqrt(variance) - known * alpha,
            ]
        )
        slopes = (np.concatenate(traces) - alpha @ pushes) / 2
        if not known.any():
            pull = _AMPLITUDE_PRIOR_ROWS / 2 * usual * (1 - usual / variance)
            slopes[[-4, -2, -1]] += pull * kernel.noise, pull * kernel.block_variance, -slopes[-1]
        return slopes, whitener @ pushes / math.sqrt(2)

    fitted = GaussianProcess(replace(kernel, variance=variance, mean=level), inputs, updated)
    return Evidence(fitted, value, derivatives)
