"""One classifier for the whole distribution, C(x, τ) ≈ P(y > τ given x), and its readouts."""

from dataclasses import dataclass

import numpy as np

from app.search.arrays import Floats
from app.search.models.learned.classifier import STEADY
from app.search.models.trees import Trees, fit_trees, tree_size

_THRESHOLDS_PER_ROW = 8


@dataclass(frozen=True)
class Exceedance:
    trees: Trees
    thresholds: Floats
    """Rising. The trees see a threshold as its position here, so its size does not matter."""
    highest: float
    """The largest value seen: trees are flat beyond, so the distribution is taken to end there."""

    @classmethod
    def fit(cls, features: Floats, values: Floats, rng: np.random.Generator) -> "Exceedance":
        """Each row meets one threshold from each eighth of them. Needs two distinct values."""
        rows = len(values)
        # Denser towards the top, where the readouts look.
        levels = 1 - np.linspace(1, 0, 16 if rows < 500 else 32, endpoint=False) ** 1.5
        thresholds = np.unique(np.quantile(values[values < values.max()], levels, method="lower"))
        draws = min(_THRESHOLDS_PER_ROW, len(thresholds))
        strata = (np.arange(draws) + rng.random((rows, draws))) / draws
        positions = (strata * len(thresholds)).astype(int).ravel()
        size = tree_size(rows)
        trees = fit_trees(
            np.column_stack([np.repeat(features, draws, axis=0), positions]),
            (np.repeat(values, draws) > thresholds[positions]).astype(float),
            monotone=[0] * features.shape[1] + [-1],
            leaves=16,
            **STEADY | size | {"leaf_rows": size["leaf_rows"] * max(1, draws // 2)},
        )
        return cls(trees, thresholds, float(values.max()))

    def probability(self, features: Floats, threshold: float) -> Floats:
        """PI: C(x, τ), interpolated between thresholds."""
        position = np.interp(threshold, self.thresholds, np.arange(len(self.thresholds)))
        below, share = divmod(float(position), 1)
        return (1 - share) * self._at(features, below) + share * self._at(features, below + 1)

    def improvement(self, features: Floats, threshold: float) -> Floats:
        """EI: ∫ C(x, t) dt from τ to the largest value, by the trapezoid rule."""
        above = np.flatnonzero(self.thresholds > threshold).tolist()
        heights = [self.probability(features, threshold), *(self._at(features, i) for i in above)]
        knots = [threshold, *self.thresholds[above], self.highest]
        return np.trapezoid([*heights, np.zeros(len(features))], knots, axis=0)

    def quantile(self, features: Floats, level: float) -> Floats:
        """UCB: the τ at which C(x, τ) = 1 − level, by bisection and then interpolation."""
        rows, count = len(features), len(self.thresholds)
        low, high = np.full(rows, -1), np.full(rows, count)
        at_low, at_high = np.ones(rows), np.zeros(rows)
        while (open_ := high - low > 1).any():
            middle = (low + high) // 2
            chance = self._at(features, middle)
            up, down = open_ & (chance > 1 - level), open_ & (chance <= 1 - level)
            low[up], at_low[up] = middle[up], chance[up]
            high[down], at_high[down] = middle[down], chance[down]
        position = low + (at_low - (1 - level)) / (at_low - at_high)
        return np.interp(position, np.arange(count + 1), [*self.thresholds, self.highest])

    def _at(self, features: Floats, positions: Floats | float) -> Floats:
        column = np.broadcast_to(positions, len(features))
        return self.trees.predict(np.column_stack([features, column]))
