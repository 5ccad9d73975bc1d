"""The chance that a trial fails."""

from dataclasses import dataclass

import numpy as np

from app.search.analysis.training import blend_weight, out_of_fold
from app.search.arrays import Bools, Floats
from app.search.surrogates.boosting import Trees
from app.search.surrogates.classifier import fit_classifier


@dataclass(frozen=True)
class Failure:
    """A classifier, trusted as far as it beat the overall rate on held-out rows."""

    rate: float
    trees: Trees | None = None
    tree_share: float = 0.0

    def chance(self, features: Floats) -> Floats:
        if self.trees is None:
            return np.full(len(features), self.rate)
        return self.rate + self.tree_share * (self.trees.predict(features) - self.rate)


def fit_failure(features: Floats, failed: Bools) -> Failure:
    labels = failed.astype(float)
    rate = float(labels.mean())
    if min(failed.sum(), (~failed).sum()) < 2:
        return Failure(rate)
    held_out = out_of_fold(lambda rows, their: fit_classifier(rows, their > 0), features, labels)
    share = blend_weight(np.full(len(labels), rate), held_out, labels)
    return Failure(rate, fit_classifier(features, failed), share) if share else Failure(rate)
