"""Acquisition functions, and the weights that multiply them. All are stateless, and in logarithms.

Each takes a `Pool` and gives a value for every candidate. Those that also take `points` do not
change with the picks, and are read through `Pool.cached`. To add an acquisition function, write it
here and list it in `ACQUISITIONS`.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from app.search.arrays import Floats, Ints
from app.search.config import AutoConfig
from app.search.models.cost import log_fidelity
from app.search.normal import log_h
from app.search.pool import Pool, Problem, Score
from app.search.space.axes import Axis


def log_expected_improvement(pool: Pool) -> Floats:
    """Return ln E[max(best − loss, 0)] = ln σ·h((μ − best)/σ) (Ament et al. 2023).

    Around a target the improvement is a tent, which is three such hinges. Under noise it is scaled
    by 1 − σₙ/√(σ² + σₙ²) (Huang et al. 2006).
    """
    (goal,), (posterior,) = pool.problem.goals, pool.posteriors
    mean, deviation, best = pool.losses[:, 0], posterior.deviation, pool.incumbents.min()
    values = log_h((mean - best) / deviation)
    if pool.problem.model.surrogates[goal].target is not None:
        middle, far = log_h(mean / deviation), log_h((mean + best) / deviation)
        middle, far = np.exp(np.minimum([middle - values, far - values], 0))
        values += np.log(np.maximum(1 - 2 * middle + far, 1e-12))
    values += np.log(deviation)
    if goal in pool.problem.model.noisy and pool.config.noise_discount:
        values += np.log(-np.expm1(-np.log1p(posterior.signal_to_noise) / 2))
    return values


def log_hypervolume_improvement(pool: Pool) -> Floats:
    """Return ln of the expected hypervolume improvement for independent normal goals,

        Σ_boxes Π_goals ∫ P(loss < t) dt, from each open box's low to its high end,

    on the warped scales (Emmerich et al. 2011).
    """
    return pool.lazy(_log_hypervolume_improvement, log_weights(pool))


def log_variance_reduction(pool: Pool) -> Floats:
    """Return ln of the share of each metric's mean squared error over the space that a result would
    remove, Σ_r w(r)·cov(x, r)²/(σ²(x) + σₙ²) for uniform points r (Cohn 1996), summed over metrics.
    """
    rows, total = np.arange(min(pool.config.explore_references, len(pool.points))), np.array(1e-300)
    for name, weights in zip(pool.problem.measured, pool.cached(error_weights).T, strict=True):
        posterior = pool.posterior(name)
        variances = posterior.deviation**2
        gains = weights[rows] @ posterior.covariance(rows) ** 2 / (variances + posterior.noise)
        total = total + gains / max(weights[rows] @ variances[rows], 1e-300)
    return np.log(total)


def log_pending_distance(pool: Pool) -> Floats:
    """Return ln of the distance to the nearest pending point. Times the probability of feasibility,
    it spreads a batch over where a first feasible result is likeliest (Gelbart et al. 2014)."""
    return np.log(np.clip(pool.pending_distances, 1e-9, 100))


class Acquisition(NamedTuple):
    """An acquisition function, and the studies that it is for."""

    rule: str
    """The name that its picks have as their `rule`."""
    description: str
    """The sentence that users see for that."""
    log_values: Score
    applies: Callable[[Problem], bool]


ACQUISITIONS = [
    Acquisition(
        "feasibility_search",
        "Where a first result that keeps the outcome constraints is likeliest.",
        log_pending_distance,
        lambda problem: bool(problem.model.constraints) and not problem.results.feasible.any(),
    ),
    Acquisition(
        "hypervolume_improvement",
        "Where the model expects to extend the Pareto front most.",
        log_hypervolume_improvement,
        lambda problem: len(problem.goals) > 1,
    ),
    Acquisition(
        "expected_improvement",
        "Where the model expects the most improvement on the best result.",
        log_expected_improvement,
        lambda problem: True,
    ),
]
"""`auto` uses the first that applies."""


def log_trial_distance(pool: Pool) -> Floats:
    """Return ln of the distance to the nearest trial, whose maximum gives a maximin design."""
    return np.log(np.clip(pool.trial_distances, 1e-9, 100))


def new_pairs(pool: Pool) -> Floats:
    """Return how many pairs of a choice and another parameter's level each candidate would try for
    the first time (Cohen et al. 1997). A pair counts 1/(1 + n) for a choice that n trials had."""
    axes, tried = pool.problem.space.axes, pool.tried[-pool.config.neighbours :]
    cells = pool.cached(_one_hot_levels)
    seen = _one_hot_levels(pool, tried[pool.problem.space.allows(tried)])
    seen = np.vstack([seen, cells[pool.picks]])
    owners = np.repeat(range(len(axes)), [level_count(axis, pool.config) for axis in axes])
    is_choice = np.array([axis.categorical for axis in axes])[owners]
    untried = is_choice[:, None] & (seen.T @ seen == 0) & (owners[:, None] != owners)
    return np.einsum("ij,ij->i", cells / (1 + seen.sum(axis=0)) @ untried, cells)


def level_count(axis: Axis, config: AutoConfig) -> int:
    """Return the number of a parameter's levels, or bins, for `new_pairs`; 0 for a constant."""
    if axis.size == 1:
        return 0
    if axis.size and (axis.categorical or axis.size <= config.pairs_max_levels):
        return axis.size
    return config.pairs_bins


