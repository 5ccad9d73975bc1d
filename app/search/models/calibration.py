"""From a surrogate to the distribution of a result, by its errors on rows that it had not seen.

On the warped scale, the quantile at the level Φ(z) is

    centre(x) + spread(x)·R(z) + widening(x)·z.

R is the quantile function of held-out errors over their spreads. It calibrates the interval, as in
cross-conformal prediction (Vovk 2015), and gives it the skew of the real errors. Held-out rows say
nothing of places that no trial came near, which is what the last term is for.
"""

from collections.abc import Hashable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri, ndtri_exp, stdtrit

from app.search.arrays import Floats, Ints, generator
from app.search.memo import Memo, milestone
from app.search.models.results import Results, at_milestone
from app.search.models.sources import SourcePrior
from app.search.models.surrogate import Surrogate
from app.search.models.trees import Trees, blend_weight, fit_trees, out_of_fold
from app.search.models.warp import Warp
from app.search.space.encoders import Encoder

INTERVAL_LEVELS = (0.1, 0.5, 0.9)
"""The quantiles of a prediction interval: its ends and its median."""
SCORES = np.linspace(-4, 4, 33)
"""The z of the levels Φ(z) that a `QuantileTable` holds."""

_SHOWN_ROWS = 500


@dataclass(frozen=True)
class QuantileTable:
    """Distributions: a row for each point, of quantiles at `SCORES` in the metric's units."""

    table: Floats

    def quantiles(self, levels: Floats) -> Floats:
        """Return a column for each level."""
        place = np.clip((ndtri(levels) - SCORES[0]) / (SCORES[1] - SCORES[0]), 0, len(SCORES) - 1)
        left = np.minimum(place.astype(int), len(SCORES) - 2)
        low, high = self.table[:, left], self.table[:, left + 1]
        with np.errstate(over="ignore"):
            return np.clip(2 * (low / 2 + (place - left) * (high / 2 - low / 2)), low, high)

    def chance_below(self, value: float) -> Floats:
        """Return the chance of a result below the value."""
        table, rows = self.table / 2, np.arange(len(self.table))
        count = (self.table < value).sum(axis=1)
        right = np.clip(count, 1, len(SCORES) - 1)
        low, high = table[rows, right - 1], table[rows, right]
        with np.errstate(all="ignore"):
            share = np.nan_to_num(np.clip((value / 2 - low) / (high - low), 0, 1))
        chance = ndtr(SCORES[right - 1] + share * (SCORES[1] - SCORES[0]))
        return np.where(count == right, chance, count > 0)

    def chance_above(self, value: float) -> Floats:
        """Return the chance of a result above the value."""
        return QuantileTable(-self.table[:, ::-1]).chance_below(-value)


@dataclass(frozen=True)
class Correction:
    """Trees that make up for what the surrogate misses."""

    encoder: Encoder
    warp: Warp | None
    """Of the scale that the trees were fitted on; None for a factor."""
    trees: Trees
    rows: Ints
    held_out: Floats
    """For each of those results, the prediction of trees that were fitted without it."""

    def predict(self, points: Floats, warp: Warp, rows: Ints | None = None) -> Floats:
        """Return predictions. Given the points' `rows` among the results, none has seen its own."""
        found = self.trees.predict(self.encoder(points))
        if rows is not None:
            _, seen, places = np.intersect1d(rows, self.rows, return_indices=True)
            found[seen] = self.held_out[places]
        return warp(self.warp.invert(found)) if self.warp else found


Corrections = tuple[Correction | None, Correction | None]
"""Of the centre and of the spread."""


@dataclass(frozen=True)
class Calibration:
    """What held-out results say of a surrogate's errors."""

    centre_trees: Correction | None
    tree_share: float
    """How far they stand in for the surrogate: as far as they did better."""
    spread_trees: Correction | None
    errors: Floats
    """R at `SCORES`."""
    reach: float
    """The distance from the surrogate's points within which nearly all trials lie."""
    numbers: Ints
    """Some trials, with their results and their held-out quantiles at `INTERVAL_LEVELS`."""
    observed: Floats
    quantiles: Floats


