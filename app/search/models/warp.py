"""Results of any magnitude, put on scales that models can be fitted to."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from app.search.arrays import Floats

LARGEST = float(np.finfo(float).max)
_HUGE = 1e100
_WIDEST_GAP = 1.5
_REACH = 1e3


@dataclass(frozen=True)
class Warp:
    """±ln(1 + |y − origin|/unit), standardised, and a straight line beyond the results.

    A small unit makes results near the origin differ most; a large one leaves the scale linear.
    """

    origin: float
    unit: float
    """Negative for a goal that is maximised, so that lower scores are always better."""
    knots: Floats
    """Values of (y − origin)/unit, rising, between which the map is linear."""
    scores: Floats

    @classmethod
    def fit(cls, values: Floats, origin: float, unit: float, *, even: bool = False) -> "Warp":
        """An `even` warp treats both sides of the origin alike, as a target needs."""
        seen = _offsets(values, origin, unit)
        knots = np.unique(np.concatenate([seen, -seen if even else [], [0]]))
        # A penalty such as 1e9 for a diverged run must not flatten all the other results.
        gaps = np.minimum(np.diff(np.sign(knots) * np.log1p(np.abs(knots))), _WIDEST_GAP)
        scores = np.append(0, gaps.cumsum())
        at_values = np.interp(seen, knots, scores)
        ends = knots[[0, -1]] + [-_REACH, _REACH] * (1 + np.abs(knots[[0, -1]]))
        scores = np.concatenate([[-_REACH], scores, [scores[-1] + _REACH]]) - at_values.mean()
        knots = np.concatenate([ends[:1], knots, ends[1:]])
        return cls(origin, unit, knots, scores / (at_values.std() or 1.0))

    def __call__(self, values: Floats | float) -> Floats:
        return np.interp(_offsets(values, self.origin, self.unit), self.knots, self.scores)

    def invert(self, scores: Floats) -> Floats:
        offsets = np.interp(scores, self.scores, self.knots)
        with np.errstate(over="ignore"):
            return np.clip(2 * (self.origin / 2 + self.unit / 2 * offsets), -LARGEST, LARGEST)

    def log_jacobian(self, values: Floats) -> float:
        """The sum of ln |slope| at the values, which makes likelihoods under warps comparable."""
        slope = (self.scores[1] - self.scores[0]) / _REACH
        bends = np.log1p(np.abs(_offsets(values, self.origin, self.unit)))
        return float((np.log(slope) - np.log(abs(self.unit)) - bends).sum())


def _offsets(values: Floats | float, origin: float, unit: float) -> Floats:
    with np.errstate(over="ignore"):
        return np.clip((values / 2 - origin / 2) / unit * 2, -_HUGE, _HUGE)


def typical_gap(values: Floats, origin: float, share: float) -> float:
    """The distance from the origin that `share` of the values lie within. It is never 0."""
    halves = np.sort(np.abs(values / 2 - origin / 2))
    if not halves[-1]:
        return max(abs(origin), 1.0)
    half = max(halves[round(share * (len(halves) - 1))], halves[halves > 0][0])
    return min(2 * float(half), 1e308)


def standardised(values: Floats) -> Floats:
    """Distances from the middle in robust standard deviations, cut off so that sums are finite."""
    centre = float(np.quantile(values, 0.5, method="lower"))
    return _offsets(values, centre, 1.4826 * typical_gap(values, centre, 0.5))


def normal_scores(values: Floats, rng: np.random.Generator | None = None) -> Floats:
    """Φ⁻¹((rank − ½)/n). Ties share a rank, or come in a random order if there is an `rng`.

    Quantile trees need the second: where the sought quantile of 0/1 results is 1, the pinball loss
    has the same gradient on every row, and no tree splits.
    """
    if rng is not None:
        values = np.lexsort((rng.random(len(values)), values)).argsort().astype(float)
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return ndtri((counts.cumsum() - counts / 2) / len(values))[places]


def threshold(values: Floats, share: float) -> float:
    """The value that the top `share` exceed, lowered if none would. Needs two distinct values."""
    cut = np.quantile(values, 1 - share, method="lower")
    return float(min(cut, values[values < values.max()].max()))
