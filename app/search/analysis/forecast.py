"""Distributions held as tables of quantiles, and what can be read from them."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from app.search.analysis.warp import Warp
from app.search.arrays import Floats

SCORES = np.linspace(-4, 4, 33)
"""The z of the levels Φ(z) that a table holds. Stored descriptions depend on it."""
_TIE = 1e-7


@dataclass(frozen=True)
class Forecast:
    """The distributions at some points: one row each, of warped quantiles at `SCORES`."""

    table: Floats
    warp: Warp
    floor: float
    ceiling: float

    def quantiles(self, levels: Floats) -> Floats:
        place = (ndtri(levels) - SCORES[0]) / (SCORES[1] - SCORES[0])
        left = np.clip(np.floor(place).astype(int), 0, len(SCORES) - 2)
        low, high = self.table[:, left], self.table[:, left + 1]
        values = self.warp.invert(low + (place - left) * (high - low))
        return np.clip(values, self.floor, self.ceiling)

    def chance_below(self, value: float) -> Floats:
        if value <= self.floor or value > self.ceiling:
            return np.full(len(self.table), float(value > self.floor))
        return ndtr(self._scores(value, -_TIE))

    def chance_above(self, value: float) -> Floats:
        if value >= self.ceiling or value < self.floor:
            return np.full(len(self.table), float(value < self.ceiling))
        return ndtr(-self._scores(value, _TIE))

    def _scores(self, value: float, margin: float) -> Floats:
        warped = self.warp(np.array([value]))[0] + margin
        return np.array([np.interp(warped, row, SCORES, -np.inf, np.inf) for row in self.table])
