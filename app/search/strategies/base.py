"""What every strategy is: its options, and a way to choose points."""

from functools import partial

from app.domain.base import StrictModel
from app.domain.definition import StudyDefinition
from app.domain.errors import Invalid
from app.search.acquisition.cost import log_thrift
from app.search.acquisition.factor import Static
from app.search.acquisition.prior import log_guess
from app.search.batch import PoolMaker
from app.search.problem import Problem
from app.search.space import Space

ONLY_AUTO = ("learn_from", "guess", "descriptors", "fidelity")


class Strategy(StrictModel):
    """A subclass narrows `name` to a literal and declares its options as fields."""

    name: str

    def check(self, definition: StudyDefinition, space: Space) -> None:
        """Raise `Invalid`, with the reason, for a study that this strategy cannot honour."""


class RankingStrategy(Strategy):
    """A strategy that the worker runs."""

    def pools(self, problem: Problem) -> PoolMaker:
        raise NotImplementedError


def preferences(problem: Problem) -> list[Static]:
    """The factors that hold whatever the results: cheap points, and those near the guess."""
    wanted = {log_thrift: problem.definition.is_costed, log_guess: problem.definition.guesses}
    return [Static(partial(factor, problem)) for factor, is_used in wanted.items() if is_used]


def refuse_several_goals(name: str, definition: StudyDefinition) -> None:
    if len(definition.goals) > 1:
        raise Invalid(
            f"strategy: '{name}' follows one goal, and this study has {len(definition.goals)}. "
            "Use 'auto', or keep one goal and turn the others into limits"
        )


def refuse(name: str, definition: StudyDefinition, *fields: str) -> None:
    used = {
        "learn_from": definition.learn_from,
        "guess": definition.guesses,
        "descriptors": definition.descriptor_count,
        "fidelity": definition.fidelity,
        "context": definition.contexts,
        "target": any(goal.goal == "target" for goal in definition.goals.values()),
        "catalogue": definition.catalogue,
    }
    if field := next((field for field in fields if used[field]), None):
        raise Invalid(
            f"strategy: '{name}' has no model that can honour `{field}`. "
            f"Use 'auto', or leave `{field}` out"
        )
