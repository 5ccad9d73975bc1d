"""The baseline."""

from typing import Literal

from app.domain.definition import StudyDefinition
from app.search.batch import Pool, PoolMaker
from app.search.problem import Problem
from app.search.space import Space
from app.search.strategies.base import ONLY_AUTO, RankingStrategy, refuse


class Random(RankingStrategy):
    """Uniform points, whatever the results."""

    name: Literal["random"]

    def check(self, definition: StudyDefinition, space: Space) -> None:
        refuse(self.name, definition, *ONLY_AUTO)

    def pools(self, problem: Problem) -> PoolMaker:
        return lambda busy, picks: Pool(problem, []).add(problem.source.random(4 * picks + 64))
