"""Whether a study hands out trials: its state, `max_trials` and `max_cost`."""

import math

from app.domain.errors import BudgetExhausted, QuantilerError, StudyPaused
from app.storage import trials
from app.studies.context import StudyContext

_ROUNDING = 1e-9  # ten costs of 0.1 add up to just under 1


def budget_left(study: StudyContext) -> float:
    """How many more trials may be handed out. Pausing does not change it."""
    if study.row.state == "finished" or _is_cost_spent(study):
        return 0
    budget = study.definition.max_trials
    return math.inf if budget is None else max(budget - study.row.budget_used, 0)


def refusal(study: StudyContext) -> QuantilerError | None:
    """Why no trial may be handed out, whatever points are left."""
    row, definition = study.row, study.definition
    if row.state == "paused":
        return StudyPaused("The study is paused. Set its state to active to go on.")
    if row.state == "finished":
        return BudgetExhausted("The study is finished. Set its state to active to go on.")
    if _is_cost_spent(study):
        return BudgetExhausted(
            f"The trials have cost {row.cost_spent:g}, and max_cost is {definition.max_cost:g}. "
            "Raise max_cost to go on."
        )
    if not budget_left(study):
        return BudgetExhausted(
            f"All {definition.max_trials} trials of the budget have been handed out. "
            "Raise max_trials to go on.",
            retry_after=seconds_until_a_place_may_free(study),
        )
    return None


def seconds_until_a_place_may_free(study: StudyContext) -> int | None:
    expiry = trials.next_expiry(study.connection, study.key)
    return None if expiry is None else max(1, math.ceil((expiry - study.now).total_seconds()))


def _is_cost_spent(study: StudyContext) -> bool:
    most = study.definition.max_cost
    return most is not None and study.row.cost_spent >= most * (1 - _ROUNDING)
