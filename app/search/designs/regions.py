"""Where the runs of an optimal design may lie: the points to start from, and the moves to try."""

from functools import cached_property

import numpy as np

from app.search.arrays import Bools, Floats, generator, squared_distances
from app.search.designs.terms import Polynomial
from app.search.space import Space

_POOL_SIZE = 512
_JUMPS = 12
_MAX_MOVES = 128
_CATALOGUE_WORK = 2e7
"""A run is compared with as many listed points as take this many multiplications."""


class SpaceRegion:
    """A space. A move sets one factor to another level, and constraints may then move others."""

    size = np.inf
    """How many points it lists."""

    def __init__(self, space: Space, polynomial: Polynomial) -> None:
        self._space = space
        self._is_box = not space.constraints and not any(x.when for x in space.parameters.values())
        levels = polynomial.levels(with_middles=not self._is_box)
        self._levels = {i: codes for i, codes in levels.items() if space.axes[i].size != 1}
        moves = [(column, code) for column, codes in self._levels.items() for code in codes]
        self._moves = np.array(moves or [(0, space.axes[0].low)])

    def random(self, count: int, rng: np.random.Generator) -> Floats:
        """Return valid points."""
        if self._is_box:
            return self._drafts(count, rng)
        return self._pool[rng.integers(len(self._pool), size=count)]

    def nearest(self, points: Floats, rng: np.random.Generator) -> Floats:
        """Return a valid point for each, close to it if one is found."""
        found, valid = self._space.repair(self._filled(self._space.scale.snap(points), rng), rng)
        found[~valid] = self.random(int((~valid).sum()), rng)
        return found

    def moves(self, points: Floats, rng: np.random.Generator) -> tuple[Floats, Bools]:
        """Return for each point the same number of alternatives, and which of them are valid."""
        chosen = rng.permutation(self._moves)[:_MAX_MOVES]
        drafts = np.repeat(self._filled(points, rng)[:, None], len(chosen), axis=1)
        drafts[:, np.arange(len(chosen)), chosen[:, 0].astype(int)] = chosen[:, 1]
        if self._is_box:
            return drafts, np.ones(drafts.shape[:2], dtype=bool)
        # One factor at a time cannot reach every vertex, nor the middle of an edge.
        others = self.random(len(points) * _JUMPS, rng).reshape(len(points), _JUMPS, -1)
        between = [self._between(points, others, rng)] if self._space.constraints else []
        drafts = np.hstack([drafts, others, *between])
        flat = self._filled(drafts.reshape(-1, points.shape[1]), rng)
        found, valid = self._space.repair(flat, rng)
        return found.reshape(drafts.shape), valid.reshape(drafts.shape[:2])

    def _between(self, points: Floats, others: Floats, rng: np.random.Generator) -> Floats:
        """Return drafts on the way from each point to its `others`, and to some of the points."""
        peers = points[rng.integers(len(points), size=(len(points), _JUMPS))]
        shares = rng.choice([0.5, 0.5, 0.25, 0.1], (len(points), 2 * _JUMPS, 1))
        between = (1 - shares) * points[:, None] + shares * np.hstack([others, peers])
        return self._space.scale.snap(np.where(self._space.categorical, points[:, None], between))

    def _drafts(self, count: int, rng: np.random.Generator) -> Floats:
        drafts = np.tile(self._space.scale.low, (count, 1))
        for column, codes in self._levels.items():
            drafts[:, column] = rng.choice(codes, count)
        return drafts

    def _filled(self, points: Floats, rng: np.random.Generator) -> Floats:
        """Give inactive parameters a level, which they take if a move makes them active."""
        missing = np.isnan(points)
        return np.where(missing, self._drafts(len(points), rng) if missing.any() else 0, points)

    @cached_property
    def _pool(self) -> Floats:
        """Valid points, most of them at the levels or on the boundary that cuts these off."""
        space, rng = self._space, generator(0)
        found, valid = space.repair(self._drafts(_POOL_SIZE, rng), rng)
        # The levels may all be invalid, or all fail to switch some parameter on.
        is_enough = not space.constraints and not np.isnan(found).all(axis=0).any()
        return np.vstack([found[valid], space.sample(0 if is_enough else _POOL_SIZE // 4, rng)])


class CatalogueRegion:
    """The listed points that are valid in a space. A move replaces the whole point."""

    def __init__(self, space: Space, polynomial: Polynomial, catalogue: Floats) -> None:
        listed = space.with_contexts(catalogue)
        self._space, self._points = space, listed[space.can_suggest(listed)]
        self.size: float = len(self._points)
        self._count = int(np.clip(_CATALOGUE_WORK / polynomial.width**2, 64, 1_024))

    def random(self, count: int, rng: np.random.Generator) -> Floats:
        return self._points[rng.choice(len(self._points), count, replace=count > self.size)]

    def nearest(self, points: Floats, rng: np.random.Generator) -> Floats:
        listed = self.random(int(min(self.size, 4_096)), rng)
        units = (np.nan_to_num(self._space.to_unit(x), nan=0.5) for x in (points, listed))
        return np.asarray(listed[squared_distances(*units).argmin(axis=1)])

    def moves(self, points: Floats, rng: np.random.Generator) -> tuple[Floats, Bools]:
        listed = self.random(int(min(self.size, self._count)), rng)
        return np.tile(listed, (len(points), 1, 1)), np.ones((len(points), len(listed)), dtype=bool)


Region = SpaceRegion | CatalogueRegion
