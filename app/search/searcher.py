"""From a definition and a history to the next points. The worker and benchmarks both call this."""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice

from app.domain.base import Params
from app.domain.definition import StudyDefinition
from app.search.arrays import Floats, generator
from app.search.data import Observations
from app.search.feasibility.escape import away_from
from app.search.problem import Problem
from app.search.space import Space, space_of
from app.search.space.filling import Filling
from app.search.strategies.base import RankingStrategy
from app.search.strategies.random import Random
from app.search.strategies.registry import strategy_of

_BOLD, _BOLD_FROM = 0.05, 20
"""The share of lists that open with one bold point, from this many results on."""


class Searcher:
    """A definition made ready for searching. Holds nothing about trials, so it may be shared."""

    def __init__(self, definition: StudyDefinition) -> None:
        self.definition = definition
        self.space: Space = space_of(definition)
        self.strategy = strategy_of(definition.strategy)

    def check(self) -> None:
        """Raise `Invalid` for a study that cannot be searched. May take a moment."""
        self.space.check()
        self.strategy.check(self.definition, self.space)

    @property
    def start_count(self) -> int:
        """How many trials are space-filling before a model takes over."""
        assert isinstance(self.strategy, RankingStrategy)
        return self.strategy.start_count(self.space)

    @cached_property
    def _filling(self) -> Filling:
        return Filling(self.space, self.start_count)

    def design_point(self, seed: int, index: int) -> Params:
        """A valid point, at the same small cost for any index. A finite space repeats them."""
        return self.space.decode(self._filling.point(seed, index))

    def remaining_points(self) -> Iterator[Params] | None:
        """A lazy walk over every valid point, once each; None if the space is infinite."""
        if self.space.grid_size is None:
            return None
        return (self.space.decode(point) for chunk in self.space.enumerate() for point in chunk)

    def propose(self, history: Observations, seed: int) -> Iterator[Params]:
        """Valid points that may be suggested, best first, for as long as any are found."""
        assert isinstance(self.strategy, RankingStrategy)
        rng = generator(seed, len(history.points), len(history.pending), len(history.spent))
        problem = Problem(self.definition, self.space, history, rng)
        learned: Iterator[Floats] = iter(())
        if len(problem.points):
            learned = self.strategy.propose(problem)
            # The best points may lie beyond a failing region, where caution alone never looks.
            if history.failed.any() and len(problem.points) >= _BOLD_FROM and rng.random() < _BOLD:
                bold = Problem(self.definition, self.space, history, rng, bold=True)
                learned = chain(islice(self.strategy.propose(bold), 1), learned)
        elif history.failed.any() and self.strategy.name != "random":
            learned = away_from(problem, history.points)
        for point in chain(learned, Random(name="random").propose(problem)):
            if len(problem.untried(point[None])):
                problem.take(point)
                yield self.space.decode(point)
