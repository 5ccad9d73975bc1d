"""Acquisition functions that a classifier learns directly."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from app.search.arrays import Bools, Floats
from app.search.models.trees import Trees, fit_trees, tree_size

# A leaf of pure rows has almost no curvature, and its Newton step would overshoot.
STEADY: dict[str, Any] = {"objective": "binary", "lambda_l2": 1.0, "max_delta_step": 4.0}


def fit_classifier(features: Floats, labels: Bools) -> Trees:
    """P(label given x). With the label y > τ this is BORE (Tiao et al. 2021)."""
    return fit_trees(features, labels.astype(float), **STEADY | tree_size(len(labels)))


@dataclass(frozen=True)
class ExpectedUtility:
    """LFBO (Song et al. 2022): each row is a negative of weight 1 and a positive of weight u(y).

    The odds π/(1 − π) of the best classifier are then E[u given x].
    """

    trees: Trees
    log_unit: float

    @classmethod
    def fit(cls, features: Floats, utilities: Floats) -> "ExpectedUtility":
        """`utilities` are not negative, and at least one is positive."""
        useful = utilities > 0
        unit = utilities[useful].mean()
        trees = fit_trees(
            np.vstack([features, features[useful]]),
            np.repeat([0.0, 1.0], [len(features), useful.sum()]),
            weights=np.concatenate([np.ones(len(features)), utilities[useful] / unit]),
            **STEADY | tree_size(len(features)),
        )
        return cls(trees, float(np.log(unit)))

    def log_expectation(self, features: Floats) -> Floats:
        return self.trees.predict(features, raw=True) + self.log_unit
