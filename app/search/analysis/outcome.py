"""One metric's distribution at any point.

On the warped scale, its quantile at the level Φ(z) is

    centre(x) + spread(x)·R(z) + ignorance(x)·z.

R is the quantile function of held-out errors over their spreads. It calibrates the band, as in
cross-conformal prediction (Vovk 2015), and gives it the skew of the real errors. Held-out rows say
nothing of places that no trial came near, which is what the last term is for.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from app.search.analysis.forecast import SCORES, Forecast
from app.search.analysis.location import Location, fit_location
from app.search.analysis.training import Training, out_of_fold
from app.search.analysis.warp import LARGEST, Warp, choose_warp
from app.search.arrays import Floats
from app.search.surrogates.boosting import Trees, fit_trees
from app.search.surrogates.distances import nearest, squared_distances
from app.search.surrogates.kernel import Kernel

_FEW_ROWS = 25
_SPREAD_TREES_FROM = 60
_HORIZON = 0.3


@dataclass(frozen=True)
class Outcome:
    warp: Warp
    location: Location
    spread_trees: Trees | None
    """The factor by which errors at a point exceed what the process expects there."""
    errors: Floats
    """R at `SCORES`."""
    reach: float
    """The distance to an anchor within which nearly all trials lie. Ignorance begins there."""
    floor: float
    ceiling: float

    def forecast(self, features: Floats) -> Forecast:
        centre, doubt = self.location.predict(features)
        spread = np.sqrt(doubt**2 + self.location.noise)
        if self.spread_trees:
            spread *= self.spread_trees.predict(features)
        process = self.location.process
        weights = _relevance(process.kernel)
        gaps = nearest(features * weights, process.features * weights)
        return self.forecast_from(centre, spread, gaps)

    def forecast_from(self, centre: Floats, spread: Floats, gaps: Floats) -> Forecast:
        # It tends to 1, the standard deviation of all the warped results.
        ignorance = -np.expm1(-np.maximum(gaps - self.reach, 0) / _HORIZON)
        table = centre[:, None] + np.outer(spread, self.errors) + np.outer(ignorance, SCORES)
        return Forecast(table, self.warp, self.floor, self.ceiling)


def fit_outcome(
    training: Training, values: Floats, with_trees: bool, rng: np.random.Generator
) -> tuple[Outcome, Forecast]:
    """The model, and each row's forecast by fits that left it out."""
    features = training.features
    warp = choose_warp(features, values, rng)
    targets = warp(values)
    location, centre, spread = fit_location(training, targets, with_trees)
    spread_trees = None
    if with_trees and len(values) >= _SPREAD_TREES_FROM:
        spread_trees, factors = _learn_spread(features, np.abs(targets - centre) / spread)
        spread = spread * factors
    gaps = _gaps_to_other_anchors(training, location.process.kernel)
    errors = _error_quantiles((targets - centre) / spread, int(training.owners.max()) + 1)
    reach = float(np.quantile(gaps, 0.98))
    model = Outcome(warp, location, spread_trees, errors, reach, *_limits(values))
    return model, model.forecast_from(centre, spread, gaps)


def _learn_spread(features: Floats, sizes: Floats) -> tuple[Trees | None, Floats]:
    """Trees for the mean size of an error, if they beat a constant on held-out rows."""
    sizes = np.maximum(sizes, max(0.01 * sizes.mean(), 1e-9))
    factors = out_of_fold(_fit_sizes, features, sizes)
    if np.mean(np.log(factors) + sizes / factors) < np.log(sizes.mean()) + 1:
        return _fit_sizes(features, sizes), factors
    return None, np.ones(len(sizes))


def _fit_sizes(features: Floats, sizes: Floats) -> Trees:
    rows = len(sizes)
    return fit_trees(
        features,
        sizes,
        objective="gamma",
        rounds=12 if rows < 700 else 30,
        leaves=3 if rows < 700 else 6,
        leaf_rows=max(10, int(1.5 * rows**0.5)),
        max_bin=31,
        max_delta_step=1.0,
    )


def _error_quantiles(errors: Floats, dimensions: int) -> Floats:
    """The i-th of n errors stands at level i/(n + 1), where a fresh one falls below it that often.

    Few errors give a ragged shape, so it is drawn towards Student's t. They also flatter the
    model, whose length scales were tuned on the same rows, so they are stretched.
    """
    rows = len(errors)
    size = max(float(np.abs(errors).mean()) * np.sqrt(np.pi / 2), 1e-9)
    scores = ndtri(np.arange(1, rows + 1) / (rows + 1))
    beyond = SCORES - np.clip(SCORES, scores[0], scores[-1])
    seen = np.interp(SCORES, scores, np.sort(errors)) + size * beyond
    smooth = size * stdtrit(max(rows, 3), ndtr(SCORES))
    blended = seen + (smooth - seen) / (1 + (rows / _FEW_ROWS) ** 2)
    return blended * (1 + min(dimensions / rows, 1.0))


def _relevance(kernel: Kernel) -> Floats:
    """Weights for distances: a step along a parameter that matters little is a short one."""
    return kernel.stretch / kernel.stretch.max()


def _gaps_to_other_anchors(training: Training, kernel: Kernel) -> Floats:
    weighted = training.features * _relevance(kernel)
    squares = squared_distances(weighted, weighted[training.anchors])
    squares[training.anchors, np.arange(len(training.anchors))] = np.inf
    return np.sqrt(squares.min(axis=1))


def _limits(values: Floats) -> tuple[float, float]:
    """An extreme that many results share is a hard limit if it looks like one: a yield of 0 or 100.

    Any other may be a plateau, and must not rule out a better result.
    """
    low, high = float(values.min()), float(values.max())

    def is_limit(end: float) -> bool:
        shared = (values == end).sum() >= max(3, len(values) / 20)
        return bool(shared) and low < high and abs(end) in (0, 1, 100)

    return low if is_limit(low) else -LARGEST, high if is_limit(high) else LARGEST
