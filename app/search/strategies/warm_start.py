"""How `auto` begins a study that has sources."""

from collections.abc import Iterator

import numpy as np

from app.search.acquisition import log_trial_distance, log_weights
from app.search.arrays import Floats
from app.search.models.results import point_keys
from app.search.pool import Pick, Pool, Problem


def is_opening(problem: Problem) -> bool:
    """Return whether the sources still know more than the study's own few results."""
    config = problem.config
    is_trusted = trusts_a_source(problem)
    most = config.trusted_opening_results if is_trusted else config.source_opening_results
    return config.source_opening and bool(problem.model.priors) and len(problem.results) < most


def trusts_a_source(problem: Problem) -> bool:
    """Return whether one agrees with the results or, before those, with the other sources."""
    config, priors = problem.config, problem.model.priors.values()
    weight = max((np.abs(prior.weights).max() for prior in priors), default=0)
    return config.source_priority and bool(weight >= config.trusted_source_weight)


def opening(pool: Pool) -> Iterator[Pick]:
    """Yield points that the sources expect to be good and feasible, apart from each other."""
    problem = pool.problem
    pool.add(problem.source.random(pool.config.uniform_candidates), _candidates(problem))
    pool.refine(_opening_score)
    yield from pool.greedy(_opening_score, "source_optimum")


def _candidates(problem: Problem) -> Floats:
    """Return the points where earlier studies did best, and neighbours of the best of those."""
    parts, config = [], problem.config
    for prior in problem.model.priors.values():
        losses = (prior.losses(prior.optima) * np.abs(prior.weights)).min(axis=1)
        losses -= sum(each.log_chance(prior.optima) for each in problem.model.source_feasibility)
        best = prior.optima[np.argsort(losses, kind="stable")[: config.source_parents]]
        parts.append(problem.source.at(prior.optima))
        count = problem.scaled(config.uniform_candidates)
        parts.append(problem.source.near(best, count, *config.source_steps))
    return np.vstack(parts)


def _opening_score(pool: Pool) -> Floats:
    """Weigh the sources' average loss, that of the source whose optimum the fewest trials are
    near, and feasibility, against the distance from the trials."""
    weight, decay = pool.config.source_opening_weight, pool.config.source_coverage_decay
    losses = pool.cached(_losses)
    values = losses.mean(axis=1) + pool.cached(_unmeasured_loss)
    if len(tried := np.vstack([_losses(pool, pool.tried), losses[pool.picks]])):
        explored = np.exp(decay * (losses.min(axis=0) - tried)).sum(axis=0)
        values += losses[:, explored.argmin()]
    return log_weights(pool) + log_trial_distance(pool) - weight * values + pool.cached(log_caution)


def _unmeasured_loss(pool: Pool, points: Floats) -> Floats:
    """On a grid, a point between good ones may be poor. Elsewhere the model's optimum is better."""
    if pool.problem.space.grid_size is None or not pool.config.source_measured_points:
        return np.zeros(len(points))
    optima = np.vstack([prior.optima for prior in pool.problem.model.priors.values()])
    is_measured = np.isin(point_keys(points), point_keys(optima))
    return np.where(is_measured, 0.0, pool.config.source_unmeasured_loss)


def log_caution(pool: Pool, points: Floats) -> Floats:
    """Return a steep penalty where the sources expect a failure or a broken outcome constraint.

    It is for the first trials, while the study's own models know next to nothing.
    """
    least = pool.config.source_least_feasibility
    steepness = pool.config.source_feasibility_steepness
    chances = (each.log_chance(points) for each in pool.problem.model.source_feasibility)
    return steepness * np.minimum(sum(chances, np.zeros(len(points))) - np.log(least), 0)


def _losses(pool: Pool, points: Floats) -> Floats:
    """Return a column for each source whose weight is at least half of the highest."""
    priors = pool.problem.model.priors.values()
    weights = np.abs(np.hstack([prior.weights for prior in priors]))
    return np.hstack([prior.losses(points) for prior in priors])[:, weights >= weights.max() / 2]
