"""What the strategies that learn an acquisition function have in common."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from app.domain.base import Number
from app.domain.definition import StudyDefinition
from app.search.acquisition.factor import Static
from app.search.acquisition.learned import Ranked, Rule
from app.search.arrays import Floats
from app.search.batch import Pool, PoolMaker
from app.search.problem import Problem
from app.search.space import Space
from app.search.space.encoders import Encoder
from app.search.strategies.base import RankingStrategy, preferences, refuse, refuse_several_goals

Share = Annotated[Number, Field(gt=0, lt=1)]

POOL = 2_000
_ENOUGH_FEASIBLE = 4
_MOST_ROWS = 20_000
_MOST_CELLS = 4_000_000


@dataclass(frozen=True)
class Sample:
    """What an acquisition function is learned from."""

    features: Floats
    gains: Floats
    """Higher is better. Finite but of any magnitude, and not all equal."""
    dimensions: int
    rng: np.random.Generator


class LearnedStrategy(RankingStrategy):
    """A subclass supplies `learn`; the other factors are those of every search."""

    def learn(self, sample: Sample) -> Rule:
        raise NotImplementedError

    def check(self, definition: StudyDefinition, space: Space) -> None:
        refuse_several_goals(self.name, definition)
        refuse(self.name, definition, "learn_from", "fidelity")

    def pools(self, problem: Problem) -> PoolMaker:
        encoder = Encoder.covering(problem.model.space, problem.results.points)
        rule, size = self._rule(problem, encoder), min(POOL, _MOST_CELLS // len(encoder.groups))

        def pool(busy: Floats, picks: int) -> Pool:
            feasibility, liked = Static(problem.log_feasibility), preferences(problem)
            scores = Static(lambda points: rule(encoder(points)))
            factors = [feasibility, *liked, Ranked(problem, busy, scores, feasibility, *liked)]
            return Pool(problem, factors).add(problem.source.random(size))

        return pool

    def _rule(self, problem: Problem, encoder: Encoder) -> Rule:
        results = problem.results.having(next(iter(problem.definition.goals)))
        if results.feasible.sum() >= _ENOUGH_FEASIBLE:
            # Results that broke a limit are often the best, and would set the bar for a good one.
            results = results[results.feasible | ~results.completed]
        rows = results.sample(min(_MOST_ROWS, _MOST_CELLS // len(encoder.groups)), problem.rng)
        gains = -results.losses[rows, 0]
        if len(gains) < 2 or gains.min() == gains.max():
            return lambda features: np.zeros(len(features))
        features = encoder(results.points[rows])
        return self.learn(Sample(features, gains, problem.space.dimensions, problem.rng))
