"""The one way to pick a spread-out list of points: greedily, from a pool of scored candidates."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, repeat

import numpy as np

from app.search.acquisition.exploration import Novelty
from app.search.acquisition.factor import Factor
from app.search.arrays import Floats
from app.search.problem import Problem

_PICKS_PER_POOL = (8, 32, 128)
_MOST_BUSY = 192
_PARENTS = 5
_REFINED = 150
_TWINS = 0.03
"""Points closer than this share of the ranges would be one experiment to a lab."""
_SAME = 1e-6


class Pool:
    """Candidates, and the factors whose product is the acquisition function."""

    def __init__(self, problem: Problem, factors: Sequence[Factor], *gates: Factor) -> None:
        """A gate is a factor that narrows the picks, but does not guide the refining."""
        self._source, self._factors = problem.source, factors
        self.factors = [*factors, *gates]
        self.points = np.empty((0, problem.space.dimensions))
        self._refined = problem.size(_REFINED)
        self._keys: set[bytes] = set()

    def add(self, *parts: Floats) -> "Pool":
        space, points = self._source.space, np.vstack(parts)
        if len(points := space.distinct(points, self._source.taken, self._keys)):
            self._keys.update(space.keys(points))
            self.points = np.vstack([self.points, points])
            for factor in self.factors:
                factor.extend(points)
        return self

    def refine(self, *scales: float) -> "Pool":
        """Add ever closer neighbours of the best candidates."""
        for scale in scales if len(self.points) else ():
            parents = self.points[np.argsort(-self.log_values(self._factors))[:_PARENTS]]
            self.add(self._source.near(parents, self._refined, scale / 15, scale))
        return self

    def log_values(self, factors: Sequence[Factor]) -> Floats:
        return sum((factor.log_values() for factor in factors), np.zeros(len(self.points)))


PoolMaker = Callable[[Floats, int], Pool]
"""From the points that are being tried and the number of picks to come, to scored candidates."""


def batch(
    problem: Problem, make_pool: PoolMaker, repeats: int, earlier: Sequence[Floats] = ()
) -> Iterator[Floats]:
    """Yield points for as long as any are left, each at most `repeats` times before all have.

    The caller stops when it has enough, so the head never depends on the list's length.
    """
    source, counts = problem.source, Counter[bytes]()
    busy, radius = list(problem.observations.pending[-_MOST_BUSY:]), _TWINS

    def take(point: Floats) -> bool:
        """Whether that was its last time."""
        busy.append(point)
        (key,) = problem.space.keys(point[None])
        counts[key] += 1
        if is_last := counts[key] >= repeats:
            source.taken.add(key)
        return is_last

    for point in earlier:
        take(point)
    for picks in chain(_PICKS_PER_POOL, repeat(_PICKS_PER_POOL[-1])):
        newest = np.reshape(busy[-_MOST_BUSY:], (-1, problem.space.dimensions))
        pool = make_pool(newest, picks)
        if not len(pool.points):
            if not problem.definition.noisy or not counts:
                return
            counts.clear()
            source.taken.clear()
            continue
        spacing, left = Novelty(problem, newest), np.ones(len(pool.points), dtype=bool)
        spacing.extend(pool.points)
        for _ in range(picks):
            if not left.any():
                break
            # A replicate is no twin: it is meant to be the same experiment.
            while not (apart := left & ((spacing.gaps >= radius) | (spacing.gaps < _SAME))).any():
                radius /= 2
            rows = np.flatnonzero(apart)
            pick = int(rows[pool.log_values(pool.factors)[rows].argmax()])
            left[pick] = not take(pool.points[pick])
            yield pool.points[pick]
            if problem.is_bold and problem.model.failures:
                problem.is_bold = False
                break
            for factor in (*pool.factors, spacing):
                factor.assume(pick)
