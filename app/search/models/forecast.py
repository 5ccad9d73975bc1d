"""Distributions held as tables of quantiles, and what can be read from them."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from app.search.arrays import Floats

SCORES = np.linspace(-4, 4, 33)
"""The z of the levels Φ(z) that a table holds."""


@dataclass(frozen=True)
class Forecast:
    table: Floats
    """A row a point, of quantiles at `SCORES` in the metric's units."""

    def quantiles(self, levels: Floats) -> Floats:
        place = np.clip((ndtri(levels) - SCORES[0]) / (SCORES[1] - SCORES[0]), 0, len(SCORES) - 1)
        left = np.minimum(place.astype(int), len(SCORES) - 2)
        low, high = self.table[:, left], self.table[:, left + 1]
        with np.errstate(over="ignore"):
            return np.clip(2 * (low / 2 + (place - left) * (high / 2 - low / 2)), low, high)

    def chance_below(self, value: float) -> Floats:
        table, rows = self.table / 2, np.arange(len(self.table))
        count = (self.table < value).sum(axis=1)
        right = np.clip(count, 1, len(SCORES) - 1)
        low, high = table[rows, right - 1], table[rows, right]
        with np.errstate(all="ignore"):
            share = np.nan_to_num(np.clip((value / 2 - low) / (high - low), 0, 1))
        chance = ndtr(SCORES[right - 1] + share * (SCORES[1] - SCORES[0]))
        return np.where(count == right, chance, count > 0)

    def chance_above(self, value: float) -> Floats:
        return Forecast(-self.table[:, ::-1]).chance_below(-value)
