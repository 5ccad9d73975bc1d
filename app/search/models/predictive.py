"""The predictive distribution of one metric: its surrogate, with calibrated intervals."""

from dataclasses import dataclass

import numpy as np

from app.search.arrays import LARGEST, Floats
from app.search.model_config import ModelConfig
from app.search.models.calibration import (
    INTERVAL_LEVELS,
    SCORES,
    Calibration,
    calibrate,
    probability_moments,
    result_moments,
)
from app.search.models.results import Results
from app.search.models.sources import SourcePrior
from app.search.models.surrogate import Surrogate, over_tolerances

LEAST_RESULTS = 2
_MISS_RATE = 2 * INTERVAL_LEVELS[0]
_WIDEST = 2.0  # standard deviations of all the warped results
_MIDDLE = len(SCORES) // 2


@dataclass(frozen=True)
class Predictive:
    """The distribution of a new result; `calibration` gives the formula."""

    surrogate: Surrogate
    calibration: Calibration
    config: ModelConfig
    is_binary: bool
    """If so, it is the distribution of the probability of a pass."""
    width: float
    """A factor on the intervals, which follows how those of earlier suggestions fared."""
    seen: tuple[float, float]
    """The lowest and the highest result; the largest float on a side where one is censored."""
    bounds: tuple[float, float]
    """What no result passes."""

    def true_value(self, points: Floats) -> tuple[Floats, Floats]:
        """Return the surrogate's `predict`, with the mean corrected by trees."""
        centre, deviation = self.surrogate.predict(points)
        return self._corrected(points, centre), deviation

    def centre(self, points: Floats) -> tuple[Floats, Floats]:
        """Return that, averaged over the parameters' tolerances."""
        return over_tolerances(self.surrogate, self.true_value, points)

    def quantiles(self, points: Floats) -> Floats:
        """Return a row for each point, of quantiles at `SCORES` in the metric's units."""
        surrogate, calibration, config = self.surrogate, self.calibration, self.config
        centre, spread = result_moments(surrogate, points)
        if self.is_binary:
            centre, spread = probability_moments(surrogate, centre, spread)
            return np.sort(surrogate.warp.invert(centre[:, None] + np.outer(spread, SCORES)))
        centre, scale = self._corrected(points, centre), surrogate.scale(points)
        if calibration.spread_trees:
            spread *= calibration.spread_trees.predict(points, surrogate.warp)
        bias = calibration.errors[_MIDDLE]
        errors = bias + self.width * (calibration.errors - bias)
        # Errors that are large for a tiny spread, as in a cluster, must not explode beside it.
        widest = _WIDEST * np.outer(scale, np.maximum(np.abs(SCORES), 0.5))
        scores = centre[:, None] + np.clip(np.outer(spread, errors), -widest, widest)
        if config.distance_widening:
            gaps = np.sqrt(surrogate.squared_distances(points).min(axis=1)) - calibration.reach
            # It tends to the standard deviation of all the warped results.
            widening = -np.expm1(-np.maximum(gaps, 0) / config.widening_distance)
            scores += np.outer(scale * widening, SCORES)
        quarters = np.sort(surrogate.warp.invert(scores)) / 4
        if config.extrapolation_limit:
            low, high = np.divide(self.seen, 4)
            room, median = config.max_overshoot * (high - low), quarters[:, [_MIDDLE]]
            # Of a distribution beyond all results, only the far tail stays there.
            excess = median - np.clip(median, low - room, high + room)
            quarters -= excess * np.clip(1 - np.sign(excess) * SCORES / 1.25, 0, 1)
        return np.clip(quarters, *np.divide(self.bounds, 4)) * 4

    def _corrected(self, points: Floats, centre: Floats) -> Floats:
        if not (trees := self.calibration.centre_trees):
            return centre
        by_trees = trees.predict(points, self.surrogate.warp)
        return centre + self.calibration.tree_share * (by_trees - centre)


def fit_predictive(
    results: Results,
    metric: str,
    surrogate: Surrogate,
    misses: Floats,
    sources: SourcePrior | None,
    with_trees: bool,
    effort: float,
) -> Predictive | None:
    """Return None with too few completed trials."""
    if results.completed.sum() < LEAST_RESULTS:
        return None
    calibration = calibrate(type(surrogate), results, metric, sources, with_trees, effort)
    values, config = results.column(metric)[results.completed], results.config
    sides = results.censoring[results.completed, results.index(metric)]
    ends = np.where(sides, sides * LARGEST, values)
    seen, is_binary = (float(ends.min()), float(ends.max())), results.metric(metric).is_binary
    bounds = (0.0, 1.0) if is_binary else _bounds(ends)
    width = _width(misses, config)
    return Predictive(surrogate, calibration, config, is_binary, width, seen, bounds)


def _width(misses: Floats, config: ModelConfig) -> float:
    """Suggested points are not drawn like the earlier ones, as calibration assumes. So each miss
    widens the intervals and each hit narrows them, in balance at 80% (Gibbs and Candès 2021)."""
    level, rate, (least, most) = 0.0, config.adaptation_rate, config.log_widths
    for missed in misses[~np.isnan(misses)][-500:].tolist() if config.adaptive_intervals else ():
        level = min(max(level + rate * (missed - _MISS_RATE), least), most)
    return float(np.exp(level))


def _bounds(values: Floats) -> tuple[float, float]:
    """An extreme that many results share is a hard bound if it looks like one: a yield of 0 or 100.

    Any other may be a plateau, and must not rule out a better result.
    """
    low, high = float(values.min()), float(values.max())

    def is_bound(end: float) -> bool:
        shared = (values == end).sum() >= max(3, len(values) / 20)
        return bool(shared) and low < high and abs(end) in (0, 1, 100)

    return low if is_bound(low) else -LARGEST, high if is_bound(high) else LARGEST
