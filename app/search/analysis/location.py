"""The centre of a warped outcome: a Gaussian process, blended with trees where they do better."""

from dataclasses import dataclass

import numpy as np

from app.search.analysis.training import Training, blend_weight, out_of_fold
from app.search.arrays import Floats
from app.search.surrogates.boosting import Trees, fit_trees
from app.search.surrogates.kernel import GaussianProcess, fit_kernel

_KERNEL_ROWS = 128
_TREES_FROM = 20
_CHUNK = 2_048


@dataclass(frozen=True)
class Location:
    process: GaussianProcess
    trees: Trees | None
    tree_share: float

    @property
    def noise(self) -> float:
        """The variance that the process puts down to noise."""
        return self.process.kernel.noise * self.process.kernel.variance

    def predict(self, features: Floats) -> tuple[Floats, Floats]:
        """The centre, and the process's standard deviation of it."""
        chunks = np.split(features, range(_CHUNK, len(features), _CHUNK))
        centre, doubt = np.hstack([self.process.predict(chunk) for chunk in chunks])
        if self.trees:
            centre += self.tree_share * (self.trees.predict(features) - centre)
        return centre, doubt


def fit_location(
    training: Training, targets: Floats, with_trees: bool
) -> tuple[Location, Floats, Floats]:
    """The model; and for each row, from fits that left it out, the centre and the standard
    deviation that the process expects of its error."""
    features, anchors = training.features, training.anchors
    kernel = fit_kernel(features[:_KERNEL_ROWS], targets[:_KERNEL_ROWS], training.owners)
    model = Location(GaussianProcess(kernel, features[anchors], targets[anchors]), None, 0.0)
    centre, spread = np.empty((2, len(targets)))
    others = np.setdiff1d(np.arange(len(targets)), anchors)
    centre[others], doubt = model.predict(features[others])
    spread[others] = np.sqrt(doubt**2 + model.noise)
    centre[anchors], spread[anchors] = _leave_one_out(model.process)
    if with_trees and len(targets) >= _TREES_FROM:
        by_trees = out_of_fold(_fit_mean, features, targets)
        if share := blend_weight(centre, by_trees, targets):
            model = Location(model.process, _fit_mean(features, targets), share)
            centre += share * (by_trees - centre)
    return model, centre, spread


def _leave_one_out(process: GaussianProcess) -> tuple[Floats, Floats]:
    """y − [K⁻¹y]/[K⁻¹]ᵢᵢ, with variance 1/[K⁻¹]ᵢᵢ (Rasmussen and Williams 2006, equation 5.12)."""
    kernel = process.kernel
    correlation = kernel.correlation(process.features, process.features)
    np.fill_diagonal(correlation, 1 + kernel.noise)
    precision = np.linalg.inv(correlation)
    diagonal = np.maximum(precision.diagonal(), 1 / (1 + kernel.noise))
    errors = precision @ (process.targets - kernel.mean) / diagonal
    return process.targets - errors, np.sqrt(kernel.variance / diagonal)


def _fit_mean(features: Floats, targets: Floats) -> Trees:
    rows = len(targets)
    rounds, leaves, rate = (30, 8, 0.2) if rows < 700 else (80, 16, 0.1)
    return fit_trees(
        features,
        targets,
        rounds=rounds,
        leaves=leaves,
        rate=rate,
        leaf_rows=max(3, int(rows**0.5 / 2)),
        max_bin=63,
    )
