"""The valid points that a model expects to be best, tried or not."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from app.domain.base import Params
from app.search.arrays import Floats, generator
from app.search.batch import batch
from app.search.candidates import Catalogue
from app.search.history import History
from app.search.models import Model
from app.search.models.cost import log_fidelity
from app.search.models.results import Results
from app.search.pool import Pick, Pool, Problem
from app.search.requests import allowed_space
from app.search.space import Space

_UNIFORM = 4_096
_REFINEMENT_STEPS = (0.3, 0.1, 0.03, 0.01)
_FEASIBILITY_WEIGHT = 100
_SUM_WEIGHT = 0.05
_PRODUCTION_RUNS = 64
_PRODUCTION_LEVELS = (np.arange(25) + 0.5) / 25


@dataclass(frozen=True)
class Spread:
    """One metric in production."""

    mean: float
    """Of the predicted median, over the tolerances."""
    sd: float
    """The standard deviation that the tolerances alone cause."""
    interval: tuple[float, float]
    """It holds 80% of results, with the noise and the model's uncertainty."""


@dataclass(frozen=True)
class Production:
    """What settings give when their real values miss them by up to the tolerances."""

    metrics: dict[str, Spread]
    p_feasible: float | None
    """The chance that a result keeps every outcome constraint. Null without any."""


def best_settings(
    model: Model, fixed: Params | None = None, count: int = 1, catalogue: Floats | None = None
) -> list[Params]:
    """Return up to `count` points, best first; none until every goal has a model.

    None breaks a constraint, or an outcome constraint that a formula decides. Several goals are
    weighed evenly for the first point, and then at random (augmented Chebyshev scalarization).
    """
    definition, config = model.definition, model.config
    if not definition.goals.keys() <= model.outcomes.keys():
        return []
    tried = np.vstack([model.surrogates[name].points for name in definition.goals])
    nothing = History(definition, model.space).observations()
    results = Results.of(definition, model.space, config, nothing)
    problem = Problem(model, results, nothing, _space(model, fixed or {}, catalogue), catalogue)
    enough = math.log(config.recommendation_feasibility if model.constraints else config.likely)

    def policy(pool: Pool, picks: int) -> Iterator[Pick]:
        source, weights = problem.source, np.ones(len(definition.goals))

        def score(pool: Pool) -> Floats:
            losses = pool.cached(_expected_losses)
            weighed = (losses - losses.min(axis=0)) * weights
            loss = weighed.max(axis=1) + _SUM_WEIGHT * weighed.sum(axis=1)
            log_chance = pool.log_feasibility
            if model.space.tolerances and model.constraints:
                log_chance = np.minimum(log_chance, pool.cached(_log_feasibility_in_production))
            return _FEASIBILITY_WEIGHT * np.minimum(log_chance - enough, 0) - loss

        pool.add(
            source.at(tried),
            source.random(_UNIFORM),
            source.near(
                tried[: config.local_parents], config.local_candidates, *config.local_steps
            ),
        )
        pool.refine(score, _REFINEMENT_STEPS)
        for pick in pool.greedy(score, "recommendation"):
            yield pick
            weights = len(weights) * problem.rng.dirichlet(np.ones(len(weights)))

    picked = [point for point, _ in islice(batch(problem, policy), count)]
    points = model.space.distinct(np.reshape(picked, (-1, model.space.dimensions)))
    return list(map(model.space.decode, points[model.violation(points) == 0]))


def has_valid_point(space: Space, fixed: Params, catalogue: Floats) -> bool:
    """Return whether the catalogue lists a valid point with the fixed values."""
    return len(Catalogue(allowed_space(space, fixed), set(), generator(0), catalogue).random(1)) > 0


def in_production(model: Model, params: Params) -> Production:
    """Return what the settings give when their real values are spread over the tolerances."""
    copies = model.space.perturbed(model.space.encode([params]), _PRODUCTION_RUNS)[:, 0]
    predicted, spreads = model.predict(copies, _PRODUCTION_LEVELS), {}
    for name, table in predicted.quantiles.items():
        unit = np.abs(table).max() or 1.0
        medians = table[:, len(_PRODUCTION_LEVELS) // 2] / unit
        low, high = np.quantile(table, [0.1, 0.9], method="nearest").tolist()
        spreads[name] = Spread(
            float(medians.mean() * unit), float(medians.std() * unit), (low, high)
        )
    chances = predicted.p_feasible
    return Production(spreads, None if chances is None else float(chances.mean()))


def _space(model: Model, fixed: Params, catalogue: Floats | None) -> Space:
    """Return the space with the fixed values, at the highest fidelity that is valid beside them."""
    space, name = allowed_space(model.space, fixed), model.definition.fidelity
    if not name or name in fixed:
        return space
    if catalogue is None:
        points = space.sample(_UNIFORM // 8, generator(0))
        points = np.vstack([space.project(space.at_target_fidelity(points), generator(0)), points])
    else:
        points = Catalogue(space, set(), generator(0), catalogue).random(len(catalogue))
    if not len(points):
        return space
    levels = log_fidelity(model.space, model.config, points) + model.space.is_target_fidelity(
        points
    )
    return allowed_space(
        model.space, {name: model.space.decode(points[levels.argmax()])[name]} | fixed
    )


def _log_feasibility_in_production(pool: Pool, points: Floats) -> Floats:
    """A mean that just keeps an outcome constraint would break it in half of all runs."""
    model = pool.problem.model
    copies = model.space.perturbed(points)
    chances = model.predict(np.vstack(list(copies)), []).p_feasible
    if chances is None:
        return np.zeros(len(points))
    return np.log(chances.reshape(len(copies), -1).mean(axis=0) + 1e-9)


def _expected_losses(pool: Pool, points: Floats) -> Floats:
    """Return a column for each goal, on its warped scale. Around a target, variance is a loss."""
    model, columns = pool.problem.model, []
    for name in model.definition.goals:
        surrogate = model.surrogates[name]
        centre, deviation = model.outcomes[name].centre(points)
        if name in model.exact:
            centre = np.nan_to_num(surrogate.warp(model.exact[name](points)), nan=9)
            deviation *= 0
        loss = surrogate.loss(centre)
        columns.append(loss if surrogate.target is None else np.hypot(loss, deviation))
    return np.column_stack(columns)
