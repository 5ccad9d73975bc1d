"""The default strategy."""

from typing import Literal

import numpy as np

from app.search.acquisition.cost import Preview
from app.search.acquisition.ehvi import LogEHVI
from app.search.acquisition.exploration import Novelty, Restart, negligible_gain
from app.search.acquisition.factor import Factor, Static
from app.search.acquisition.improvement import LogEI
from app.search.acquisition.learned import Shortlist, favourites
from app.search.acquisition.prior import SourceOptimum
from app.search.arrays import Floats
from app.search.batch import Pool
from app.search.models.outliers import CLOSE
from app.search.problem import Problem
from app.search.strategies.base import RankingStrategy
from app.search.strategies.learned import preferences
from app.search.x import X

_UNIFORM_FOR_TREES = 1_200
_UNIFORM = 200
_NEAR_LEADERS = 400
_PARENTS = 5
_REPLICATES = 20
_OPENING = 3
_START = 8


class Auto(RankingStrategy):
    """A Gaussian process and quantile trees together. It has no options.

    The process picks each point by expected improvement: in turn from all candidates, and from the
    ten that the trees like best.
    """

    name: Literal["auto"]

    def pool(self, problem: Problem, busy: Floats, picks: int) -> Pool:
        model, source, results = problem.model, problem.source, problem.results
        feasibility = Static(problem.log_feasibility)
        factors: list[Factor] = [feasibility, *preferences(problem)]
        optima = np.vstack([busy[:0], *(prior.optima for prior in model.priors.values())])
        known = (
            [source.at(optima), source.near(optima[:20], _UNIFORM, 0.02, 0.4)]
            if len(optima)
            else []
        )
        tried = np.vstack([problem.observations.points, busy])

        if model.priors and len(results) < X.get("open", _OPENING):
            factors += [
                SourceOptimum(problem, len(tried)),
                Novelty(problem, tried, X.get("nov", 1)),
            ]
            return Pool(problem, factors).add(source.random(_UNIFORM), *known).refine(0.2, 0.05)
        in_the_dark = (
            model.priors
            and len(tried) < X.get("dark", _START)
            and max(model.source_weights) < X.get("wmin", 0.5)
        )
        if not problem.goals or in_the_dark:
            # The pool is small on purpose: the farthest of very many is always in a corner.
            factors.append(Novelty(problem, tried, 8))
            return Pool(problem, factors).add(source.random(max(64, 2 * picks)))
        if len(model.unconfirmed) and not len(busy):
            # Is it a narrow optimum or a slip? One close neighbour tells.
            close = source.untried(source.near(model.unconfirmed, 32, CLOSE / 8, CLOSE / 4))
            if len(close):
                return Pool(problem, factors).add(close[:1])

        leaders = problem.leaders
        if model.limits and not results.feasible.any():
            factors.append(Novelty(problem, busy))
        elif len(problem.goals) > 1:
            factors.append(LogEHVI(problem, busy, feasibility))
        else:
            improvement = LogEI(problem, busy, feasibility)
            least = negligible_gain(problem)
            factors.append(Restart(problem, busy, improvement, least) if least else improvement)
        if model.space.fidelity:
            factors.append(Preview(problem, busy))

        surrogate, gate = model.surrogates[problem.goals[0]], None
        if surrogate.trees and (picks > 1 or len(tried) % 2):
            uniform = source.untried(np.vstack([source.random(_UNIFORM_FOR_TREES), *known]))
            promise = surrogate.promise(model.space.real(uniform))
            liked = uniform[favourites(promise, problem.log_feasibility(uniform), picks)]
            liked = source.untried(source.at_fidelities(liked))
            uniform, gate = (
                np.vstack([liked, uniform[:_UNIFORM]]),
                Shortlist(len(tried), len(liked), problem.definition.noisy),
            )
        else:
            uniform = source.random(_UNIFORM * len(problem.goals))
        parents = leaders[: _PARENTS if len(problem.goals) == 1 else None]
        near = source.near(parents, _NEAR_LEADERS, 0.01, 0.4)
        pool = Pool(problem, factors, gate)
        pool.add(uniform, near, source.at(leaders[:_REPLICATES]), *known)
        if model.space.fidelity:
            pool.add(source.at_fidelities(pool.points))
        return pool.refine(0.2, 0.05)
