"""Trees that make up for what a Gaussian process misses, with their held-out predictions."""

from dataclasses import dataclass

import numpy as np

from app.search.arrays import Floats, Ints
from app.search.models.trees import Trees, fit_trees, out_of_fold
from app.search.models.warp import Warp
from app.search.space.encoders import Encoder


@dataclass(frozen=True)
class Correction:
    encoder: Encoder
    warp: Warp | None
    """Of the scale that the trees were fitted on; None for a factor."""
    trees: Trees
    rows: Ints
    held_out: Floats
    """For each of those results, by trees that were fitted without it."""

    def predict(self, points: Floats, warp: Warp, rows: Ints | None = None) -> Floats:
        """Given the points' `rows` among the results, no prediction has seen its own."""
        found = self.trees.predict(self.encoder(points))
        if rows is not None:
            _, seen, places = np.intersect1d(rows, self.rows, return_indices=True)
            found[seen] = self.held_out[places]
        return warp(self.warp.invert(found)) if self.warp else found


def correct_centre(
    encoder: Encoder, warp: Warp, points: Floats, rows: Ints, targets: Floats
) -> Correction:
    """For cliffs, and for results past the number that the process takes."""
    features = encoder(points)
    held_out = out_of_fold(_fit_centre, features, targets)
    return Correction(encoder, warp, _fit_centre(features, targets), rows, held_out)


def correct_spread(
    encoder: Encoder, points: Floats, rows: Ints, sizes: Floats
) -> Correction | None:
    """For uneven noise: the mean size of an error, if trees tell it better than a constant."""
    features, sizes = encoder(points), np.maximum(sizes, max(0.01 * sizes.mean(), 1e-9))
    factors = out_of_fold(_fit_spread, features, sizes)
    if np.mean(np.log(factors) + sizes / factors) >= np.log(sizes.mean()) + 1:
        return None
    return Correction(encoder, None, _fit_spread(features, sizes), rows, factors)


def _fit_centre(features: Floats, targets: Floats) -> Trees:
    rows = len(targets)
    rounds, leaves, rate = (20, 8, 0.25) if rows < 700 else (60, 16, 0.12)
    leaf_rows = max(3, int(rows**0.5 / 2))
    return fit_trees(
        features, targets, rounds=rounds, leaves=leaves, rate=rate, leaf_rows=leaf_rows, max_bin=63
    )


def _fit_spread(features: Floats, sizes: Floats) -> Trees:
    rows = len(sizes)
    return fit_trees(
        features,
        sizes,
        objective="gamma",
        rounds=12 if rows < 700 else 45,
        leaves=3 if rows < 700 else 6,
        leaf_rows=max(10, int(1.5 * rows**0.5)),
        max_bin=31,
        max_delta_step=1.0,
    )
