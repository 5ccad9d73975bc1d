"""The default strategy. Its policy reads from the top: the phase, the candidates, and each pick.

`AutoConfig` has its numbers, and `acquisition` its formulas.
"""

import math
from collections.abc import Iterator
from typing import Literal

import numpy as np

from app.search import acquisition
from app.search.acquisition import ACQUISITIONS, Acquisition, log_trial_distance, log_weights
from app.search.arrays import Bools, Floats, nearest
from app.search.batch import Policy
from app.search.models.warp import typical_gap
from app.search.pool import Pick, Pool, Problem, argmax, distances_to
from app.search.strategies import warm_start
from app.search.strategies.base import RankingStrategy
from app.search.strategies.shortlist import tree_scores


class Auto(RankingStrategy):
    """Bayesian optimization with a Gaussian process and quantile trees. It has no options."""

    name: Literal["auto"]

    def policy(self, problem: Problem) -> Policy:
        return _policy


def _policy(pool: Pool, count: int) -> Iterator[Pick]:
    """Choose the phase. The initial design, which `design_count` ends, comes before all."""
    problem, config = pool.problem, pool.config

    if warm_start.is_opening(problem):
        # The study has few results of its own, so try where the sources did best.
        yield from warm_start.opening(pool)

    elif not problem.goals:
        # No goal has a result yet, so go on filling the space.
        pool.add(problem.source.random(max(config.space_filling_candidates, 2 * count)))
        yield from pool.greedy(_space_filling_score, "space_filling")

    else:
        yield from _improve(pool)


def _improve(pool: Pool) -> Iterator[Pick]:
    """Maximize the acquisition function, on some picks among only a part of the candidates."""
    problem, config = pool.problem, pool.config
    function = next(each for each in ACQUISITIONS if each.applies(problem))
    improves_one_goal = function.log_values is acquisition.log_expected_improvement
    negligible = _negligible_gain(problem) if improves_one_goal else None
    covers_pairs = _covers_pairs(problem)
    has_trees = improves_one_goal and _has_trees(problem)
    _add_candidates(pool, covers_pairs)
    drawn = len(pool.points)

    def score(pool: Pool) -> Floats:
        allowed = _fidelity_quota(pool) & _has_new_shared_values(pool)
        return np.where(allowed, _scores(pool, function, negligible)[0], -np.inf)

    pool.refine(score)

    while pool.left.any():
        (scores, explores), among = _scores(pool, function, negligible), pool.eligible()
        rule = None

        # Low fidelity has had its share of the cost, so this pick is at the target fidelity.
        if (allowed := among & _fidelity_quota(pool)).any():
            rule = None if allowed[argmax(scores, among)] else "target_fidelity"
            among = allowed

        # This pick sets a value for a whole batch, and few such values have been tried.
        if not (allowed := _has_new_shared_values(pool)).all() and (among & allowed).any():
            among, rule = among & allowed, "new_shared_value"

        # A choice may look poor only because it has not met the values that suit it. The wait
        # grows with the pending trials, as a gain may be anywhere in the last batch.
        patience = config.pairs_patience + len(pool.pending) + len(pool.picks)
        is_due = covers_pairs and pool.position % config.pairs_period == 1
        if is_due and _has_stalled(problem, patience, config.pairs_gain):
            pairs = acquisition.new_pairs(pool) * pool.is_likely
            covering = among & (pairs >= config.pairs_share * pairs.max()) & (scores > -np.inf)
            if pairs.any() and covering.any():
                among, rule = covering, "untried_pairs"

        # Every other pick is among the drawn candidates that the trees rank first. With a cost,
        # they gain only beside pending points.
        is_parallel = len(pool.pending) + len(pool.picks) > 0
        if has_trees and pool.position % 2 and (is_parallel or not problem.definition.cost):
            listed = _tree_shortlist(pool, among & (scores > -np.inf), drawn)
            if listed.any():
                among, rule = listed, rule or "tree_shortlist"

        row = argmax(scores, among)
        yield Pick(row, rule or ("exploration" if explores[row] else function.rule))


