"""What every strategy is: its options, and a way to choose points. Also the random baseline."""

from collections.abc import Iterator
from typing import Literal

from app.domain.base import StrictModel
from app.domain.definition import StudyDefinition
from app.domain.errors import Invalid
from app.domain.parameters import tolerance_of
from app.search.batch import Policy
from app.search.pool import Pick, Pool, Problem
from app.search.space import Space

ONLY_AUTO = ("learn_from", "guess", "descriptors", "fidelity")


class Strategy(StrictModel):
    """A subclass narrows `name` to a literal and declares its options as fields."""

    name: str

    def check(self, definition: StudyDefinition, space: Space) -> None:
        """Raise `Invalid`, with the reason, for a study that this strategy cannot honour."""


class RankingStrategy(Strategy):
    """A strategy that the worker runs."""

    def policy(self, problem: Problem) -> Policy:
        """Return the way to fill each pool of one list, and to pick from it."""
        raise NotImplementedError


class Random(RankingStrategy):
    """Uniform points, whatever the results."""

    name: Literal["random"]

    def check(self, definition: StudyDefinition, space: Space) -> None:
        refuse(self.name, definition, *ONLY_AUTO)

    def policy(self, problem: Problem) -> Policy:
        def picks(pool: Pool, count: int) -> Iterator[Pick]:
            pool.add(problem.source.random(4 * count + 64))
            while pool.left.any():
                yield Pick(int(pool.eligible(keep_formulas=False).argmax()), self.name)

        return picks


def refuse_several_goals(name: str, definition: StudyDefinition) -> None:
    """Raise `Invalid` for a study with more than one goal."""
    if len(definition.goals) > 1:
        raise Invalid(
            f"strategy: '{name}' follows one goal, and this study has {len(definition.goals)}. "
            "Use 'auto', or keep one goal and turn the others into outcome constraints"
        )


def refuse(name: str, definition: StudyDefinition, *fields: str) -> None:
    """Raise `Invalid` for a study that uses one of these features."""
    used = {
        "learn_from": definition.learn_from,
        "guess": definition.guesses,
        "descriptors": definition.descriptor_count,
        "fidelity": definition.fidelity,
        "context": definition.contexts,
        "target": any(goal.goal == "target" for goal in definition.goals.values()),
        "catalogue": definition.catalogue,
        "tolerance": any(map(tolerance_of, definition.parameters.values())),
    }
    if field := next((field for field in fields if used[field]), None):
        raise Invalid(
            f"strategy: '{name}' has no model that can honour `{field}`. "
            f"Use 'auto', or leave `{field}` out"
        )
