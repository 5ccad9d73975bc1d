"""Conformalised quantile regression (Romano et al. 2019), as in Salinas et al. 2023."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from app.search.arrays import Floats, Ints
from app.search.models.trees import Trees, fit_quantile

CONFORMAL_FROM = 32


@dataclass(frozen=True)
class QuantileSet:
    """m regressors, at the levels j/(m + 1)."""

    regressors: list[Trees]
    shifts: Floats

    @classmethod
    def fit(
        cls, features: Floats, values: Floats, count: int, conformal: bool, rng: np.random.Generator
    ) -> "QuantileSet":
        """With `conformal` and enough rows, a fifth of them is held out to correct the rest."""
        held_count = len(values) // 5 if conformal and len(values) >= CONFORMAL_FROM else 0
        held, kept = np.split(rng.permutation(len(values)), [held_count])
        levels = np.arange(1, count + 1) / (count + 1)
        regressors = [fit_quantile(features[kept], values[kept], level) for level in levels]
        plain = cls(regressors, np.zeros(count))
        return cls(regressors, conformal_shifts(plain.predict(features[held]), values[held]))

    def predict(self, features: Floats) -> Floats:
        """One row a point, rising. Separate fits cross, and so can the shifts: sort after each."""
        fitted = np.column_stack([each.predict(features) for each in self.regressors])
        return np.sort(np.sort(fitted, axis=1) + self.shifts, axis=1)


def conformal_shifts(quantiles: Floats, values: Floats) -> Floats:
    """Widen each symmetric pair by the ⌈(n + 1)·coverage⌉-th smallest of max(lo − y, y − hi).

    A pair stays as it is where that rank exceeds n, the number of held-out rows.
    """
    rows, count = quantiles.shape
    shifts = np.zeros(count)
    for low in range(count // 2):
        high = count - 1 - low
        rank = math.ceil((rows + 1) * Fraction(high - low, count + 1))
        if rank <= rows:
            misses = np.maximum(quantiles[:, low] - values, values - quantiles[:, high])
            shifts[high] = np.sort(misses)[rank - 1]
            shifts[low] = -shifts[high]
    return shifts


def thompson_draws(quantiles: Floats, rng: np.random.Generator) -> tuple[Floats, Ints]:
    """One quantile of each row at random, and which one it was."""
    drawn = rng.integers(quantiles.shape[1], size=len(quantiles))
    return quantiles[np.arange(len(quantiles)), drawn], drawn
