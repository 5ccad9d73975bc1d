"""The best points of a noisy study, by their estimated true means."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from app.domain.base import Params
from app.domain.metrics import Metric
from app.domain.points import has_fixed
from app.search.arrays import LARGEST, Bools, Floats, Ints
from app.search.models import Model
from app.search.models.predictive import Predictive
from app.search.models.results import Results, breaks_constraints, point_keys
from app.search.pareto import non_dominated

_INTERVAL_SCORES = ndtri([0.5, 0.1, 0.9])
_NOISE_SCORES = ndtri((np.arange(32) + 0.5) / 32)
_TRUSTED_REPLICATES = 30
_MOST_KEPT = 2_000
_MOST_LEADERS = 1_000


@dataclass(frozen=True)
class Leader:
    """The estimated best point, or one of the estimated Pareto front."""

    number: int
    """A completed trial at the point."""
    estimates: dict[str, float]
    """Each metric's estimated true mean there."""
    intervals: dict[str, tuple[float, float]]
    """An 80% interval for each of those means, if it has one."""

    def gain_over(
        self, baseline: "Leader", name: str, goal: Metric
    ) -> tuple[float, tuple[float, float] | None]:
        """Return how much lower its loss is, with an 80% interval if both have one.

        The two errors are taken as independent. They are mostly correlated, so it errs wide.
        """

        def halves(each: Leader) -> tuple[float, float, float]:
            """Return half the loss, which cannot overflow, and its margins below and above."""
            loss, ends = goal.loss(each.estimates[name]) / 2, each.intervals.get(name, (0, 0))
            low, high = sorted(goal.loss(end) / 2 for end in ends)
            return loss, max(loss - low, 0), max(high - loss, 0)

        (own, own_below, own_above), (other, below, above) = halves(self), halves(baseline)
        margins = np.array([0, -math.hypot(below, own_above), math.hypot(above, own_below)])
        ends = other - own + margins if self.estimates != baseline.estimates else np.zeros(3)
        gain, low, high = (2 * np.clip(ends, -LARGEST / 2, LARGEST / 2)).tolist()
        return gain, (low, high) if name in self.intervals and name in baseline.intervals else None


