"""Coordinate exchange (Meyer and Nachtsheim 1995): a local search for the largest det(XᵀX)."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.search.arrays import Bools, Floats
from app.search.designs.regions import Region

_RIDGE = 1e-6
"""Keeps XᵀX invertible while the runs cannot estimate every term."""
_LEAST_GAIN = 1e-4
"""The share by which an exchange must raise the determinant."""
_WORK_PER_RUN = 1e6
"""The cost of visiting a run at all, in multiplications. Counting work, and not time, keeps a
seeded design the same on any machine."""
_MAX_WORK = 1e11
_RUNS_AT_ONCE = 32


class Design(NamedTuple):
    """Runs, and how good they are."""

    points: Floats
    score: tuple[float, int]
    """The log determinant for each term; and, to settle ties, the number of distinct points."""


@dataclass
class Exchange:
    """Improves runs, which are rows of X beside some given ones."""

    matrix: Callable[[Floats], Floats]
    """Returns the model's columns of X for some points."""
    offsets: Floats
    """The further columns of each run, which do not depend on its point."""
    given: Floats
    regions: Sequence[tuple[Region, range]]
    """Where which runs may lie."""
    keys: Callable[[Floats], list[bytes]]
    avoided: set[bytes]
    """The keys of points that no run may have."""
    is_distinct: bool
    """Whether no two runs may share a point."""
    rng: np.random.Generator
    work: float = 0.0
    is_orthogonal: bool = False
    """Whether the last design predicts equally well at all moves, so that none can be better."""

    def improved(self, start: Floats) -> Design:
        """Return the design that is reached by giving each run its best move, pass after pass."""
        points = start.copy()
        while self._improve_once(points) and self.work < _MAX_WORK:
            pass
        rows = np.hstack([self.matrix(points), self.offsets])
        logarithm = np.linalg.slogdet(self._information(rows))[1] / rows.shape[1]
        return Design(points, (round(float(logarithm), 6), len(set(self.keys(points)))))

    def _information(self, rows: Floats) -> Floats:
        return np.asarray(self.given.T @ self.given + rows.T @ rows + _RIDGE * np.eye(len(rows.T)))

    def _improve_once(self, points: Floats) -> bool:
        """Give each run its best move, and return whether any run changed.

        Replacing x by y multiplies the determinant by (1 + yᵀVy)(1 − xᵀVx) + (xᵀVy)², where V is
        the inverse of XᵀX (Fedorov 1972).
        """
        rows = np.hstack([self.matrix(points), self.offsets])
        inverse, has_changed = np.linalg.inv(self._information(rows)), False
        used, lowest, highest = Counter(self.keys(points)), np.inf, 0.0
        for run, moves, ys, usable in self._moves(points):
            x, spread = rows[run], ys @ inverse
            variances = np.einsum("ij,ij->i", spread, ys)
            lowest, highest = min(lowest, variances.min()), max(highest, variances.max())
            gains = (1 + variances) * (1 - x @ inverse @ x) + (spread @ x) ** 2
            must_move = self._exclude(points[run], moves, usable, used)
            best = np.where(usable, gains, -np.inf).argmax()
            if usable[best] and (must_move or gains[best] > 1 + _LEAST_GAIN):
                # Sherman and Morrison's formula adds the new row, and then removes the old one.
                inverse -= np.outer(spread[best], spread[best] / (1 + variances[best]))
                back = inverse @ x
                inverse += np.outer(back, back / max(1 - x @ back, 1e-12))
                points[run], has_changed = moves[best], True
                used.update(self.keys(moves[[best]]) if self.is_distinct else ())
        self.is_orthogonal = highest <= lowest * (1 + _LEAST_GAIN)
        return has_changed

    def _moves(self, points: Floats) -> Iterator[tuple[int, Floats, Floats, Bools]]:
        """Yield each run with its moves, their rows of X, and which of them are valid."""
        for region, runs in self.regions:
            for start in range(0, len(runs), _RUNS_AT_ONCE):
                chunk = runs[start : start + _RUNS_AT_ONCE]
                moves, valid = region.moves(points[chunk], self.rng)
                rows = self.matrix(moves.reshape(valid.size, -1)).reshape(*valid.shape, -1)
                offsets = np.repeat(self.offsets[chunk][:, None], valid.shape[1], axis=1)
                rows = np.dstack([rows, offsets])
                self.work += len(chunk) * _WORK_PER_RUN + 2 * rows.size * rows.shape[2]
                yield from zip(chunk, moves, rows, valid, strict=True)

    def _exclude(self, point: Floats, moves: Floats, usable: Bools, used: Counter[bytes]) -> bool:
        """Mark the moves to avoided or used points as unusable, and return whether this is one."""
        if not self.avoided and not self.is_distinct:
            return False
        own, *keys = self.keys(np.vstack([point, moves]))
        usable &= [x not in self.avoided and not (self.is_distinct and used[x]) for x in keys]
        if is_repeat := self.is_distinct and used[own] > 1 and usable.any():
            used[own] -= 1
        return own in self.avoided or bool(is_repeat)
