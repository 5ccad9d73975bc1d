"""What is expected of one metric: the surrogate that chooses, with calibrated bands around it."""

from dataclasses import dataclass

import numpy as np

from app.search.arrays import Floats
from app.search.models.calibration import Calibration, calibrate, relevant_distances
from app.search.models.forecast import SCORES, Forecast
from app.search.models.prior import SourcePrior
from app.search.models.results import Results
from app.search.models.surrogate import Surrogate
from app.search.models.warp import LARGEST

LEAST_RESULTS = 2
_HORIZON = 0.3
_WIDEST = 2.0  # standard deviations of all the warped results
_OVERSHOOT = 0.06
"""How far a median may lie beyond all results, as a share of their range."""
_MISS_RATE = 0.2
_ADAPTATION = 0.3
_LOG_WIDTHS = (-0.7, 2.5)
_MIDDLE = len(SCORES) // 2


@dataclass(frozen=True)
class Outcome:
    surrogate: Surrogate
    calibration: Calibration
    width: float
    """A factor on the bands, which follows how those of earlier suggestions fared."""
    seen: tuple[float, float]
    """The lowest and the highest result."""
    bounds: tuple[float, float]
    """What no result passes."""

    def centre(self, points: Floats) -> tuple[Floats, Floats]:
        """On the warped scale, with the process's standard deviation of it."""
        centre, deviation = self.surrogate.predict(points)
        calibration = self.calibration
        if calibration.centre_trees:
            by_trees = calibration.centre_trees.predict(points, self.surrogate.warp)
            centre += calibration.tree_share * (by_trees - centre)
        return centre, deviation

    def forecast(self, points: Floats) -> Forecast:
        surrogate, calibration = self.surrogate, self.calibration
        centre, deviation = self.centre(points)
        spread = np.sqrt(deviation**2 + surrogate.process.noise)
        if calibration.spread_trees:
            spread *= calibration.spread_trees.predict(points, surrogate.warp)
        squares = relevant_distances(surrogate, surrogate.inputs.encoder(points))
        # It tends to 1, the standard deviation of all the warped results.
        gaps = np.sqrt(squares.min(axis=1))
        ignorance = -np.expm1(-np.maximum(gaps - calibration.reach, 0) / _HORIZON)
        bias = calibration.errors[_MIDDLE]
        errors = bias + self.width * (calibration.errors - bias)
        # Errors that are large for a tiny spread, as in a cluster, must not explode beside it.
        widest = _WIDEST * np.maximum(np.abs(SCORES), 0.5)
        errors = np.clip(np.outer(spread, errors), -widest, widest)
        scores = centre[:, None] + errors + np.outer(ignorance, SCORES)
        table = np.sort(surrogate.warp.invert(scores))
        return Forecast(np.clip(self._held_back(table / 4), *np.divide(self.bounds, 4)) * 4)

    def _held_back(self, table: Floats) -> Floats:
        """A trend may level off, so a forecast beyond all results keeps only its far tail there."""
        low, high = np.divide(self.seen, 4)
        room, median = _OVERSHOOT * (high - low), table[:, [_MIDDLE]]
        excess = median - np.clip(median, low - room, high + room)
        return table - excess * np.clip(1 - np.sign(excess) * SCORES / 1.25, 0, 1)


def fit_outcome(
    results: Results,
    metric: str,
    surrogate: Surrogate,
    misses: Floats,
    sources: SourcePrior | None,
    with_trees: bool,
    effort: float,
) -> Outcome | None:
    """None with too few completed trials."""
    if results.completed.sum() < LEAST_RESULTS:
        return None
    calibration = calibrate(results, metric, sources, with_trees, effort)
    values = results.column(metric)[results.completed]
    seen = float(values.min()), float(values.max())
    return Outcome(surrogate, calibration, _width(misses), seen, _bounds(values))


def _width(misses: Floats) -> float:
    """Suggested points are not drawn like the earlier ones, as calibration assumes. So each miss
    widens the bands and each hit narrows them, in balance at 80% (Gibbs and Candès 2021)."""
    level = 0.0
    for missed in misses[~np.isnan(misses)][-500:].tolist():
        level += _ADAPTATION * (missed - _MISS_RATE)
        level = min(max(level, _LOG_WIDTHS[0]), _LOG_WIDTHS[1])
    return float(np.exp(level))


def _bounds(values: Floats) -> tuple[float, float]:
    """An extreme that many results share is a hard limit if it looks like one: a yield of 0 or 100.

    Any other may be a plateau, and must not rule out a better result.
    """
    low, high = float(values.min()), float(values.max())

    def is_limit(end: float) -> bool:
        shared = (values == end).sum() >= max(3, len(values) / 20)
        return bool(shared) and low < high and abs(end) in (0, 1, 100)

    return low if is_limit(low) else -LARGEST, high if is_limit(high) else LARGEST
