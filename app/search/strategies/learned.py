"""The strategies in which trees learn an acquisition function directly from the results."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator
from scipy.special import ndtr

from app.domain.base import Flag, Integer, Number
from app.domain.definition import StudyDefinition
from app.search.acquisition import log_cost_weight, log_weights
from app.search.arrays import Floats
from app.search.batch import Policy
from app.search.models.learned import (
    Committee,
    Exceedance,
    ExpectedUtility,
    QuantileSet,
    RandomFunction,
    fit_classifier,
    thompson_draws,
)
from app.search.models.trees import fit_quantile
from app.search.models.warp import normal_scores, standardised, threshold
from app.search.pool import Pick, Pool, Problem, distances_to
from app.search.space import Space
from app.search.space.encoders import Encoder
from app.search.strategies.base import RankingStrategy, refuse, refuse_several_goals

Share = Annotated[Number, Field(gt=0, lt=1)]
Scorer = Callable[[Floats], Floats]
"""From rows of features to scores; higher is better."""

_CANDIDATES = 2_000
_ENOUGH_FEASIBLE = 4
_MOST_ROWS = 20_000
_MOST_CELLS = 4_000_000
_FEASIBILITY_TIER = -math.log(0.75)
_REPULSION = 4.0
_FADES_FROM = 16


@dataclass(frozen=True)
class Sample:
    """What an acquisition function is learned from."""

    features: Floats
    gains: Floats
    """Higher is better. Finite but of any magnitude, and not all equal."""
    dimensions: int
    rng: np.random.Generator


class LearnedStrategy(RankingStrategy):
    """A subclass supplies `learn`; the weights on its scores are those of every search."""

    def learn(self, sample: Sample) -> Scorer:
        """Return the acquisition function."""
        raise NotImplementedError

    def check(self, definition: StudyDefinition, space: Space) -> None:
        refuse_several_goals(self.name, definition)
        refuse(self.name, definition, "learn_from", "fidelity", "tolerance")

    def policy(self, problem: Problem) -> Policy:
        encoder = Encoder.covering(problem.model.space, problem.results.points)
        most = _MOST_CELLS // len(encoder.groups)
        scorer = self._scorer(problem, encoder, min(_MOST_ROWS, most))

        def picks(pool: Pool, count: int) -> Iterator[Pick]:
            pool.add(problem.source.random(min(_CANDIDATES, most)))
            if len(pool.points):
                yield from _by_rank(pool, scorer(encoder(pool.points)), self.name)

        return picks

    def _scorer(self, problem: Problem, encoder: Encoder, most: int) -> Scorer:
        results = problem.results.having(next(iter(problem.definition.goals)))
        if not results.has_blocks and not results.censoring.any():
            # These rules are defined on results as they were measured, with their noise.
            results = results.as_measured()
        results = results[np.isfinite(results.losses[:, 0])]
        if results.feasible.sum() >= _ENOUGH_FEASIBLE:
            # Infeasible results are often the best, and would define what counts as good.
            results = results[results.feasible | ~results.completed]
        rows = results.sample(most, problem.rng)
        gains = -results.losses[rows, 0]
        if len(gains) < 2 or gains.min() == gains.max():
            return lambda features: np.zeros(len(features))
        features = encoder(results.points[rows])
        return self.learn(Sample(features, gains, problem.space.dimensions, problem.rng))


def _by_rank(pool: Pool, scores: Floats, rule: str) -> Iterator[Pick]:
    """Pick by min(1, d/radius)⁴ / rank, for d the distance to the nearest pending point or pick.

    Scores have no unit in common with a probability, so only their order counts. Candidates rank by
    tier of feasibility, by score, by cost, and last by their distance from the results:
    trees are flat in a cell, and its least explored point teaches most. The radius is half the
    usual such distance, so it shrinks as the trials fill the space.
    """
    gaps = distances_to(pool, pool.points, pool.problem.results.points)
    chances = np.maximum(pool.log_feasibility, -1e6)
    tiers = np.floor((chances.max() - chances) / _FEASIBILITY_TIER)
    ties = [-pool.cached(log_cost_weight)] if pool.problem.definition.is_costed else []
    log_ranks = np.log1p(np.argsort(np.lexsort((-gaps, *ties, -scores, tiers))))
    radius = float(np.clip(np.median(gaps) / 2, 1e-3, 10))

    def score(pool: Pool) -> Floats:
        crowding = np.clip(pool.pending_distances / radius, 1e-3, 1)
        return log_weights(pool) + (_REPULSION * np.log(crowding) - log_ranks)

    return pool.greedy(score, rule)


class Quantile(LearnedStrategy):
    """Goes where an optimistic quantile of the outcome is best."""

    name: Literal["quantile"]
    level: Share | None = None
    """How optimistic to be, in either direction; 0.5 is the median. By default 0.8."""
    beta: Annotated[Number, Field(ge=0, le=36)] | None = None
    """The level given as UCB's β, for μ + √β·σ: it stands for the level Φ(√β)."""

    @model_validator(mode="after")
    def _check_one_way(self) -> Self:
        if self.level is not None and self.beta is not None:
            raise ValueError("give level or beta, not both")
        return self

    @property
    def fitted_level(self) -> float:
        return self.level or (0.8 if self.beta is None else float(ndtr(math.sqrt(self.beta))))

    def learn(self, sample: Sample) -> Scorer:
        # A quantile of the ranks is the rank of the quantile, so nothing is lost by ranking.
        scores = normal_scores(sample.gains, sample.rng)
        return fit_quantile(sample.features, scores, self.fitted_level).predict


