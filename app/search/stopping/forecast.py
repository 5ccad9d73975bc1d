"""A curve's final loss: its own heading, corrected by how earlier curves left theirs.

With g a curve's `likely_gain`, G the mean distance that earlier curves still moved from this
rung, and d how far a curve's level is from this one's:

    level - result = 0.75·g + a + b·d + e
    a ~ N(0, (0.25·G)²)    b ~ N(0, 1)    e ~ N(0, s²·((0.15·g)² + (0.6·noise)² + (0.15·G)²))

This is Bayesian linear regression, in which s² = 1 counts as three observations. `b` learns whether
a lead at this rung lasts, fades or is reversed. The constants were chosen on recorded curves.
"""

from typing import NamedTuple

import numpy as np

from app.search.arrays import Floats
from app.search.stopping.heading import Heading

_TRUST = 0.75
_PRIOR_CURVES = 3
_FAR = 10
"""A curve this many times further from the best result, as after diverging, says nothing."""


class Forecast(NamedTuple):
    mean: float
    deviation: float


def forecast(curves: Heading, stretches: Floats, results: Floats) -> Forecast:
    """For the last of `curves`; the others went on `stretches` times as long, to `results`."""
    levels, gains = curves.level, curves.likely_gain(stretches)
    # Where no result is worse than its curve's best, as with checkpoints, what was reached stays.
    if (results <= curves.best[:-1]).all():
        if curves.best[-1] < results.min():
            return Forecast(curves.best[-1], 0.0)
        levels, gains = curves.best, np.maximum(gains - np.maximum(levels - curves.best, 0), 0)

    distances = np.abs(levels - results.min()) + np.append(results - results.min(), 0)
    near = distances <= _FAR * max(distances[-1], distances[results.argmin()])
    return _regress(levels[near], gains[near], curves.noise[near], results[near[:-1]])


def _regress(levels: Floats, gains: Floats, noise: Floats, results: Floats) -> Forecast:
    falls = levels[:-1] - results
    moved = np.abs(falls).mean()
    spreads = np.sqrt((0.15 * gains) ** 2 + (0.6 * noise) ** 2 + (0.15 * moved) ** 2)
    spreads += 1e-6 * spreads.max() + 1e-150
    # A lead cannot be worth much more than the distance that curves still move.
    reach = 2 * (moved + gains[-1]) + 1e-150
    leads = reach * np.tanh((levels - levels[-1]) / reach)

    features = np.column_stack([np.full_like(leads, 0.25 * moved), leads]) / spreads[:, None]
    known, own = features[:-1], features[-1]
    surprises = (falls - _TRUST * gains[:-1]) / spreads[:-1]
    covariance = np.linalg.inv(np.eye(2) + known.T @ known)
    weights = covariance @ known.T @ surprises
    misfit = ((surprises - known @ weights) ** 2).sum() + weights @ weights
    variance = (
        (_PRIOR_CURVES + misfit) / (_PRIOR_CURVES + len(known)) * (1 + own @ covariance @ own)
    )
    mean = levels[-1] - _TRUST * gains[-1] - spreads[-1] * (own @ weights)
    return Forecast(mean, spreads[-1] * np.sqrt(variance))
