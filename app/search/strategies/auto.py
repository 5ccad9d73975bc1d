"""The default strategy."""

from functools import partial
from typing import Literal

import numpy as np

from app.search.acquisition.cost import Preview, log_thrift
from app.search.acquisition.ehvi import LogEHVI
from app.search.acquisition.exploration import Novelty, Restart, negligible_gain
from app.search.acquisition.factor import Factor, Static
from app.search.acquisition.improvement import LogEI
from app.search.acquisition.interactions import UntriedPairs, wants_pairs
from app.search.acquisition.learned import SHORTLIST, Shortlist, favourites
from app.search.acquisition.prior import SourceOptimum
from app.search.arrays import Floats
from app.search.batch import Pool, PoolMaker
from app.search.design import DESIGN_SIZE
from app.search.distances import nearest
from app.search.models.outliers import CLOSE
from app.search.problem import Problem
from app.search.space.axes import RangeAxis
from app.search.strategies.base import RankingStrategy, preferences

_UNIFORM_FOR_TREES = 1_200
_UNIFORM = 200
_NEAR_LEADERS = 400
_PARENTS = 5
_REPLICATES = 20
_REFINING_SCALES = (0.2, 0.05)
_WIDE = 12
"""From this many ranges on, uniform points are all poor, so the trees choose near the best."""
_TRUST_REGION = (0.03, 0.17)
_THRIFT = 0.3
"""What a trial that is e times cheaper is worth to the trees, in normal scores."""
_BORNE_OUT = 0.45
_OPENING = (3, 5)
"""With sources: the results before they are judged, and before the study's own model leads."""


class Auto(RankingStrategy):
    """A Gaussian process and quantile trees together. It has no options.

    The process picks each point by expected improvement: in turn from all candidates, and from the
    ten that the trees like best.
    """

    name: Literal["auto"]

    def pools(self, problem: Problem) -> PoolMaker:
        return partial(_pool, problem)


def _pool(problem: Problem, busy: Floats, picks: int) -> Pool:
    model, source, results = problem.model, problem.source, len(problem.results)
    feasibility = Static(problem.log_feasibility)
    factors: list[Factor] = [feasibility, *preferences(problem)]
    tried = np.vstack([problem.observations.points, busy])
    is_borne_out = any(np.abs(prior.leanings).max() > _BORNE_OUT for prior in model.priors.values())

    if model.priors and results < _OPENING[is_borne_out]:
        factors += [SourceOptimum(problem, tried), Novelty(problem, tried)]
        pool = Pool(problem, factors).add(source.random(_UNIFORM), _from_sources(problem))
        return pool.refine(*_REFINING_SCALES)
    if not problem.goals or (model.priors and not is_borne_out and len(tried) < DESIGN_SIZE):
        # Nothing to go by. The pool is small, as the farthest of very many is always in a corner.
        factors.append(Novelty(problem, tried, power=8))
        return Pool(problem, factors).add(source.random(max(64, 2 * picks)))
    if not len(busy) and len(close := _beside_unconfirmed(problem)):
        return Pool(problem, factors).add(close[:1])

    factors.append(_improvement(problem, busy, feasibility))
    if model.space.fidelity:
        factors.append(Preview(problem, busy))
    known = _from_sources(problem)
    uniform = source.random(problem.size(_UNIFORM_FOR_TREES))
    liked = _liked_by_trees(problem, np.vstack([_for_trees(problem, uniform), known]), picks)
    parents = problem.leaders[: _PARENTS if len(problem.goals) == 1 else None]
    gates: list[Factor] = [Shortlist(len(tried), len(liked), problem.definition.noisy)]
    if not is_borne_out and wants_pairs(problem):
        gates.append(UntriedPairs(problem, tried, feasibility))
        known = np.vstack([known, source.near(parents, problem.size(_NEAR_LEADERS), 0.2, 1)])
    pool = Pool(problem, factors, *gates)
    pool.add(
        liked,
        uniform[: problem.size(_UNIFORM) * len(problem.goals)],
        known,
        source.near(parents, problem.size(_NEAR_LEADERS), 0.01, 0.4),
        source.at(problem.leaders[:_REPLICATES]),
    )
    if model.space.fidelity:
        pool.add(*(source.at_fidelity(pool.points, real=real) for real in (True, False)))
    return pool.refine(*_REFINING_SCALES)


def _improvement(problem: Problem, busy: Floats, feasibility: Static) -> Factor:
    if problem.model.limits and not problem.results.feasible.any():
        return Novelty(problem, busy)  # any point that keeps the limits is one
    if len(problem.goals) > 1:
        return LogEHVI(problem, busy, feasibility)
    improvement, least = LogEI(problem, busy, feasibility), negligible_gain(problem)
    return Restart(problem, busy, improvement, least) if least else improvement


def _beside_unconfirmed(problem: Problem) -> Floats:
    """A narrow optimum, or a slip? One close neighbour tells, where the space has any."""
    source, doubted = problem.source, problem.model.unconfirmed
    if not len(doubted):
        return doubted
    near = source.untried(source.near(doubted, 32, CLOSE / 8, CLOSE / 4))
    return near[nearest(problem.encoder(near), problem.encoder(doubted)) < CLOSE]


def _from_sources(problem: Problem) -> Floats:
    """Where earlier studies did best, and around there."""
    parts = [problem.observations.points[:0]]
    for prior in problem.model.priors.values():
        parts.append(problem.source.at(prior.optima))
        liked = (prior.scores(prior.optima) * prior.leanings).min(axis=1)
        parents = prior.optima[np.argsort(liked, kind="stable")[:20]]
        parts.append(problem.source.near(parents, problem.size(_UNIFORM), 0.02, 0.4))
    return np.vstack(parts)


def _for_trees(problem: Problem, uniform: Floats) -> Floats:
    ranges = sum(isinstance(axis, RangeAxis) and axis.size != 1 for axis in problem.space.axes)
    if ranges < _WIDE or len(problem.goals) > 1:
        return uniform
    return problem.source.near(problem.leaders[:1], len(uniform), *_TRUST_REGION)


def _liked_by_trees(problem: Problem, points: Floats, picks: int) -> Floats:
    surrogate, source = problem.model.surrogates[problem.goals[0]], problem.source
    if not surrogate.trees:
        return points[:0]
    promise = surrogate.promise(problem.model.space.real(points))
    if problem.definition.cost and not problem.model.space.fidelity:
        promise += _THRIFT * log_thrift(problem, points)
    liked = source.untried(points[favourites(promise, problem.log_feasibility(points))[:400]])
    # The trees explore, and that is what previews are for.
    liked = source.at_fidelity(liked, real=problem.model.ignores_previews)
    return source.untried(liked)[: SHORTLIST + picks]
