"""A rising map from a metric's units to a scale on which its errors are of one size."""

from dataclasses import dataclass, replace

import numpy as np

from app.search.arrays import Floats
from app.search.surrogates.distances import squared_distances
from app.search.surrogates.targets import centre_and_spread

LARGEST = float(np.finfo(float).max)
_JUDGED_ROWS = 300
_LINEAR_UP_TO = 1e3
_LINEAR_BONUS = 0.1


@dataclass(frozen=True)
class Warp:
    """asinh applied `depth` times to (y − centre)/unit, then standardised.

    Once, it is a logarithm that also takes zero. Twice, it brings 1e300 down to 7.
    """

    centre: float
    unit: float
    depth: int
    shift: float = 0.0
    scale: float = 1.0
    lowest: float = -LARGEST
    highest: float = LARGEST
    """With `lowest`, the range of the warped results. Beyond it the inverse is a straight line."""

    def __call__(self, values: Floats) -> Floats:
        return (self._stages(values)[-1] - self.shift) / self.scale

    def invert(self, warped: Floats) -> Floats:
        inside = np.clip(warped, self.lowest, self.highest)
        stage, slope = inside * self.scale + self.shift, np.full(warped.shape, self.scale)
        with np.errstate(over="ignore"):
            for _ in range(self.depth):
                stage, slope = np.sinh(stage), np.minimum(slope * np.cosh(stage), LARGEST)
            values = self.centre + self.unit * (stage + slope * (warped - inside))
        return np.clip(values, -LARGEST, LARGEST)

    def log_slope(self, values: Floats) -> Floats:
        bends = sum(np.log(np.hypot(1, stage)) for stage in self._stages(values)[:-1])
        return np.zeros(len(values)) - np.log(self.unit) - np.log(self.scale) - bends

    def _stages(self, values: Floats) -> list[Floats]:
        with np.errstate(over="ignore"):
            stages = [np.clip((values / 2 - self.centre / 2) / self.unit * 2, -1e305, 1e305)]
        for _ in range(self.depth):
            stages.append(np.arcsinh(stages[-1]))
        return stages


def choose_warp(features: Floats, values: Floats, rng: np.random.Generator) -> Warp:
    """The candidate under which the results are likeliest (as Box and Cox 1964 choose a power),
    if each is normal around the mean of its nearest neighbours."""
    drawn = rng.permutation(len(values))[:_JUDGED_ROWS]
    rows = np.union1d(drawn, [values.argmin(), values.argmax()])
    distances = squared_distances(features[rows], features[rows])
    np.fill_diagonal(distances, np.inf)
    count = max(min(3, len(rows) - 1), 1)
    neighbours = np.argpartition(distances, count - 1, axis=1)[:, :count]

    def likelihood(warp: Warp) -> float:
        warped = warp(values[rows])
        error = np.mean((warped - warped[neighbours].mean(axis=1)) ** 2)
        fit = warp.log_slope(values[rows]).mean() - np.log(error + 1e-300) / 2
        return float(fit) + _LINEAR_BONUS * (warp.depth == 0)

    best = max(_candidates(values), key=likelihood)
    warped = best(values)
    best = replace(best, shift=float(warped.mean()), scale=float(warped.std()) or 1.0)
    lowest, highest = best(np.array([values.min(), values.max()]))
    return replace(best, lowest=float(lowest), highest=float(highest))


def _candidates(values: Floats) -> list[Warp]:
    centre, spread = centre_and_spread(values)
    linear = Warp(centre, spread, 0)
    tame = np.abs(linear(values)).max() < _LINEAR_UP_TO
    distinct = np.unique(values)
    if tame and len(distinct) < 8:
        return [linear]
    origins = [(centre, min(3 * spread, LARGEST))]
    for ordered in (distinct, distinct[::-1]):
        half_gap = abs(float(ordered[max(len(ordered) // 4, 1)] / 2 - ordered[0] / 2))
        origins.append((float(ordered[0]), min(2 * half_gap, LARGEST) or spread))
    bent = [Warp(origin, unit, depth) for origin, unit in origins for depth in (1, 2)]
    return [linear, *bent] if tame else bent
