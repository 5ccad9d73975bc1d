"""A Gaussian process's likeliest hyperparameters (Rasmussen and Williams 2006, chapter 5)."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from app.search.arrays import Floats, Ints
from app.search.models.gaussian_process import (
    GaussianProcess,
    Hyperparameters,
    Inputs,
    matern,
    whitener_of,
)

_LOG_NOISE_PRIOR = (math.log(1e-2), 2.5)
_LOG_TREND_PRIOR = (math.log(0.7), 1.5)
_PRIOR_REACH = 4.5  # standard deviations
_AMPLITUDE_PRIOR_ROWS = 2


class Hyperprior(NamedTuple):
    groups: Ints
    """For each feature, the index of its length scale."""
    lengthscales: Floats
    """The median of each one's log-normal prior."""
    basis_groups: Ints
    """For each column of the trend, the index of its variance."""
    mean: float | None = None
    """The value far from every row. Learned if None."""


class Evidence(NamedTuple):
    hyperparameters: Hyperparameters
    """With the best mean and variance, which have closed forms."""
    value: float
    """The negative log marginal likelihood. Its slopes are in the logs of the hyperparameters."""
    length_slopes: Floats
    basis_slopes: Floats
    noise_slope: float


def fit_process(inputs: Inputs, targets: Floats, prior: Hyperprior, steps: int) -> GaussianProcess:
    found = maximize_evidence(inputs, targets, prior, steps).hyperparameters
    return GaussianProcess(found, inputs, targets, np.full(len(targets), found.noise))


def maximize_evidence(
    inputs: Inputs, targets: Floats, prior: Hyperprior, steps: int, start: float = 0.0
) -> Evidence:
    """The posterior's mode; its `value` includes the hyperprior.

    The length scales `start` this many standard deviations from their medians.
    """
    # Imported here so that the API process, which fits nothing, never loads the optimizers.
    from scipy.optimize import minimize

    lengths, trends = len(prior.lengthscales), int(prior.basis_groups.max(initial=-1)) + 1
    others = np.array([*[_LOG_TREND_PRIOR] * trends, _LOG_NOISE_PRIOR])
    centre = np.append(np.log(prior.lengthscales), others[:, 0])
    spread = np.append(np.ones(lengths), others[:, 1])
    seen: list[Evidence] = []

    def loss(scores: Floats) -> tuple[float, Floats]:
        values = np.exp(centre + spread * scores)
        tried = Hyperparameters(
            math.sqrt(5) / values[prior.groups],
            values[lengths + prior.basis_groups],
            float(values[-1]),
        )
        found = evidence(tried, inputs, targets, prior.mean)
        seen.append(found._replace(value=found.value + float(scores @ scores) / 2))
        slopes = [
            np.bincount(prior.groups, found.length_slopes, lengths),
            np.bincount(prior.basis_groups, found.basis_slopes, trends),
            np.array([found.noise_slope]),
        ]
        return seen[-1].value, np.hstack(slopes) * spread + scores

    minimize(
        loss,
        np.append(np.full(lengths, start), np.zeros(trends + 1)),
        jac=True,
        method="L-BFGS-B",
        bounds=[(-_PRIOR_REACH, _PRIOR_REACH)] * len(centre),
        options={"maxiter": steps, "maxfun": steps + 5, "ftol": 1e-4},
    )
    return min(seen, key=lambda each: each.value)


def evidence(
    hyperparameters: Hyperparameters, inputs: Inputs, targets: Floats, mean: float | None
) -> Evidence:
    scaled = inputs.features * hyperparameters.inverse_lengthscales
    basis = inputs.basis * np.sqrt(hyperparameters.basis_variances)
    covariance, steepness = matern(scaled, scaled)
    covariance += basis @ basis.T.copy()
    whitener = whitener_of(covariance, hyperparameters.noise)
    precision, targets = whitener.T @ whitener, targets - inputs.prior_mean
    if mean is None:
        mean = float(precision.sum(axis=0) @ targets / precision.sum())
    weights = precision @ (targets - mean)
    rows = len(targets) + _AMPLITUDE_PRIOR_ROWS
    variance = (max(float(weights @ (targets - mean)), 0.0) + _AMPLITUDE_PRIOR_ROWS) / rows
    value = rows / 2 * math.log(variance) - float(np.log(whitener.diagonal()).sum())

    # Each slope is half the sum of this matrix times the covariance's own slope.
    precision -= np.outer(weights, weights / variance)
    noise_slope = hyperparameters.noise * float(precision.trace()) / 2
    basis_slopes = (basis * (precision @ basis)).sum(axis=0) / 2
    precision *= steepness
    slopes = precision.sum(axis=0) @ scaled**2 - (scaled * (precision @ scaled)).sum(axis=0)
    found = replace(hyperparameters, variance=variance, mean=mean)
    return Evidence(found, value, slopes / 3, basis_slopes, noise_slope)
