"""What was known before the study: the user's guess, and where earlier studies did best."""

import numpy as np

from app.search.acquisition.factor import Factor
from app.search.arrays import Floats
from app.search.problem import Problem

_GUESS_WIDTH = 0.2
_OTHER_CHOICE = 1.5
_CONFIDENCE = 10.0
_FADING = 20.0
_SHARPNESS = 10.0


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
    """A study opens at the optimum of its sources' average if they agree, then at single ones'."""

    def __init__(self, problem: Problem, turn: int) -> None:
        self._priors, self._turn = list(problem.model.priors.values()), turn
        self._scores = [prior.scores(problem.observations.pending[:0]) for prior in self._priors]

    def extend(self, points: Floats) -> None:
        pairs = zip(self._scores, self._priors, strict=True)
        self._scores = [np.vstack([known, prior.scores(points)]) for known, prior in pairs]

    def log_values(self) -> Floats:
        average = np.mean([scores.mean(axis=1) for scores in self._scores], axis=0)
        singles = np.hstack(self._scores)
        agree = all(prior.agree for prior in self._priors)
        turn = self._turn - agree
        own = singles[:, turn % singles.shape[1]] if turn >= 0 else average
        return -_SHARPNESS * (own + 0.2 * agree * average)

    def assume(self, pick: int) -> None:
        self._turn += 1
