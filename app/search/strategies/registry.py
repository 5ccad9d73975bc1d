"""The strategies by name, and the rules by which they pick points."""

from pydantic import ValidationError

from app.domain.definition import StrategySpec, StudyDefinition
from app.domain.errors import Invalid, brief, nearest_hint
from app.domain.validation import explain
from app.search.acquisition import ACQUISITIONS
from app.search.space import Space
from app.search.strategies.auto import Auto
from app.search.strategies.bandit import MaxSearch, PiUcb, Ucb
from app.search.strategies.base import Random, Strategy
from app.search.strategies.explore import Explore
from app.search.strategies.grid import Grid
from app.search.strategies.learned import Bore, Cdf, Cqr, Ensemble, Lfbo, Quantile

STRATEGIES: dict[str, type[Strategy]] = {
    "auto": Auto,
    "quantile": Quantile,
    "bore": Bore,
    "lfbo": Lfbo,
    "cdf": Cdf,
    "cqr": Cqr,
    "ensemble": Ensemble,
    "random": Random,
    "grid": Grid,
    "explore": Explore,
    "ucb": Ucb,
    "maxsearch": MaxSearch,
    "piucb": PiUcb,
}

RULES = {
    "initial_design": "Part of the space-filling design that starts the study.",
    "optimal_design": "A run of the D-optimal design for the study's `initial_design`.",
    "grid": "The next point of the grid.",
    "guess": "Your guess, or a point close to it.",
    "source_optimum": "Where the earlier studies did best.",
    "space_filling": "Far from all trials, as no model can guide the search yet.",
    **{each.rule: each.description for each in ACQUISITIONS},
    "tree_shortlist": "The most promising of the points that the boosted trees rank first.",
    "target_fidelity": "The most promising point at the target fidelity, whose turn it is.",
    "exploration": "A little explored region, since the latest trials gained almost nothing.",
    "untried_pairs": "A choice beside values that it has not been tried with.",
    "new_shared_value": "The most promising point whose `same` values are new, for a whole batch.",
    "variance_reduction": "Where a result would make the model most accurate everywhere.",
    "quantile": "Where an optimistic quantile of the result is best.",
    "bore": "Where a result is likeliest to be among the best so far.",
    "lfbo": "Where the expected utility of a result is highest.",
    "cdf": "The best point by the learned distribution of results.",
    "cqr": "Where a randomly drawn quantile of the result is best.",
    "ensemble": "Where results look good, or the models disagree.",
    "random": "A random point.",
}
"""A sentence for each `rule` that the search gives a suggestion."""


def strategy_of(spec: StrategySpec) -> Strategy:
    """Return the strategy with its options, or raise `Invalid`."""
    if spec.name not in STRATEGIES:
        hint = nearest_hint(spec.name, STRATEGIES)
        raise Invalid(f"strategy.name: unknown strategy {brief(spec.name)}. {hint}")
    try:
        return STRATEGIES[spec.name].model_validate(spec.model_dump())
    except ValidationError as error:
        raise explain(error.errors(), within="strategy") from None


def check_study(definition: StudyDefinition, space: Space) -> None:
    """Raise `Invalid` for a study that cannot be searched. May take a moment."""
    space.check()
    strategy_of(definition.strategy).check(definition, space)
    if guesses := definition.guesses:
        try:
            space.fixing(guesses, ())
        except Invalid:
            raise Invalid(
                f"parameters: no point with the guesses {brief(guesses, 200)} keeps the "
                "constraints; change or drop a guess"
            ) from None