@dataclass(frozen=True)
class Estimates:
    """The estimated true means of the best points."""

    numbers: Ints
    """For each point, a typical trial."""
    points: Floats
    means: Floats
    """By point, then estimate, lower and upper end, then metric."""
    feasible: Bools
    """Whether each may be the best: it keeps the outcome constraints, and its goals are bounded."""

    def at(self, model: Model, params: Params, observed: Leader) -> Leader:
        """Return the estimates at a point, whose mean results are `observed`."""
        point = model.space.encode([params])
        if not len(means := self.means[point_keys(self.points) == point_keys(point)]):
            values = [observed.estimates[name] for name in model.definition.outcomes]
            means = _true_means(model, point, np.array([values]))
        return _leader(model, observed.number, means[0])

    def leaders(self, model: Model, fixed: Params, within_space: bool) -> list[Leader] | None:
        """Return the best feasible point with those values, or the front of such points.

        Returns None if no point has them, feasible or not.
        """
        if not (among := self._having(model, fixed, within_space)).any():
            return None
        rows = np.flatnonzero(among & self.feasible)
        losses = _losses(model, self.means[rows, 0])
        front = np.flatnonzero(non_dominated(losses))
        front = rows[front[np.argsort(losses[front, 0], kind="stable")]]
        most = 1 if model.definition.single_goal else _MOST_LEADERS
        shown = front[:: max(1, -(-len(front) // most))]
        return [_leader(model, int(self.numbers[row]), self.means[row]) for row in shown]

    def _having(self, model: Model, fixed: Params, within_space: bool) -> Bools:
        """Return which points compete. Those that break a constraint do only if all do."""
        space, found = model.space, np.ones(len(self.points), dtype=bool)
        if fixed:
            wanted = space.decode(space.encode([fixed])[0])  # unlisted values decode alike
            found &= [has_fixed(space.parameters, space.decode(x), wanted) for x in self.points]
        if model.definition.fidelity not in fixed:
            found &= space.is_target_fidelity(self.points)
        if within_space:
            return found & space.allows(self.points)
        valid = found & ~space.breaks_constraints(self.points)
        return valid if valid.any() else found


def estimate(model: Model, results: Results) -> Estimates | None:
    """Return None until every metric has a model, and some point has a result for each."""
    metrics, results = model.definition.outcomes, results[results.completed]
    if not model.definition.goals or len(model.outcomes) < len(metrics):
        return None
    # Each point is a group of results, and the groups are numbered best first.
    places: dict[int, int] = {}
    ranked = [places.setdefault(key, len(places)) for key in results.keys[results.ranking].tolist()]
    groups = np.array(ranked, dtype=int)[np.argsort(results.ranking)]
    results, groups = results[groups < _MOST_KEPT], groups[groups < _MOST_KEPT]
    own = np.column_stack([_group_means(groups, values) for values in results.values.T])
    if not (whole := np.asarray(~np.isnan(own).any(axis=1))).any():
        return None
    points = results.points[np.unique(groups, return_index=True)[1]]
    means, kept = _true_means(model, points, own), whole.copy()
    for column, (name, metric) in enumerate(metrics.items()):
        if results.is_plain(name) and not model.space.tolerances:
            # Under skewed noise, the mean of many replicates is more accurate than the model's.
            counts = np.bincount(groups, ~np.isnan(results.values[:, column]))
            trust = counts**2 / (counts**2 + _TRUSTED_REPLICATES**2)
            shifts = trust * (own[:, column] / 2 - means[:, 0, column] / 2)
            shifted = means[:, :, column] / 2 + shifts[:, None]
            means[:, :, column] = 2 * np.clip(shifted, *np.divide(model.outcomes[name].bounds, 2))
        sides = results.censoring[:, column]
        if metric.goal:
            # A point that is only known to be at least so bad cannot be the best.
            is_open = (sides != 0) & ((sides == metric.sign) | (metric.goal == "target"))
            kept &= _group_means(groups, is_open * 1.0) < 1
        if metric.is_constrained:
            kept &= _is_feasible(metric, results, column, groups, means[:, :, column])

    # The trial that stands for a point is a typical one, and a feasible one if there is any.
    losses, estimated = (_losses(model, x)[:, 0] / 2 for x in (results.values, means[groups, 0]))
    faults = breaks_constraints(model.definition, results.values, results.censoring)
    faults |= np.isnan(results.values)
    order = np.lexsort((np.abs(losses - estimated), faults.any(axis=1), groups))
    typical = order[np.unique(groups[order], return_index=True)[1]]
    return Estimates(results.numbers[typical[whole]], points[whole], means[whole], kept[whole])


def _true_means(model: Model, points: Floats, own: Floats) -> Floats:
    """Return `Estimates.means`. A metric that is exact, and needs no averaging, keeps its value."""
    means = np.repeat(own[:, None], 3, axis=1)
    for column, (name, outcome) in enumerate(model.outcomes.items()):
        if model.space.tolerances or (name in model.noisy and name not in model.exact):
            means[:, :, column] = _posterior_means(outcome, points, name in model.noisy)
    return means


def _posterior_means(outcome: Predictive, points: Floats, is_noisy: bool) -> Floats:
    """Return columns of estimates, lower ends and upper ends.

    A posterior that is averaged over the hyperparameters needs no correction for selection
    bias (Dawid 1994). A nonlinear warp does not preserve means, so each is averaged over the
    noise in the metric's own units (the smearing estimate of Duan 1983).
    """
    surrogate = outcome.surrogate
    centre, deviation = surrogate.marginal(points) if is_noisy else outcome.centre(points)
    scores = centre[:, None] + np.outer(deviation, _INTERVAL_SCORES)
    spreads = np.outer(np.sqrt(surrogate.noise) * surrogate.scale(points), [is_noisy] * 3)
    if outcome.is_binary:
        # The warp has the noise in it. A probability is the mean over its posterior.
        spreads = np.outer(deviation, [1, 0, 0])
    draws = surrogate.warp.invert(scores[:, :, None] + spreads[:, :, None] * _NOISE_SCORES)
    found = np.clip((draws / len(_NOISE_SCORES)).sum(axis=2), *outcome.bounds)
    return np.c_[found[:, 0], found.min(axis=1), found.max(axis=1)]


def _is_feasible(
    metric: Metric, results: Results, column: int, groups: Ints, means: Floats
) -> Bools:
    """Return whether each point keeps the outcome constraint, by its own results and by estimate.

    Its own results decide where the model smooths over a cliff, and the estimate where they were
    lucky. Results in blocks carry offsets, so there only the estimate decides.
    """
    values, sides = results.values[:, column], results.censoring[:, column]
    kept = np.ones(len(means), dtype=bool)
    for sign, bound in ((-1, metric.min), (1, metric.max)):
        if bound is None:
            continue
        kept &= _group_means(groups, (sides == sign) * 1.0) < 0.5
        signed, bound = sign * values, sign * bound
        if not len(beyond := signed[signed > bound]):
            continue
        # Where no result can be better than the bound, as with "no errors" or "always passes", an
        # estimate never quite reaches it, and need only be nearer to it than to a breach.
        is_extreme = np.nanmin(signed) == bound
        if is_extreme or not results.has_blocks:
            kept &= _group_means(groups, signed) <= bound + 1e-12 * abs(bound)
        by_estimate = sign * means <= (bound / 2 + beyond.min() / 2 if is_extreme else bound)
        # Binary results say little. If no estimate keeps the bound, an interval that reaches
        # it will do.
        is_lenient = metric.is_binary and not (kept & by_estimate[:, 0]).any()
        kept &= by_estimate.any(axis=1) if is_lenient else by_estimate[:, 0]
    return kept


def _group_means(groups: Ints, values: Floats) -> Floats:
    """Return each group's mean over the values that are there; NaN if none is."""
    counts = np.bincount(groups, ~np.isnan(values))
    sums = np.bincount(groups, np.nan_to_num(values) / np.maximum(counts, 1)[groups])
    return np.where(counts > 0, sums, np.nan)


def _leader(model: Model, number: int, means: Floats) -> Leader:
    rows = dict(zip(model.definition.outcomes, means.T.tolist(), strict=True))
    intervals = {name: (low, high) for name, (_, low, high) in rows.items()}
    return Leader(number, {name: row[0] for name, row in rows.items()}, intervals)


def _losses(model: Model, means: Floats) -> Floats:
    metrics = enumerate(model.definition.outcomes.values())
    with np.errstate(over="ignore"):
        return np.column_stack([metric.loss(means[:, i]) for i, metric in metrics if metric.goal])
