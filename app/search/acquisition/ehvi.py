"""Expected hypervolume improvement, for independent normal goals (Emmerich et al. 2011).

The improvement is the part of the open region that a new result dominates, so its expectation is

    Σ_boxes Π_goals ∫ P(loss < t) dm(t), from the box's low to its high end.

Where m(t) = t, the integral up to u is the expected improvement on u. Here m is piecewise linear,
between the modelled scale and the metric's own: the first alone would spend the budget on slivers
of the front that a logarithm blows up, and the second alone would ignore them.
"""

import math

import numpy as np
from scipy.special import ndtr

from app.search.acquisition.factor import Static
from app.search.acquisition.improvement import Improvement
from app.search.acquisition.posterior import Posterior
from app.search.arrays import Floats, Ints
from app.search.hypervolume import OpenRegion
from app.search.pareto import non_dominated, thinned
from app.search.problem import Problem

_MARGIN = 0.5
"""How far the reference point lies beyond the front, in standard deviations of the scores."""
_FLOOR = -1e3
_OWN = 0.8
_MOST_POINTS = {2: 64, 3: 32, 4: 16}


class LogEHVI(Improvement):
    def __init__(self, problem: Problem, busy: Floats, feasibility: Static) -> None:
        super().__init__(problem, busy, feasibility)
        front = self.known[non_dominated(self.known)]
        front = front[thinned(front, _MOST_POINTS[len(self.goals)])]
        self._ideal, self._reference = front.min(axis=0), front.max(axis=0) + _MARGIN
        self._region = OpenRegion.left_by(front, np.full(len(self.goals), _FLOOR), self._reference)
        self._values = np.empty(0)

    def add(self, losses: Floats) -> None:
        self._region = self._region.without(losses)

    def assume(self, pick: int) -> None:
        # No pick raises a value, so only the best earlier ones are worked out again.
        super().assume(pick)
        rows = np.argsort(-self._values - self.feasibility.log_values())[:192]
        self._values = np.minimum(self._values, self._values[rows].min()) - 10
        self._values[rows] = self._log_expected(rows)

    def log_values(self) -> Floats:
        if len(new := np.arange(len(self._values), len(self.goals[0].mean))):
            self._values = np.append(self._values, self._log_expected(new))
        return self._values

    def _log_expected(self, rows: Ints) -> Floats:
        ends = np.stack([self._region.lows, self._region.highs])
        volumes, order = np.ones((ends.shape[1], len(rows))), np.zeros(len(rows))
        for i, goal in enumerate(self.goals):
            mean, deviation = goal.surrogate.loss(goal.mean[rows]), goal.deviation[rows]
            knots, places = np.unique(ends[:, :, i], return_inverse=True)
            gains = _gain(knots[:, None], mean, deviation)
            if goal.surrogate.target is not None:
                gains += _gain(-knots[:, None], mean, deviation) - 2 * _gain(0.0, mean, deviation)
                gains[knots <= 0] = 0
            pieces = np.diff(gains, axis=0, prepend=gains[:1])
            totals = np.cumsum(pieces * self._weights(i, goal, knots)[:, None], axis=0)
            low, high = places.reshape(2, -1)
            volumes *= totals[high] - totals[low]
            order += deviation - mean
        # The last term orders the candidates whose improvement underflows.
        return np.log(np.maximum(volumes.sum(axis=0), 1e-300)) + 1e-6 * order

    def _weights(self, i: int, goal: Posterior, knots: Floats) -> Floats:
        """dm/dt on the piece that ends at each knot."""
        warp, ends = goal.surrogate.warp, np.array([self._ideal[i], self._reference[i]])

        def own(losses: Floats) -> Floats:
            return np.interp(losses + (goal.surrogate.target or 0), warp.scores, warp.knots)

        highs = np.maximum(knots, ends[0] + 1e-3)
        lows = np.minimum(np.maximum(np.append(knots[0], knots[:-1]), ends[0]), highs - 1e-3)
        slopes = (own(highs) - own(lows)) / (highs - lows) / (np.diff(own(ends)) / np.diff(ends))
        return _OWN * slopes + 1 - _OWN


def _gain(threshold: Floats | float, mean: Floats, deviation: Floats) -> Floats:
    z = (threshold - mean) / deviation
    return deviation * (z * ndtr(z) + np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi))
