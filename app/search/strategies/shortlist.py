"""Boosted quantile trees, which make other mistakes than a Gaussian process, rank candidates."""

from dataclasses import asdict
from functools import partial

from app.search.acquisition import log_cost_weight
from app.search.arrays import Floats, generator
from app.search.memo import Memo
from app.search.models.results import Results, at_milestone
from app.search.models.trees import Trees, fit_quantile
from app.search.models.warp import normal_scores
from app.search.pool import Pool
from app.search.space.encoders import Encoder

_fitted: Memo[tuple[Encoder, Trees]] = Memo(128)


def tree_scores(pool: Pool, points: Floats) -> Floats:
    """Return an optimistic normal score of the single goal at each point, less its cost."""
    problem, model = pool.problem, pool.problem.model
    goal = problem.goals[0]
    results = at_milestone(problem.results.having(goal), goal).as_measured()
    fit = partial(_fit, results, goal in model.noisy, model.effort)
    encoder, trees = _fitted.get((results.key, model.effort), fit)
    scores = trees.predict(encoder(points))
    if problem.definition.cost:
        scores += pool.config.shortlist_cost_weight * log_cost_weight(pool, points)
    return scores


def _fit(results: Results, is_noisy: bool, effort: float) -> tuple[Encoder, Trees]:
    config, rng = results.config, generator(len(results))
    encoder = Encoder.covering(results.space, results.points)
    results = results[results.sample(config.sample_size(len(encoder.groups), effort), rng)]
    return encoder, fit_quantile(
        encoder(results.points),
        normal_scores(-results.losses[:, 0], rng),
        0.5 if is_noisy else config.tree_quantile,
        leaf_rows=max(2, len(results) // config.large_trees_from),
        **asdict(config.trees[len(results) > config.large_trees_from]),
    )
