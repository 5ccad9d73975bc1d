"""Where a learning curve stands and where it is heading, in five numbers."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import boxcox

from app.search.arrays import Floats

_WINDOW = 0.6
"""A line is fitted to the reports from this share of the step on, and to three at least."""


class Heading(NamedTuple):
    """Each field is an array: one number a goal, or one a trial."""

    level: Floats
    """The loss now, smoothed."""
    slope: Floats
    """How fast it falls, against ln step; 0 if it rises."""
    bend: Floats
    """The slope grows as step^bend: 1 on a straight line, below 0 as the curve levels off."""
    noise: Floats
    """The size of the latest moves against the trend: 0 for a smooth curve, however bent."""
    best: Floats

    @classmethod
    def of(cls, steps: Floats, losses: Floats) -> "Heading":
        """From two or more reports, one column a goal."""
        steps = steps if steps[0] else steps + steps[1]  # epoch 0 is the first
        times = np.log(steps)
        level, slope, noise, middle = _latest_line(times, losses)
        half = max(int((steps <= steps[-1] / 2).sum()), 2)
        bend = np.ones_like(level)
        if half < len(steps):
            _, earlier, _, middle_then = _latest_line(times[:half], losses[:half])
            # A change of slope that noise could explain is no bend.
            doubt = 3 * noise + 1e-12 * np.abs(level) + 1e-150
            growth = np.log((slope + doubt) / (earlier + doubt))
            bend = np.clip(growth / max(middle - middle_then, 1e-9), -1.5, 1)
        slope *= np.exp(np.maximum(bend, 0) * (times[-1] - middle))  # from mid-window to now
        return cls(level, slope, bend, noise, losses.min(axis=0))

    def gain(self, stretch: Floats | float, power: Floats | float) -> Floats:
        """The fall by `stretch` times this step: ∫ slope · u^(power - 1) du, from 1."""
        fall: Floats = self.slope * boxcox(stretch, power)
        return fall

    def likely_gain(self, stretch: Floats) -> Floats:
        """Curves level off, so the power lies well below today's `bend`."""
        return self.gain(stretch, 0.5 * self.bend - 0.2)


def _latest_line(times: Floats, losses: Floats) -> tuple[Floats, Floats, Floats, float]:
    """Its last value, its downward slope, the noise and its mean time."""
    count = max(int((times >= times[-1] + math.log(_WINDOW) - 1e-9).sum()), 3)
    times, losses = times[-count:], _without_spikes(losses)[-count:]
    middle, mean = float(times.mean()), losses.mean(axis=0)
    offsets = times - middle
    rise = offsets @ (losses - mean) / max(offsets @ offsets, 1e-24)
    moves = np.diff(losses, axis=0)
    ups, downs = ((np.maximum(each, 0) ** 2).mean(axis=0) for each in (moves, -moves))
    noise = np.sqrt(np.minimum(ups, downs))
    return mean + rise * offsets[-1], np.maximum(-rise, 0), noise, middle


def _without_spikes(losses: Floats) -> Floats:
    """One bad report counts as the worse of its neighbours."""
    padded = np.vstack([losses[0], losses, losses[-2]])
    return np.minimum(losses, np.maximum(padded[:-2], padded[2:]))
