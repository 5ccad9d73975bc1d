"""Scores that trees give. They have no common unit with a chance, so only their order counts."""

import math
from collections.abc import Callable

import numpy as np

from app.search.acquisition.exploration import Novelty
from app.search.acquisition.factor import LIKELY, Factor, Static
from app.search.arrays import Floats, Ints
from app.search.problem import Problem

Rule = Callable[[Floats], Floats]
"""From rows of features to scores; higher is better."""

_TIER = -math.log(0.75)
_REPULSION = 4.0
SHORTLIST = 10


class Ranked(Factor):
    """min(1, d/radius)⁴ / rank, for d the distance to the nearest pending or picked point.

    The radius is half the usual gap between a candidate and the trials, so it shrinks as they fill
    the space. Candidates rank by tier of feasibility, then by score, then by `ties`, then by their
    distance from the trials: trees are flat in a cell, and its least explored point teaches most.
    """

    def __init__(
        self, problem: Problem, busy: Floats, scores: Static, feasibility: Static, *ties: Static
    ) -> None:
        self._scores, self._feasibility, self._ties = scores, feasibility, ties
        self._tried, self._busy = Novelty(problem, problem.results.points), Novelty(problem, busy)
        self._log_ranks, self._radius = np.empty(0), 1.0

    def extend(self, points: Floats) -> None:
        for part in (self._scores, self._tried, self._busy):
            part.extend(points)
        chances, gaps = np.maximum(self._feasibility.log_values(), -1e6), self._tried.gaps
        tiers = np.floor((chances.max() - chances) / _TIER)
        liked = [-each.log_values() for each in self._ties]
        order = np.lexsort((-gaps, *liked, -self._scores.log_values(), tiers))
        self._log_ranks = np.log1p(np.argsort(order))
        self._radius = float(np.clip(np.median(gaps) / 2, 1e-3, 10))

    def log_values(self) -> Floats:
        crowding = np.clip(self._busy.gaps / self._radius, 1e-3, 1)
        return _REPULSION * np.log(crowding) - self._log_ranks

    def assume(self, pick: int) -> None:
        self._busy.assume(pick)


class Shortlist(Factor):
    """On every other turn, leaves only the first ten of the pool that are not yet picked."""

    def __init__(self, turn: int, favourites: int, repeats: bool) -> None:
        self._repeats = repeats
        self._turn, self._left, self._size = turn, list(range(favourites)), 0

    def extend(self, points: Floats) -> None:
        self._size += len(points)

    def log_values(self) -> Floats:
        values = np.zeros(self._size)
        if self._turn % 2 and self._left:
            values -= 1e3
            values[self._left[:SHORTLIST]] = 0
        return values

    def assume(self, pick: int) -> None:
        self._turn += 1
        self._left = [each for each in self._left if each != pick or self._repeats]


def favourites(promise: Floats, log_chance: Floats) -> Ints:
    """Best first, with those that are clearly less likely to work behind all others."""
    doubtful = log_chance < log_chance.max(initial=-np.inf) + LIKELY
    return np.lexsort((-promise, np.where(doubtful, -log_chance, -np.inf)))