_corrections: Memo[Corrections] = Memo(128)
_calibrations: Memo[Calibration] = Memo(256)


def calibrate(
    kind: type[Surrogate],
    results: Results,
    metric: str,
    sources: SourcePrior | None,
    with_trees: bool,
    effort: float,
) -> Calibration:
    """Return the calibration at the last milestone. The slow trees have fewer milestones still."""
    config = results.config

    def errors(some: Results, most: int) -> _HeldOutErrors:
        surrogate = kind.fit(some, metric, sources, effort)
        return _HeldOutErrors(some, metric, surrogate, max(int(most * effort), 100))

    def key(some: Results) -> Hashable:
        return some.key, metric, sources and sources.digest, effort

    def calibration() -> Calibration:
        early = late[: milestone(len(late), 2 if len(late) < 256 else 4)]
        corrections: Corrections = None, None
        if (
            with_trees
            and late.is_plain(metric)
            and early.completed.sum() >= config.centre_trees_from
        ):
            most = min(config.correction_rows, config.correction_cells // late.space.dimensions)
            corrections = _corrections.get(key(early), lambda: errors(early, most).corrections())
        return errors(late, config.calibration_rows).calibration(*corrections)

    late = at_milestone(results, metric)
    if late.completed.sum() < results.completed.sum() / 2 + 1:
        late = results
    return _calibrations.get(key(late), calibration)


def result_moments(surrogate: Surrogate, points: Floats) -> tuple[Floats, Floats]:
    """Return the mean and the standard deviation of a new result, on the warped scale."""
    centre, deviation = surrogate.predict(points)
    return centre, np.sqrt(deviation**2 + surrogate.noise * surrogate.scale(points) ** 2)


def probability_moments(
    surrogate: Surrogate, centre: Floats, spread: Floats
) -> tuple[Floats, Floats]:
    """Turn a binary metric's `result_moments` into those of its probability, on the warped scale,
    with the median at the chance of a pass: Φ(centre/spread)."""
    shrinkage = np.sqrt(surrogate.noise) / spread
    return centre * shrinkage, np.sqrt(np.maximum(spread**2 - surrogate.noise, 0))


class _HeldOutErrors:
    """Up to `most` completed trials, each as the surrogate predicts it without having seen it."""

    def __init__(self, results: Results, metric: str, surrogate: Surrogate, most: int) -> None:
        self._results, self._surrogate, self._config = results, surrogate, results.config
        self._name = metric
        fitted, *left_out = surrogate.leave_one_out()
        # Only the surrogate's own rows are predicted with their blocks and standard errors.
        rows = np.arange(len(results)) if results.is_plain(metric) else np.sort(fitted)
        if results.completed[rows].any():
            rows = rows[results.completed[rows]]
        rows = self._rows = generator(0).permutation(rows)[:most]
        self._points, self._values = results.points[rows], results.column(metric)[rows]
        self._targets, self._metric = surrogate.warp(self._values), results.metric(metric)
        self._sides = results.censoring[rows, results.index(metric)] * self._metric.sign
        _, self._seen, self._places = np.intersect1d(rows, fitted, return_indices=True)
        self._centre, self._spread = found = np.empty((2, len(rows)))
        found[:, self._seen] = np.array(left_out)[:, self._places]
        if len(others := np.setdiff1d(np.arange(len(rows)), self._seen)):
            found[:, others] = result_moments(surrogate, self._points[others])

    def corrections(self) -> Corrections:
        """Fit the centre, for cliffs and for results that the surrogate had no room for, and then
        the mean size of an error, for uneven noise, if trees tell it better than a constant."""
        encoder, warp, rows = self._surrogate.encoder, self._surrogate.warp, self._rows
        features, targets = encoder(self._points), self._targets
        held_out = out_of_fold(self._fit_centre, features, targets)
        centre = Correction(encoder, warp, self._fit_centre(features, targets), rows, held_out)
        if len(rows) < self._config.spread_trees_from:
            return centre, None
        sizes = np.abs(targets - self._blended(centre)[0]) / self._spread
        sizes = np.maximum(sizes, max(0.01 * sizes.mean(), 1e-9))
        factors = out_of_fold(self._fit_spread, features, sizes)
        if np.mean(np.log(factors) + sizes / factors) >= np.log(sizes.mean()) + 1:
            return centre, None
        return centre, Correction(encoder, None, self._fit_spread(features, sizes), rows, factors)

    def calibration(
        self, centre_trees: Correction | None, spread_trees: Correction | None
    ) -> Calibration:
        surrogate, rows, spread = self._surrogate, self._rows, self._spread
        centre, share = self._blended(centre_trees)
        if spread_trees:
            spread = spread * spread_trees.predict(self._points, surrogate.warp, rows)
        if self._metric.is_binary:
            errors, (centre, spread) = SCORES, probability_moments(surrogate, centre, spread)
        else:
            errors = self._error_quantiles(self._uncensored((self._targets - centre) / spread))
        if (self._results.sems[:, self._results.index(self._name)] > 0).any():
            # The median of a few errors must not undo the weights that standard errors gave them.
            errors = (errors - errors[::-1]) / 2
        squares = surrogate.squared_distances(self._points)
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
            QuantileTable(np.sort(table)).quantiles(np.array(INTERVAL_LEVELS)),
        )

    def _uncensored(self, errors: Floats) -> Floats:
        """Replace the error of each censored result by a normal draw from beyond its limit."""
        tails = log_ndtr(-self._sides * errors) + np.log(1 - generator(0).random(len(errors)))
        return np.where(self._sides, -self._sides * ndtri_exp(np.minimum(tails, -1e-9)), errors)

    def _blended(self, trees: Correction | None) -> tuple[Floats, float]:
        if trees is None:
            return self._centre, 0.0
        by_trees = trees.predict(self._points, self._surrogate.warp, self._rows)
        share = blend_weight(self._centre, by_trees, self._targets)
        return self._centre + share * (by_trees - self._centre), share

    def _fit_centre(self, features: Floats, targets: Floats) -> Trees:
        size = self._config.centre_trees[len(targets) >= self._config.large_corrections_from]
        leaf_rows = max(3, int(len(targets) ** 0.5 / 2))
        return fit_trees(features, targets, leaf_rows=leaf_rows, **asdict(size))

    def _fit_spread(self, features: Floats, sizes: Floats) -> Trees:
        size = self._config.spread_trees[len(sizes) >= self._config.large_corrections_from]
        settings: dict[str, Any] = asdict(size) | {"objective": "gamma", "max_delta_step": 1.0}
        leaf_rows = max(10, int(1.5 * len(sizes) ** 0.5))
        return fit_trees(features, sizes, leaf_rows=leaf_rows, **settings)

    def _error_quantiles(self, errors: Floats) -> Floats:
        """Put the i-th of n errors at level i/(n + 1), where a new one falls below it that often.

        Few errors give a ragged shape, so it is drawn towards Student's t. They also flatter the
        model, whose length scales were tuned on the same rows, so they are stretched.
        """
        rows, dimensions = self._points.shape
        size = max(float(np.abs(errors).mean()) * np.sqrt(np.pi / 2), 1e-9)
        scores = ndtri(np.arange(1, rows + 1) / (rows + 1))
        beyond = SCORES - np.clip(SCORES, scores[0], scores[-1])
        seen = np.interp(SCORES, scores, np.sort(errors)) + size * beyond
        smooth = size * stdtrit(max(rows, 3), ndtr(SCORES))
        weight = (rows / self._config.calibration_prior_rows) ** 2
        blended = seen + (smooth - seen) / (1 + weight)
        return blended * (1 + min(dimensions / rows, 1.0))