class Bore(LearnedStrategy):
    """Goes where a result is likeliest to be among the best so far (Tiao et al. 2021)."""

    name: Literal["bore"]
    gamma: Share = 0.25
    """The share of results that count as good."""

    def learn(self, sample: Sample) -> Scorer:
        good = sample.gains > threshold(sample.gains, self.gamma)
        return partial(fit_classifier(sample.features, good).predict, raw=True)


class Lfbo(LearnedStrategy):
    """Goes where the expected utility of a result is highest (Song et al. 2022)."""

    name: Literal["lfbo"]
    utility: Literal["ei", "pi", "exponential"] = "ei"
    """The amount of improvement, the fact of it, or exp(k·y)."""
    gamma: Share = 0.33
    """For `ei` and `pi`: the share of results that count as improvements."""
    k: Annotated[Number, Field(gt=0, le=100)] | None = None
    """For `exponential`: the appetite for risk, per standard deviation of results. By default 1."""

    @model_validator(mode="after")
    def _check_k(self) -> Self:
        if self.k is not None and self.utility != "exponential":
            raise ValueError("k belongs to the utility 'exponential'; choose that or drop k")
        return self

    def learn(self, sample: Sample) -> Scorer:
        utilities = self._utilities(standardised(sample.gains))
        return ExpectedUtility.fit(sample.features, utilities).log_expectation

    def _utilities(self, gains: Floats) -> Floats:
        if self.utility == "exponential":
            # A common factor changes no ranking, and this one rules out overflow.
            return np.exp((self.k or 1.0) * (gains - gains.max()))
        improvement = np.maximum(gains - threshold(gains, self.gamma), 0)
        return improvement if self.utility == "ei" else np.sign(improvement)


class Cdf(LearnedStrategy):
    """Learns the chance of beating any threshold, and reads an acquisition function from it."""

    name: Literal["cdf"]
    readout: Literal["pi", "ei", "ucb"] = "ei"
    """The probability of improvement, the expected improvement, or a quantile."""
    level: Share = 0.8
    """For `ucb`, the quantile's optimism. Else, an improvement beats this share of results."""

    def learn(self, sample: Sample) -> Scorer:
        gains = standardised(sample.gains)
        model = Exceedance.fit(sample.features, gains, sample.rng)
        if self.readout == "ucb":
            return partial(model.quantile, level=self.level)
        readout = model.probability if self.readout == "pi" else model.improvement
        return partial(readout, threshold=threshold(gains, 1 - self.level))


class Cqr(LearnedStrategy):
    """Each candidate draws one of its quantiles, and the best draw wins (Salinas et al. 2023)."""

    name: Literal["cqr"]
    quantiles: Annotated[Integer, Field(ge=1, le=32)] = 4
    """How many quantiles to fit, m, at the levels j/(m + 1)."""
    conformal: Flag = True
    """From 32 results on, hold out a fifth of them to correct the quantiles' coverage."""

    def learn(self, sample: Sample) -> Scorer:
        rng = sample.rng
        scores = normal_scores(sample.gains, rng)
        model = QuantileSet.fit(sample.features, scores, self.quantiles, self.conformal, rng)
        return lambda features: thompson_draws(model.predict(features), rng)[0]


class Ensemble(LearnedStrategy):
    """Goes where a quantile is good, or where models with different priors disagree on it."""

    name: Literal["ensemble"]
    members: Annotated[Integer, Field(ge=2, le=32)] = 4
    """How many regressors to fit, each with a random prior function of its own."""
    level: Share = 0.8
    """How optimistic each member is, in either direction; 0.5 is the median."""
    prior_scale: Annotated[Number, Field(ge=0, le=100)] | None = None
    """The priors' size, in standard deviations of results. By default min(2, 6/parameters^1.5),
    which fades from 16 results on; now and then the least explored point is tried instead."""
    kappa: Annotated[Number, Field(ge=0, le=100)] = 2.0
    """How many standard deviations of the members are added to their mean."""

    def learn(self, sample: Sample) -> Scorer:
        width, length = sample.features.shape[1], 0.25 * math.sqrt(sample.dimensions)
        scale = self.prior_scale
        if scale is None:
            # Trees cancel a prior near the data only in few dimensions. In many, what is left of
            # a large one drowns the signal, and the search is no better than random.
            scale = min(2.0, 6 / sample.dimensions**1.5)
            # Nor do they ever cancel it all, so it fades, or the search would never close in.
            count = len(sample.gains)
            scale *= min(1.0, _FADES_FROM / count) ** 5
            # Odd counts, or batches of 8 would meet one of these counts every time.
            if (count + 1) % (2 if count < 1.5 * _FADES_FROM else 16) == 0:
                # The way out of a decoy: among equal scores, the least explored point comes first.
                return lambda features: np.zeros(len(features))
        priors = [
            RandomFunction.draw(width, length, scale, sample.rng) for _ in range(self.members)
        ]
        scores = normal_scores(sample.gains, sample.rng)
        committee = Committee.fit(sample.features, scores, self.level, priors)

        def optimism(features: Floats) -> Floats:
            predicted = committee.predict(features)
            return predicted.mean(axis=0) + self.kappa * predicted.std(axis=0, ddof=1)

        return optimism