def _scores(pool: Pool, function: Acquisition, negligible: float | None) -> tuple[Floats, Bools]:
    """Return the candidates' log values, and which owe theirs to exploration."""
    values, explores = function.log_values(pool), np.zeros(len(pool.points), dtype=bool)
    if negligible:
        # The search has stalled, so a gain too small to matter counts for less than a new region.
        worth = math.log(negligible) + _log_novelty(pool)
        is_duplicate, explores = _is_near_duplicate(pool, values, negligible), worth > values
        values = np.where(is_duplicate, -np.inf, np.maximum(values, worth))
    values = log_weights(pool) + values
    if pool.problem.model.space.fidelity:
        values += pool.cached(acquisition.log_fidelity_weight)
    return values, explores


def _log_novelty(pool: Pool) -> Floats:
    """Return what each candidate is worth as exploration on this pick, where the best has 0."""
    config = pool.config
    step = config.stall_cycle[pool.position % len(config.stall_cycle)]
    if step == "exploit":
        return np.full(len(pool.points), -np.inf)
    novelty = config.exploration_distance_weight * log_trial_distance(pool)
    novelty += config.exploration_feasibility_weight * pool.log_feasibility
    if step == "promising":
        novelty -= config.exploration_loss_weight * pool.losses[:, 0]
    return novelty - novelty.max(initial=-1e300)


def _is_near_duplicate(pool: Pool, log_gains: Floats, negligible: float) -> Bools:
    """Return which candidates lie next to a trial, other than promising neighbours of the best.

    Little can differ from an exact result there, whatever noise the model has inferred.
    """
    radius = min(pool.config.duplicate_radius, pool.trial_distances.max(initial=0) / 2)
    is_promising = pool.losses[:, 0] < pool.incumbents.min()
    is_promising |= log_gains > math.log(pool.config.duplicate_gain * negligible)
    return (pool.trial_distances < radius) & ~(is_promising & (pool.cached(_to_best) < radius))


def _space_filling_score(pool: Pool) -> Floats:
    spread = pool.config.space_filling_distance_weight * log_trial_distance(pool)
    return log_weights(pool) + pool.cached(warm_start.log_caution) + spread


# The candidates


def _add_candidates(pool: Pool, covers_pairs: bool) -> None:
    """Fill the pool with uniform points and the best trials' neighbours."""
    problem, config, source = pool.problem, pool.config, pool.problem.source
    parents = problem.incumbents.points[: config.local_parents if len(problem.goals) == 1 else None]
    local = problem.scaled(config.local_candidates)
    pool.add(
        source.random(problem.scaled(config.uniform_candidates) * len(problem.goals)),
        source.near(parents, local, *config.pairs_steps) if covers_pairs else parents[:0],
        source.near(parents, local, *config.local_steps),
        source.at(problem.incumbents.points[: config.replicate_candidates]),
    )
    if problem.model.space.fidelity:
        pool.add(source.at_target_fidelity(pool.points), source.at_low_fidelity(pool.points))


def _tree_shortlist(pool: Pool, among: Bools, drawn: int) -> Bools:
    """Return the trees' favourites among the first `drawn` candidates, less the unlikely ones."""
    chances, listed = pool.log_feasibility, np.zeros(len(among), dtype=bool)
    least = chances[among].max(initial=-np.inf) + math.log(pool.config.likely)
    rows = np.flatnonzero((among & (chances >= least))[:drawn])
    order = np.argsort(-pool.cached(tree_scores)[rows], kind="stable")
    listed[rows[order[: pool.config.shortlist_size]]] = True
    return listed


# The conditions


def _fidelity_quota(pool: Pool) -> Bools:
    """Return which candidates have a fidelity that the next pick may have.

    Only results at the target fidelity can be best, or show that a low one misleads, so they are
    never left with too little of the cost.
    """
    model, config, seen = pool.problem.model, pool.config, pool.problem.observations
    is_open = not model.ignores_low_fidelity
    if is_open and model.space.fidelity and config.fidelity_quota:
        tried = np.vstack([pool.tried, pool.points[pool.picks]])
        costs = np.append(seen.costs, np.full(len(tried) - len(seen.costs), np.nan))
        costs[np.isnan(costs)] = np.exp(model.log_cost(tried[np.isnan(costs)]))
        is_target, budget = model.space.is_target_fidelity(tried), model.definition.max_cost
        low, high = np.bincount(is_target, costs, 2)
        is_early = is_target.sum() < config.fidelity_results
        share = config.early_target_share if is_early else config.target_share
        is_late = budget is not None and low + high > config.low_fidelity_until * budget
        is_open = high >= share * (low + high) and not is_late
    return is_open | model.space.is_target_fidelity(pool.points)