def log_weights(pool: Pool) -> Floats:
    """Return ln of what multiplies every acquisition function: feasibility, and one over cost."""
    is_costed = pool.problem.definition.is_costed
    return pool.log_feasibility + (pool.cached(log_cost_weight) if is_costed else 0)


def log_cost_weight(pool: Pool, points: Floats) -> Floats:
    """Return −ln cost, for improvement per cost (Snoek et al. 2012). With a budget,
    ln(1 + (cost/left)^k) is subtracted too, against a trial that may not end in it."""
    problem, config = pool.problem, pool.config
    costs, budget = problem.model.log_cost(points), problem.definition.max_cost
    if budget is None:
        return -costs
    left = max(budget - np.nansum(problem.observations.costs), budget / 100, 1e-300)
    return -costs - np.logaddexp(0, config.overrun_steepness * (costs - math.log(left)))


def log_fidelity_weight(pool: Pool, points: Floats) -> Floats:
    """Return ln of what a result at each point's fidelity tells of that at the target fidelity.

    With expected improvement and the cost weight, this is the rule of Huang et al. 2006.
    """
    model, config = pool.problem.model, pool.config
    space, surrogate = model.space, model.surrogates[pool.problem.goals[0]]
    targets = space.at_target_fidelity(points)
    values = np.log(np.clip(surrogate.information(points, targets, pool.pending), 1e-9, 1))
    if config.fidelity_discount:
        saving = model.log_cost(targets) - model.log_cost(points)
        usual = log_fidelity(space, config, space.at_low_fidelity(points))
        is_poor = saving < math.log(config.least_fidelity_saving)
        is_poor |= log_fidelity(space, config, points) < usual
        values -= config.fidelity_discount_weight * is_poor
    return np.where(space.is_target_fidelity(points), 0, values)


def _log_hypervolume_improvement(pool: Pool, rows: Ints) -> Floats:
    region, losses = pool.open_region, pool.losses[rows]
    ends = np.stack([region.lows, region.highs])
    volumes, order = np.ones((ends.shape[1], len(rows))), np.zeros(len(rows))
    for i, (goal, posterior) in enumerate(zip(pool.problem.goals, pool.posteriors, strict=True)):
        surrogate = pool.problem.model.surrogates[goal]
        mean, deviation = losses[:, i], posterior.deviation[rows]
        knots, places = np.unique(ends[:, :, i], return_inverse=True)
        gains = _improvement(knots[:, None], mean, deviation)
        if surrogate.target is not None:
            gains += _improvement(-knots[:, None], mean, deviation)
            gains -= 2 * _improvement(0.0, mean, deviation)
            gains[knots <= 0] = 0
        low, high = places.reshape(2, -1)
        volumes *= np.maximum(gains[high] - gains[low], 0)
        order += deviation - mean
    # The last term orders the candidates whose improvement underflows.
    return np.log(np.maximum(volumes.sum(axis=0), 1e-300)) + 1e-6 * order


def _improvement(threshold: Floats | float, mean: Floats, deviation: Floats) -> Floats:
    z = (threshold - mean) / deviation
    return deviation * (z * ndtr(z) + np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi))


def error_weights(pool: Pool, points: Floats) -> Floats:
    """Return what turns each metric's variance into its likely squared error in its own units.

    One kernel serves the whole space, so it is too sure where the metric varies most, and not sure
    enough where it is flat. The nearest trials' leave-one-out errors tell which holds.
    """
    columns, power, least = [], pool.config.local_error_power, pool.config.local_error_floor
    for name in pool.problem.measured:
        surrogate = pool.problem.model.surrogates[name]
        mean, deviation = surrogate.predict(points)
        ends = surrogate.warp.invert(mean + np.outer([-1, 1], deviation))
        spans = np.abs(ends[1] / 2 - ends[0] / 2)
        weights = (spans / (spans.max(initial=0) or 1) / deviation) ** 2
        if pool.config.local_errors:
            rows, expected, spread = surrogate.leave_one_out()
            scores = surrogate.warp(pool.problem.results.having(name).column(name)[rows])
            nearness = (surrogate.squared_distances(points) + 1e-9) ** -power
            weights *= least + nearness @ ((scores - expected) / spread) ** 2 / nearness.sum(axis=1)
        columns.append(weights)
    return np.column_stack(columns)


def _one_hot_levels(pool: Pool, points: Floats) -> Floats:
    """Return a column for each level of each parameter. An inactive parameter is in none."""
    parts = []
    for axis, codes in zip(pool.problem.space.axes, points.T, strict=True):
        count = level_count(axis, pool.config)
        binned = np.floor(np.clip(axis.to_unit(codes) * count, 0, count - 1))
        levels = axis.positions(codes) if count == axis.size else binned
        parts.append(levels[:, None] == np.arange(count))
    return np.hstack(parts).astype(float)
