"""From a surrogate to the distribution of a result, by its errors on rows that it had not seen.

On the warped scale, the quantile at the level Φ(z) is

    centre(x) + spread(x)·R(z) + ignorance(x)·z.

R is the quantile function of held-out errors over their spreads. It calibrates the band, as in
cross-conformal prediction (Vovk 2015), and gives it the skew of the real errors. Held-out rows say
nothing of places that no trial came near, which is what the last term is for.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import cast

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from app.search.arrays import Floats, Ints, generator
from app.search.distances import squared_distances
from app.search.memo import Memo, milestone
from app.search.models.corrections import Correction, correct_centre, correct_spread
from app.search.models.forecast import SCORES, Forecast
from app.search.models.prior import SourcePrior
from app.search.models.results import Results
from app.search.models.surrogate import Surrogate, fit_surrogate, settled
from app.search.models.trees import blend_weight

BAND = np.array([0.1, 0.5, 0.9])
_TREE_ROWS, _TREE_CELLS = 8_000, 400_000
_JUDGED_ROWS = 1_000
_SHOWN_ROWS = 500
_FEW_ROWS = 25
_CENTRE_TREES_FROM, _SPREAD_TREES_FROM = 32, 64

Corrections = tuple[Correction | None, Correction | None]
"""Of the centre and of the spread."""


@dataclass(frozen=True)
class Calibration:
    centre_trees: Correction | None
    tree_share: float
    """How far they stand in for the process: as far as they did better."""
    spread_trees: Correction | None
    errors: Floats
    """R at `SCORES`."""
    reach: float
    """The distance from the process's rows within which nearly all trials lie."""
    numbers: Ints
    """Some trials, with their results and their held-out quantiles at `BAND`."""
    observed: Floats
    quantiles: Floats


class HeldOutErrors:
    """Up to `most` completed trials, each as the process predicts it without having seen it."""

    def __init__(self, results: Results, metric: str, surrogate: Surrogate, most: int) -> None:
        self._results, self._surrogate, process = results, surrogate, surrogate.process
        rows = self._rows = generator(0).permutation(np.flatnonzero(results.completed))[:most]
        self._points, self._values = results.points[rows], results.column(metric)[rows]
        self._targets = surrogate.warp(self._values)
        _, self._seen, self._places = np.intersect1d(rows, surrogate.rows, return_indices=True)
        self._centre, self._spread = found = np.empty((2, len(rows)))
        found[:, self._seen] = np.array(process.leave_one_out())[:, self._places]
        if len(others := np.setdiff1d(np.arange(len(rows)), self._seen)):
            centre, deviation = surrogate.predict(self._points[others])
            found[:, others] = centre, np.sqrt(deviation**2 + process.noise)

    def corrections(self) -> Corrections:
        encoder, warp = self._surrogate.inputs.encoder, self._surrogate.warp
        trees = correct_centre(encoder, warp, self._points, self._rows, self._targets)
        if len(self._rows) < _SPREAD_TREES_FROM:
            return trees, None
        sizes = np.abs(self._targets - self._blended(trees)[0]) / self._spread
        return trees, correct_spread(encoder, self._points, self._rows, sizes)

    def calibration(
        self, centre_trees: Correction | None, spread_trees: Correction | None
    ) -> Calibration:
        surrogate, rows, spread = self._surrogate, self._rows, self._spread
        centre, share = self._blended(centre_trees)
        if spread_trees:
            spread = spread * spread_trees.predict(self._points, surrogate.warp, rows)
        errors = _error_quantiles((self._targets - centre) / spread, self._points.shape[1])
        squares = relevant_distances(surrogate, surrogate.inputs.encoder(self._points))
        squares[self._seen, self._places] = np.inf
        reach = float(np.sqrt(np.quantile(squares.min(axis=1), 0.98, method="lower")))
        shown = np.argsort(rows[:_SHOWN_ROWS])
        table = surrogate.warp.invert(centre[shown, None] + np.outer(spread[shown], errors))
        return Calibration(
            centre_trees if share else None,
            share,
            spread_trees,
            errors,
            reach,
            self._results.numbers[rows[shown]],
            self._values[shown],
            Forecast(np.sort(table)).quantiles(BAND),
        )

    def _blended(self, trees: Correction | None) -> tuple[Floats, float]:
        if trees is None:
            return self._centre, 0.0
        by_trees = trees.predict(self._points, self._surrogate.warp, self._rows)
        share = blend_weight(self._centre, by_trees, self._targets)
        return self._centre + share * (by_trees - self._centre), share


def calibrate(
    results: Results, metric: str, sources: SourcePrior | None, with_trees: bool, effort: float
) -> Calibration:
    """At the surrogate's last milestone. The trees are slower still, and have fewer milestones."""

    def errors(some: Results, most: int) -> HeldOutErrors:
        surrogate = fit_surrogate(some, metric, sources, effort)
        return HeldOutErrors(some, metric, surrogate, max(int(most * effort), 100))

    def key(some: Results) -> Hashable:
        return some.space, some.digest, metric, sources and sources.digest, effort

    def calibration() -> Calibration:
        early, corrections = (
            late[: milestone(len(late), 2 if len(late) < 256 else 4)],
            cast(Corrections, (None, None)),
        )
        if with_trees and early.completed.sum() >= _CENTRE_TREES_FROM:
            most = min(_TREE_ROWS, _TREE_CELLS // late.space.dimensions)
            corrections = _corrections.get(key(early), lambda: errors(early, most).corrections())
        return errors(late, _JUDGED_ROWS).calibration(*corrections)

    late = settled(results, metric)
    if late.completed.sum() < results.completed.sum() / 2 + 1:
        late = results
    return _calibrations.get(key(late), calibration)


_corrections: Memo[Corrections] = Memo(128)
_calibrations: Memo[Calibration] = Memo(256)


def relevant_distances(surrogate: Surrogate, features: Floats) -> Floats:
    """Squared, to each of the process's rows. A step along what matters little is a short one."""
    process = surrogate.process
    weights = process.hyperparameters.inverse_lengthscales
    weights = weights / weights.max()
    return squared_distances(features * weights, process.inputs.features * weights)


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
