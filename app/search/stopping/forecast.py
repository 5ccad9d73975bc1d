"""Learning-curve extrapolation: a curve's trend, corrected by how earlier curves left theirs."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import boxcox

from app.search.arrays import Floats
from app.search.stopping.config import AutoStoppingConfig


class Trend(NamedTuple):
    """A learning curve in five numbers. Each field has one for each goal, or for each trial."""

    level: Floats
    """The loss now, smoothed."""
    slope: Floats
    """How fast it falls, against ln step; 0 if it rises."""
    exponent: Floats
    """The slope grows as step to this power: 1 on a straight line, below 0 as it levels off."""
    noise: Floats
    """The size of the latest moves against the trend: 0 for a smooth curve, however bent."""
    best: Floats

    @classmethod
    def of(cls, steps: Floats, losses: Floats, config: AutoStoppingConfig) -> "Trend":
        """Return the trend of two or more reports, which have a column for each goal."""
        steps = steps if steps[0] else steps + steps[1]  # epoch 0 is the first
        times = np.log(steps)
        level, slope, noise, middle = _latest_line(times, losses, config.window)
        half = max(int((steps <= steps[-1] / 2).sum()), 2)
        exponent = np.ones_like(level)
        if half < len(steps):
            _, earlier, _, middle_then = _latest_line(times[:half], losses[:half], config.window)
            # A change of slope that noise could explain does not count.
            margin = config.noise_margin * noise + 1e-12 * np.abs(level) + 1e-150
            growth = np.log((slope + margin) / (earlier + margin))
            exponent = np.clip(growth / max(middle - middle_then, 1e-9), config.min_exponent, 1)
        slope *= np.exp(np.maximum(exponent, 0) * (times[-1] - middle))  # from mid-window to now
        return cls(level, slope, exponent, noise, losses.min(axis=0))

    def gain(self, horizon: Floats | float, exponent: Floats | float) -> Floats:
        """Return the fall by `horizon` times this step: ∫ slope · u^(exponent - 1) du, from 1."""
        fall: Floats = self.slope * boxcox(horizon, exponent)
        return fall


def lower_bound(
    curves: Trend, horizons: Floats, results: Floats, config: AutoStoppingConfig
) -> float:
    """Return a lower confidence bound on the last curve's final loss, as `forecast` takes them.

    The bound is narrow only well into a run, and after several curves have kept to their trends.
    """
    falls = np.maximum(curves.level[:-1] - results, 0)
    surprises = np.maximum(falls - curves.gain(horizons, 0)[:-1], 0)
    distrust = max(
        np.interp(-np.log(horizons[-1]), np.log(config.trusted_from), [1, 0]),
        np.interp(len(results), config.trusted_with, [1, 0]),
        surprises.sum() / (config.surprising_share * falls.sum() + 1e-150),
    )
    mean, deviation = forecast(curves, horizons, results, config)
    return mean - deviation * float(np.interp(distrust, [0, 1], config.deviations))


def forecast(
    curves: Trend, horizons: Floats, results: Floats, config: AutoStoppingConfig
) -> tuple[float, float]:
    """Return the mean and the deviation of the last curve's final loss.

    The other curves went on `horizons` times as long, and ended at `results`. The remaining fall
    is a Student-t process over curves, whose kernel has three parts:

    - All curves share an offset, an error in the expected gain, and how far a lead at this rung
      lasts, fades or is reversed.
    - Similar curves share a further error, so a slow starter unlike all before it keeps a wide
      forecast.
    - Each has an error of its own. It grows with the distance from the best result, so that a run
      that diverged or overfitted says little about a good one.
    """
    levels = curves.level
    slowed = config.exponent_shrinkage * curves.exponent + config.exponent_shift
    gains = np.array([curves.gain(horizons, slowed), curves.gain(horizons, curves.exponent)])
    # Where no result is worse than its curve's best, as with checkpoints, what was reached stays.
    if (results <= curves.best[:-1]).all():
        if curves.best[-1] < results.min():
            return curves.best[-1], 0.0
        levels, gains = curves.best, np.maximum(gains - np.maximum(levels - curves.best, 0), 0)
    expected, largest = gains

    falls = levels[:-1] - results
    median = np.quantile(np.abs(falls), 0.5, method="lower")
    moved = np.full_like(levels, np.minimum(np.abs(falls), config.max_move * median).mean())
    # A column for each source of error, and a row for each curve.
    shared = np.column_stack(
        [config.shared_offset * moved, config.shared_gain_error * expected, levels - levels[-1]]
    )
    local = np.column_stack([config.local_offset * moved, config.local_gain_error * largest])
    own = np.column_stack(
        [
            config.own_offset * moved,
            config.own_gain_error * expected,
            config.own_noise * curves.noise,
            config.own_regret * np.append(results - results.min(), 0),
        ]
    )
    # Each curve is measured in its own deviation, as they may differ by many orders of magnitude.
    units = np.linalg.norm(np.hstack([shared, local, own]), axis=1, keepdims=True) + 1e-150
    shared, local, own = shared / units, local / units, own / units
    lengthscale = config.level_lengthscale * (moved[-1] + expected[-1])
    gaps = (levels[:, None] - levels) / (lengthscale + 1e-50 * np.ptp(levels) + 1e-150)
    bends = config.exponent_precision * (curves.exponent[:, None] - curves.exponent)
    similarity = 1 / (1 + gaps**2 + bends**2)  # a rational quadratic kernel
    kernel = shared @ shared.T + local @ local.T * similarity + np.diag((own**2).sum(axis=1) + 1e-9)

    factor, prior = np.linalg.cholesky(kernel), config.expected_gain_weight * expected
    residuals = np.linalg.solve(factor[:-1, :-1], (falls - prior[:-1]) / units[:-1, 0])
    variance = (config.prior_curves + residuals @ residuals) / (config.prior_curves + len(results))
    fall = prior[-1] + units[-1, 0] * factor[-1, :-1] @ residuals
    return levels[-1] - fall, units[-1, 0] * factor[-1, -1] * np.sqrt(variance)


def _latest_line(
    times: Floats, losses: Floats, window: float
) -> tuple[Floats, Floats, Floats, float]:
    """Fit a line, and return its last value, its downward slope, the noise and its mean time."""
    count = max(int((times >= times[-1] + math.log(window) - 1e-9).sum()), 3)
    times, losses = times[-count:], _without_spikes(losses)[-count:]
    middle, mean = float(times.mean()), losses.mean(axis=0)
    offsets = times - middle
    rise = offsets @ (losses - mean) / max(offsets @ offsets, 1e-24)
    moves = np.diff(losses, axis=0)
    ups, downs = ((np.maximum(each, 0) ** 2).mean(axis=0) for each in (moves, -moves))
    noise = np.sqrt(np.minimum(ups, downs))
    return mean + rise * offsets[-1], np.maximum(-rise, 0), noise, middle


def _without_spikes(losses: Floats) -> Floats:
    """Replace a lone bad report by the worse of its neighbours."""
    padded = np.vstack([losses[0], losses, losses[-2]])
    return np.minimum(losses, np.maximum(padded[:-2], padded[2:]))
