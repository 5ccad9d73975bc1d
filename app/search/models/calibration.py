"""From a surrogate to the distribution of a result, by its errors on rows that it had not seen.

On the warped scale, the quantile at the level Φ(z) is

    centre(x) + spread(x)·R(z) + ignorance(x)·z.

R is the quantile function of held-out errors over their spreads. It calibrates the band, as in
cross-conformal prediction (Vovk 2015), and gives it the skew of the real errors. Held-out rows say
nothing of places that no trial came near, which is what the last term is for.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from app.search.arrays import Floats, Ints, generator
from app.search.distances import squared_distances
from app.search.models.forecast import SCORES, Forecast
from app.search.models.results import Results
from app.search.models.surrogate import Surrogate
from app.search.models.trees import Trees, blend_weight, fit_trees, out_of_fold
from app.search.models.warp import Warp
from app.search.space.encoders import Encoder

BAND = np.array([0.1, 0.5, 0.9])
_MOST_ROWS = 4_000
_MOST_CELLS = 400_000
_SHOWN_ROWS = 500
_FEW_ROWS = 25
_CENTRE_TREES_FROM, _SPREAD_TREES_FROM = 32, 64


@dataclass(frozen=True)
class Calibration:
    encoder: Encoder
    warp: Warp
    centre_trees: Trees | None
    """They stand in for the process by `tree_share`, as far as they did better: at cliffs, and
    where there are more results than it takes."""
    tree_share: float
    spread_trees: Trees | None
    """The factor by which errors at a point exceed what the process expects there."""
    errors: Floats
    """R at `SCORES`."""
    reach: float
    """The distance from the process's rows within which nearly all trials lie."""
    numbers: Ints
    """Some trials, with their results and their held-out quantiles at `BAND`."""
    observed: Floats
    quantiles: Floats


def calibrate(
    results: Results, metric: str, surrogate: Surrogate, with_trees: bool, effort: float
) -> Calibration:
    encoder, process, warp = surrogate.inputs.encoder, surrogate.process, surrogate.warp
    most = max(int(min(_MOST_ROWS, _MOST_CELLS // len(encoder.groups)) * effort), 100)
    rows = generator(len(results)).permutation(np.flatnonzero(results.completed))[:most]
    points, values = results.points[rows], results.column(metric)[rows]
    features, targets = encoder(points), warp(values)

    centre, deviation = surrogate.predict(points)
    spread = np.sqrt(deviation**2 + process.noise)
    _, seen, places = np.intersect1d(rows, surrogate.rows, return_indices=True)
    centre[seen], spread[seen] = (each[places] for each in process.leave_one_out())

    centre_trees, share, spread_trees = None, 0.0, None
    if with_trees and len(rows) >= _CENTRE_TREES_FROM:
        by_trees = out_of_fold(_fit_centre, features, targets)
        if share := blend_weight(centre, by_trees, targets):
            centre_trees = _fit_centre(features, targets)
            centre += share * (by_trees - centre)
    if with_trees and len(rows) >= _SPREAD_TREES_FROM:
        sizes = np.abs(targets - centre) / spread
        sizes = np.maximum(sizes, max(0.01 * sizes.mean(), 1e-9))
        factors = out_of_fold(_fit_spread, features, sizes)
        if np.mean(np.log(factors) + sizes / factors) < np.log(sizes.mean()) + 1:
            spread_trees, spread = _fit_spread(features, sizes), spread * factors
    errors = _error_quantiles((targets - centre) / spread, results.space.dimensions)

    squares = relevant_distances(surrogate, features)
    squares[seen, places] = np.inf
    reach = float(np.sqrt(np.quantile(squares.min(axis=1), 0.98, method="lower")))
    shown = np.argsort(rows[:_SHOWN_ROWS])
    table = warp.invert(centre[shown, None] + np.outer(spread[shown], errors))
    held_out = results.numbers[rows[shown]], values[shown], Forecast(np.sort(table)).quantiles(BAND)
    return Calibration(encoder, warp, centre_trees, share, spread_trees, errors, reach, *held_out)


def relevant_distances(surrogate: Surrogate, features: Floats) -> Floats:
    """Squared, to each of the process's rows. A step along what matters little is a short one."""
    process = surrogate.process
    weights = process.hyperparameters.inverse_lengthscales
    weights = weights / weights.max()
    return squared_distances(features * weights, process.inputs.features * weights)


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
        rounds=12 if rows < 700 else 30,
        leaves=3 if rows < 700 else 6,
        leaf_rows=max(10, int(1.5 * rows**0.5)),
        max_bin=31,
        max_delta_step=1.0,
    )


def _error_quantiles(errors: Floats, dimensions: int) -> Floats:
    """The i-th of n errors stands at level i/(n + 1), where a fresh one falls below it that often.

    Few errors give a ragged shape, so it is drawn towards Student's t. They also flatter the
    model, whose length scales were tuned on the same rows, so they are stretched.
    """
    rows = len(errors)
    size = max(float(np.abs(errors).mean()) * np.sqrt(np.pi / 2), 1e-9)
    scores = ndtri(np.arange(1, rows + 1) / (rows + 1))
    beyond = SCORES - np.clip(SCORES, scores[0], scores[-1])
    seen = np.interp(SCORES, scores, np.sort(errors)) + size * beyond
    smooth = size * stdtrit(max(rows, 3), ndtr(SCORES))
    blended = seen + (smooth - seen) / (1 + (rows / _FEW_ROWS) ** 2)
    return blended * (1 + min(dimensions / rows, 1.0))
