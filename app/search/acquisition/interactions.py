"""A choice may look poor only because nothing that suits it was tried beside it.

No model can learn that from the trials at hand. So a search that gains little also covers pairs of
values, as combinatorial testing does (Cohen et al. 1997).
"""

import numpy as np

from app.search.acquisition.exploration import Progress
from app.search.acquisition.factor import LIKELY, Factor, Static
from app.search.arrays import Floats
from app.search.problem import Problem
from app.search.space.axes import Axis

_EVERY = 3
_PATIENCE = 3
_LITTLE = 0.05
_BINS = 8
_MOST_LEVELS = 16
_MOST_CELLS = 400
"""Beyond this, no study could try a useful share of the pairs."""
_REMEMBERED = 1_000
_NEARLY = 0.8


class UntriedPairs(Factor):
    """On every third turn, leaves only the candidates that put a choice beside the most values of
    other parameters that it has not met. A rare choice counts for more: other turns neglect it."""

    def __init__(self, problem: Problem, tried: Floats, feasibility: Static) -> None:
        self._problem, self._feasibility = problem, feasibility
        self._axes, self._turn = problem.space.axes, len(tried)
        sizes = [_levels(axis) for axis in self._axes]
        self._starts, owners = np.cumsum([0, *sizes]), np.repeat(range(len(sizes)), sizes)
        is_choice = np.array([axis.categorical for axis in self._axes])[owners]
        cells = self._cells_of(tried[-_REMEMBERED:][problem.space.allows(tried[-_REMEMBERED:])])
        # A pair of two ranges is left to the models.
        self._untried = is_choice[:, None] & (cells.T @ cells == 0) & (owners[:, None] != owners)
        self._tries, self._cells = cells.sum(axis=0), cells[:0]

    def extend(self, points: Floats) -> None:
        self._cells = np.vstack([self._cells, self._cells_of(points)])

    def log_values(self) -> Floats:
        # The more is running, the longer the wait: a gain may be anywhere in the last batch.
        patience = _PATIENCE + self._turn - self._problem.turn
        if self._turn % _EVERY != 1 or not _gains_little(self._problem, patience):
            return np.zeros(len(self._cells))
        counts = np.einsum("ij,ij->i", self._cells / (1 + self._tries) @ self._untried, self._cells)
        counts[self._feasibility.log_values() < LIKELY] = 0
        # It outweighs the trees' shortlist. With no pair left, it leaves every candidate.
        return np.where(counts >= _NEARLY * counts.max(), 0, -1e5)

    def assume(self, pick: int) -> None:
        self._turn += 1
        self._tries += self._cells[pick]
        self._untried &= np.outer(self._cells[pick], self._cells[pick]) == 0

    def _cells_of(self, points: Floats) -> Floats:
        """One-hot, with a column for each level of each parameter. An absent one has none."""
        cells = np.zeros((len(points), self._starts[-1]))
        for axis, start, codes in zip(self._axes, self._starts, points.T, strict=False):
            rows = np.flatnonzero(~np.isnan(codes)) if _levels(axis) else np.arange(0)
            cells[rows, start + _level_of(axis, codes[rows]).astype(int)] = 1
        return cells


def wants_pairs(problem: Problem) -> bool:
    """Not where a result's worth depends on more than its value: its context, cost or luck."""
    definition, axes = problem.definition, problem.space.axes
    if len(problem.goals) > 1 or definition.contexts or definition.is_costed:
        return False
    has_choice = any(axis.categorical and axis.size != 1 for axis in axes)
    is_small = sum(map(_levels, axes)) <= _MOST_CELLS
    return has_choice and is_small and _gains_little(problem, _PATIENCE)


def _gains_little(problem: Problem, latest: int) -> bool:
    progress = Progress.of(problem, latest)
    return progress is not None and progress.gain <= _LITTLE * progress.real_gain


def _levels(axis: Axis) -> int:
    if axis.size == 1:
        return 0
    return axis.size if axis.size and (axis.categorical or axis.size <= _MOST_LEVELS) else _BINS


def _level_of(axis: Axis, codes: Floats) -> Floats:
    if _levels(axis) == axis.size:
        return axis.positions(codes)
    return np.clip(axis.to_unit(codes) * _BINS, 0, _BINS - 1)
