"""Expected improvement: on the best result for one goal, and of the hypervolume for several."""

import numpy as np

from app.search.acquisition.factor import LIKELY, Factor, Static
from app.search.acquisition.posterior import Posterior
from app.search.arrays import Bools, Floats
from app.search.normal import log_h
from app.search.problem import Problem


class Improvement(Factor):
    """Judges a preview by the real thing that it stands for."""

    def __init__(self, problem: Problem, busy: Floats, feasibility: Static) -> None:
        space, self._problem, self.feasibility = problem.model.space, problem, feasibility
        self.goals = [
            Posterior(problem.model.surrogates[name], busy, problem.definition.noisy)
            for name in problem.goals
        ]
        believed = np.column_stack([goal.surrogate.loss(goal.of_busy) for goal in self.goals])
        counted = problem.space.allows(busy) & space.is_real(busy)
        believed = believed[counted]
        self.known = np.vstack([problem.front, believed[feasibility.of(busy[counted]) > LIKELY]])

    def extend(self, points: Floats) -> None:
        for goal in self.goals:
            goal.extend(self._problem.model.space.real(points))

    def assume(self, pick: int) -> None:
        if self.feasibility.log_values()[pick] > LIKELY:
            self.add(np.array([goal.surrogate.loss(goal.mean[pick]) for goal in self.goals]))
        for goal in self.goals:
            goal.assume(pick)

    def add(self, losses: Floats) -> None:
        self.known = np.vstack([self.known, losses])


class LogEI(Improvement):
    """In a noisy study it is scaled by 1 − σₙ/√(σ² + σₙ²), so that a point is repeated only while
    one more result would tell something (Huang et al. 2006)."""

    def log_values(self) -> Floats:
        (goal,) = self.goals
        values = log_ei(goal, self.known.min())
        if self._problem.definition.noisy:
            ratio = np.maximum(goal.unexplained, 1e-12) / goal.noise
            values += np.log(-np.expm1(-np.log1p(ratio) / 2))
        return values

    def is_promising(self) -> Bools:
        (goal,) = self.goals
        return goal.surrogate.loss(goal.mean) < self.known.min()


def log_ei(goal: Posterior, threshold: float) -> Floats:
    """ln E[max(threshold − loss, 0)]. Around a target that is a tent: three hinges."""
    mean, deviation = goal.surrogate.loss(goal.mean), goal.deviation
    found = log_h((mean - threshold) / deviation)
    if goal.surrogate.target is not None:
        middle, far = log_h(mean / deviation), log_h((mean + threshold) / deviation)
        middle, far = np.exp(np.minimum([middle - found, far - found], 0))
        found += np.log(np.maximum(1 - 2 * middle + far, 1e-12))
    return found + np.log(deviation)