def _has_new_shared_values(pool: Pool) -> Bools:
    """Return which candidates' values for a request's `same` are far enough from those tried.

    After n settings, that is 1/(n + 1) of the widest gap, so the model chooses ever more freely.
    """
    problem, config, everything = pool.problem, pool.config, np.ones(len(pool.points), dtype=bool)
    if not problem.shared or not config.new_shared_values:
        return everything
    columns = np.isin(problem.encoder.parameters, problem.shared)
    tried = np.unique(problem.encoder(pool.tried[-config.neighbours :])[:, columns], axis=0)
    if not 0 < len(tried) < config.new_values_per_parameter * (len(problem.shared) + 1):
        return everything
    gaps = nearest(problem.encoder(pool.points)[:, columns], tried)
    return gaps >= gaps.max(initial=0) / (len(tried) + 1) - 1e-6


def _has_trees(problem: Problem) -> bool:
    """Return whether the trees take turns. They gain only with a cost or discrete parameters, and
    know nothing of descriptors, blocks, fidelities or sources."""
    definition, config, axes = problem.definition, problem.config, problem.model.space.axes
    if definition.descriptor_count or definition.fidelity or problem.results.has_blocks:
        return False
    if definition.cost:
        return config.cheap_shortlist
    is_discrete = any(x.categorical or 1 < (x.size or 0) <= config.max_levels for x in axes)
    return config.tree_shortlist and is_discrete and not warm_start.trusts_a_source(problem)


def _covers_pairs(problem: Problem) -> bool:
    """Return whether to cover pairs at all: not where a result's worth depends on its context, its
    cost or luck, nor where no study could try a useful share of them."""
    definition, config, axes = problem.definition, problem.config, problem.space.axes
    if len(problem.goals) > 1 or definition.contexts or definition.is_costed:
        return False
    levels = sum(acquisition.level_count(axis, config) for axis in axes)
    return (
        config.untried_pairs
        and not problem.model.priors
        and any(axis.categorical and axis.size != 1 for axis in axes)
        and levels <= config.pairs_max_total_levels
        and _has_stalled(problem, config.pairs_patience, config.pairs_gain)
    )


def _to_best(pool: Pool, points: Floats) -> Floats:
    return distances_to(pool, points, pool.problem.incumbents.best_result)


def _negligible_gain(problem: Problem) -> float | None:
    """Return a gain too small to matter, on the warped scale; None unless the search stalled."""
    config, goal = problem.config, problem.goals[0]
    is_stalled = _has_stalled(problem, config.stall_patience, config.stall_gain)
    if not config.stall_exploration or not is_stalled:
        return None
    losses, metric = _quarter_losses(problem), problem.definition.goals[goal]
    ends = losses.min() + np.array([0, config.negligible_gain * _unit_of_gain(problem, losses)])
    with np.errstate(over="ignore"):
        values = (metric.target or 0) + metric.sign * 4 * ends
    return float(np.ptp(problem.model.surrogates[goal].warp(values))) or None


def _has_stalled(problem: Problem, latest: int, gain: float) -> bool:
    """Return whether the latest results added at most that gain. Under noise nobody can tell."""
    if len(problem.results) < problem.config.gain_unit_results + latest or problem.model.is_noisy:
        return False
    losses = _quarter_losses(problem)
    before = losses[:-latest].min()
    return bool(before < np.inf and before - losses.min() <= gain * _unit_of_gain(problem, losses))


def _quarter_losses(problem: Problem) -> Floats:
    """Return quarters, whose differences are finite; infinite for a result that does not count."""
    results = problem.results
    return np.where(results.feasible & results.allowed, results.losses[:, 0], np.inf) / 4


def _unit_of_gain(problem: Problem, losses: Floats) -> float:
    """Return how far the first results, which are spread over the space, fell short of the best."""
    count, quantile = problem.config.gain_unit_results, problem.config.gain_unit_quantile
    return typical_gap(losses[np.isfinite(losses)][:count], losses.min(), quantile)
