"""Reasons to try a point other than the improvement that is expected of it."""

from typing import NamedTuple

import numpy as np

from app.search.acquisition.factor import Factor
from app.search.acquisition.improvement import LogEI
from app.search.arrays import Floats
from app.search.distances import nearest
from app.search.models.warp import typical_gap
from app.search.problem import Problem

_NEIGHBOURS = 1_000
_FIRST_RESULTS = 8
_PATIENCE = 2
_BESIDE = 0.01
_GREED = 3.0
_SMALL = np.log(20)
_NEGLIGIBLE = 5e-4


class Novelty(Factor):
    """A power of the distance to the nearest of some points, or to an earlier pick."""

    def __init__(self, problem: Problem, known: Floats, power: float = 1.0) -> None:
        self._encode, self._power = problem.encoder, power
        self._known = self._encode(known[-_NEIGHBOURS:])
        self._features, self.gaps = self._known[:0], np.empty(0)

    def extend(self, points: Floats) -> None:
        features = self._encode(points)
        self._features = np.vstack([self._features, features])
        self.gaps = np.append(self.gaps, nearest(features, self._known))

    def log_values(self) -> Floats:
        return self._power * np.log(np.clip(self.gaps, 1e-9, 100))

    def assume(self, pick: int) -> None:
        steps = self._features - self._features[pick]
        self.gaps = np.minimum(self.gaps, np.sqrt(np.einsum("ij,ij->i", steps, steps)))


class Restart(Factor):
    """Once a search has stalled, a gain too small to matter counts for less than a new region.

    Of four turns, one takes the farthest point. Two take far points that are predicted to be good,
    which tries other choices, and parameters that seemed not to matter, beside the best. One goes
    on polishing, since a model may underrate what is left; but not right beside a trial, unless
    the model expects better there.
    """

    def __init__(self, problem: Problem, busy: Floats, improvement: LogEI, least: float) -> None:
        self._improvement, self._turn = improvement, problem.turn + len(busy)
        self._novelty = Novelty(problem, np.vstack([problem.observations.points, busy]), 4)
        self._log_least = np.log(least)

    def extend(self, points: Floats) -> None:
        self._improvement.extend(points)
        self._novelty.extend(points)

    def log_values(self) -> Floats:
        values, novelty = self._improvement.log_values(), self._novelty.log_values()
        is_known = (self._novelty.gaps < _BESIDE) & ~self._improvement.is_promising()
        values = np.where(is_known & (values < self._log_least + _SMALL), -np.inf, values)
        if self._turn % 4 == 0:
            return values
        # A failing region is always the least explored, so it takes more than the usual caution.
        novelty = novelty + 2 * self._improvement.feasibility.log_values()
        if self._turn % 4 != 2:
            (goal,) = self._improvement.goals
            novelty = novelty - _GREED * goal.surrogate.loss(goal.mean)
        return np.maximum(values, self._log_least + novelty - novelty.max())

    def assume(self, pick: int) -> None:
        self._turn += 1
        self._improvement.assume(pick)
        self._novelty.assume(pick)


class Progress(NamedTuple):
    """In quarters of a lone goal's loss, so that differences are finite."""

    best: float
    gain: float
    """What the latest results added."""
    real_gain: float
    """How far the first results fell short. They are spread over the space, so they show that."""

    @staticmethod
    def of(problem: Problem, latest: int) -> "Progress | None":
        """None while it is too early to say, and where a gain may be luck."""
        results = problem.results
        if len(results) < _FIRST_RESULTS + latest or problem.definition.noisy:
            return None
        losses = np.where(results.feasible & results.allowed, results.losses[:, 0], np.inf) / 4
        best, before = losses.min(), losses[:-latest].min()
        if not np.isfinite(before):
            return None
        first = losses[np.isfinite(losses)][:_FIRST_RESULTS]
        return Progress(best, before - best, typical_gap(first, best, 0.3))


def negligible_gain(problem: Problem) -> float | None:
    """On the warped scale; None while the latest results still gain more than that."""
    progress = Progress.of(problem, _PATIENCE)
    if progress is None or progress.gain > 10 * _NEGLIGIBLE * progress.real_gain:
        return None
    best, least = progress.best, _NEGLIGIBLE * progress.real_gain
    surrogate = problem.model.surrogates[problem.goals[0]]
    metric = problem.definition.goals[problem.goals[0]]
    values = (metric.target or 0) + metric.sign * 4 * np.array([best, best + least])
    return float(np.ptp(surrogate.warp(values))) or None
