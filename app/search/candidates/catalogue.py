"""Candidates from a list of points, of which only a sample and the nearest are ever scored."""

import numpy as np
from numpy.typing import NDArray

from app.search.arrays import Floats, Ints
from app.search.candidates.source import CandidateSource
from app.search.memo import Memo
from app.search.space import Space

_MOST_PARENTS = 5


class _Index:
    """The rows that a space allows, laid out for finding neighbours."""

    def __init__(self, space: Space, rows: Floats) -> None:
        for name, parameter in space.parameters.items():
            column, axis = space.index(name), space.axis(name)
            if parameter.context and name in space.fixed and np.isnan(rows[:, column]).any():
                rows = rows.copy()
                rows[np.isnan(rows[:, column]), column] = axis.low
                rows = space.deactivate(rows)
        allowed = space.allows(rows)
        self.rows = rows if allowed.all() else rows[allowed]
        self._space = space
        self._numbers, self._labels = self._split(self.rows)
        self._norms = (self._numbers**2).sum(axis=0)

    def nearest(self, parents: Floats, count: int) -> Ints:
        found = []
        numbers, labels = self._split(parents)
        for own, choices in zip(numbers.T, labels.T, strict=True):
            squares = self._norms - 2 * own @ self._numbers
            for column, choice in zip(self._labels, choices, strict=True):
                squares += (column != choice) * np.float32(0.25)
            # A sample gives a bound that saves ordering all the rows.
            step = max(len(squares) // 4_096, 1)
            bound = np.sort(squares[::step])[: 2 * count // step + 2][-1]
            close = np.flatnonzero(squares <= bound)
            found.append(close[np.argsort(squares[close], kind="stable")[:count]])
        return np.concatenate(found)

    def _split(self, points: Floats) -> tuple[NDArray[np.float32], NDArray[np.int16]]:
        """A row a parameter: the ordered ones on the unit interval, and the categoricals."""
        listed = self._space.categorical
        unit = np.nan_to_num(self._space.to_unit(points)[:, ~listed], nan=0.5)
        labels = np.nan_to_num(points[:, listed], nan=-1).clip(-1)
        return unit.T.astype(np.float32, order="C"), labels.T.astype(np.int16, order="C")


_indices: Memo[tuple[_Index, Floats]] = Memo(6)


class Catalogue(CandidateSource):
    def __init__(
        self, space: Space, taken: set[bytes], rng: np.random.Generator, rows: Floats
    ) -> None:
        super().__init__(space, taken, rng)
        # The array is kept beside its index, so that no other can take its id.
        self._index = _indices.get((space, id(rows)), lambda: (_Index(space, rows), rows))[0]

    def random(self, count: int) -> Floats:
        rows = self._index.rows
        for size in (min(count, len(rows)), min(count + len(self.taken), len(rows))):
            found = self.untried(rows[self._rng.choice(len(rows), size, replace=False)])
            if len(found) > size // 4:
                break
        return found[:count]

    def at(self, points: Floats) -> Floats:
        return self._nearest(points[: 4 * _MOST_PARENTS], 1)

    def near(self, parents: Floats, count: int, least: float, most: float) -> Floats:
        parents = parents[:_MOST_PARENTS]
        return self._nearest(parents, count // max(len(parents), 1) + 1)

    def at_fidelity(self, points: Floats, *, real: bool) -> Floats:
        """Each row has the fidelity that it is listed with."""
        return points

    def _nearest(self, parents: Floats, count: int) -> Floats:
        if not len(parents) or not len(self._index.rows):
            return parents[:0]
        return self._index.rows[self._index.nearest(parents, count)]
