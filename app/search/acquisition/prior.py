"""What was known before the study: the user's guess, and where earlier studies did best."""

import numpy as np

from app.search.acquisition.factor import Factor
from app.search.arrays import Floats
from app.search.problem import Problem

_GUESS_WIDTH = 0.2
_OTHER_CHOICE = 1.5
_CONFIDENCE = 10.0
_FADING = 20.0
_SHARPNESS = 3.0
_NEARNESS = 2.0


def log_guess(problem: Problem, points: Floats) -> Floats:
    """A bell around the guesses, to a power that falls with every result (Hvarfner et al. 2022)."""
    space, total = problem.model.space, np.zeros(len(points))
    for name, value in problem.definition.guesses.items():
        axis, codes = space.axis(name), points[:, space.index(name)]
        guess = np.array(axis.encode(value))
        if axis.categorical:
            penalty = (codes != guess) * _OTHER_CHOICE
        else:
            # Heavy tails, so that a wrong guess rules nothing out.
            gaps = (axis.to_unit(codes) - axis.to_unit(guess)) / _GUESS_WIDTH
            penalty = np.log1p(gaps**2)
        total -= np.where(np.isnan(codes), 0.5, penalty)
    seen = max(problem.turn, 1)
    return total * _CONFIDENCE / seen * np.exp(-seen / _FADING)


class SourceOptimum(Factor):
    """A study opens at the optimum of its sources' average. Then it follows the source whose good
    region has had the fewest trials, among those that the results have not put behind."""

    def __init__(self, problem: Problem, tried: Floats) -> None:
        self._priors = list(problem.model.priors.values())
        leanings = np.hstack([prior.leanings for prior in self._priors])
        self._kept = np.abs(leanings) >= np.abs(leanings).max() / 2
        self._signs = np.sign(leanings)
        self._tried, self._scores = self._of(tried), self._of(tried[:0])

    def extend(self, points: Floats) -> None:
        self._scores = np.vstack([self._scores, self._of(points)])

    def log_values(self) -> Floats:
        values = self._scores.mean(axis=1)
        if len(self._tried):
            served = np.exp(_NEARNESS * (self._scores.min(axis=0) - self._tried)).sum(axis=0)
            values += self._scores[:, served.argmin()]
        return -_SHARPNESS * values

    def assume(self, pick: int) -> None:
        self._tried = np.vstack([self._tried, self._scores[pick]])

    def _of(self, points: Floats) -> Floats:
        scores = np.hstack([prior.scores(points) for prior in self._priors])
        return (scores * self._signs)[:, self._kept]
