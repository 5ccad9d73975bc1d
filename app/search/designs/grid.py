"""Every valid point of a finite space, in a seeded order that needs no list of them."""

import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from app.search.arrays import Bools, Floats, Ints, generator
from app.search.space import Space

GRID_RULE = "grid"

_MAX_BITS = 62
_ALWAYS_SCANNED = 2**18
_PILOT, _LEAST_VALID = 2**14, 16
_MAX_CELLS = 2**19


class ShuffledGrid:
    """Maps positions to the cells of the grid by a permutation, and passes over invalid cells."""

    def __init__(self, space: Space, seed: int) -> None:
        self._space, self._sizes = space, [axis.size or 1 for axis in space.axes]
        self._cells = math.prod(self._sizes)
        self._bits = max((self._cells - 1).bit_length(), 1)
        self.positions = 2**self._bits
        self._keys = generator(seed).integers(2**63, size=(4, 2), dtype=np.uint64)

    def chunks(self, start: int) -> Iterator[tuple[Ints, Floats]]:
        """Yield positions and their valid points, once around from `start`, in growing chunks."""
        done, size = 0, 8
        while done < self.positions:
            size = min(size, self.positions - done)
            positions = (np.arange(size) + (start + done) % self.positions) % self.positions
            points, valid = self._points(positions)
            yield positions[valid], points[valid]
            done, size = done + size, min(4 * size, _MAX_CELLS // len(self._sizes))

    def is_dense(self) -> bool:
        """Return whether valid cells are common enough to be found by scanning."""
        if self._bits > _MAX_BITS:
            return False
        is_small = self.positions <= _ALWAYS_SCANNED
        return is_small or bool(self._points(np.arange(_PILOT))[1].sum() >= _LEAST_VALID)

    def _points(self, positions: Ints) -> tuple[Floats, Bools]:
        cells = self._permuted(positions.astype(np.uint64))
        valid, digits = cells < self._cells, np.empty((len(cells), len(self._sizes)))
        for column, size in enumerate(self._sizes):
            cells, digits[:, column] = np.divmod(cells, np.uint64(size))
        points = self._space.deactivate(self._space.scale.at(digits))
        # Cells that differ only in inactive parameters are one point, so the first stands for it.
        valid &= ~(np.isnan(points) & (digits > 0)).any(axis=1)
        return points, valid & self._space.keeps_constraints(points)

    def _permuted(self, numbers: NDArray[np.uint64]) -> NDArray[np.uint64]:
        """Return a keyed permutation of the numbers: rounds of an affine map and an xorshift."""
        mask, shift = np.uint64(self.positions - 1), np.uint64(self._bits // 2 + 1)
        for factor, addend in self._keys:
            numbers = (numbers * (factor | np.uint64(1)) + addend) & mask
            numbers ^= numbers >> shift
        return numbers


@lru_cache(maxsize=256)
def shuffled_grid(space: Space, seed: int) -> ShuffledGrid | None:
    """Return the space's shuffled grid; None if it is so sparse that sampling finds more."""
    grid = ShuffledGrid(space, seed)
    return grid if grid.is_dense() else None
