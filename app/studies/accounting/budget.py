"""A study's budgets: what has been spent and reserved, and what may still be handed out."""

import math
from collections.abc import Sequence
from statistics import median

from app.domain.base import Params
from app.domain.errors import BudgetExhausted, QuantilerError, StudyPaused
from app.domain.trials import INFORMATIVE
from app.storage import samples, trials
from app.storage.columns import AnyRow
from app.storage.rows import Change, TrialRow
from app.studies.accounting.derived import is_cost_known, known_cost
from app.studies.context import StudyContext

_ROUNDING = 1e-9  # ten costs of 0.1 add up to just under 1
_COSTS_COMPARED = 50


class Allowance:
    """What one request may hand out, by the study's state, `max_trials` and `max_cost`."""

    def __init__(self, study: StudyContext) -> None:
        self._study = study
        definition, counters = study.definition, study.row.counters
        max_trials = math.inf if definition.max_trials is None else definition.max_trials
        self._trials_left = max(max_trials - counters.budget_used, 0)
        self._cost_left, self._slack = math.inf, 0.0
        if definition.max_cost is not None:
            self._cost_left = definition.max_cost - counters.cost_spent - cost_reserved(study)
            self._slack = definition.max_cost * _ROUNDING
        self._least_refused = math.inf

    @property
    def places(self) -> float:
        """The most trials that may be handed out, or infinity. Pausing does not change it."""
        return min(self.affordable, self._trials_left)

    @property
    def affordable(self) -> float:
        """The same without `max_trials`, which does not hold for the runs of a confirmation."""
        if self._study.row.state == "finished" or self._cost_left <= self._slack:
            return 0
        mean = 0.0 if is_cost_known(self._study.compiled) else _mean_cost(self._study)
        affordable = (self._cost_left - self._slack) / mean if mean else math.inf
        return math.ceil(affordable) if affordable < math.inf else affordable

    def take(self, params: Params) -> bool:
        """Set aside the cost of a trial at this point, and return False if it does not fit."""
        if self._cost_left == math.inf:
            return True
        cost = known_cost(self._study.compiled, params)
        if self._cost_left <= self._slack or (cost or 0) > self._cost_left + self._slack:
            self._least_refused = min(self._least_refused, cost or 0)
            return False
        self._cost_left -= _mean_cost(self._study) if cost is None else cost
        return True

    def refusal(self, *, counts_trials: bool = True) -> QuantilerError | None:
        """Return why nothing was handed out, unless it was for lack of points."""
        study = self._study
        if study.row.state == "paused":
            return StudyPaused("The study is paused. Set its state to active to go on.")
        if study.row.state == "finished":
            return BudgetExhausted("The study is finished. Set its state to active to go on.")
        if self._cost_left <= self._slack or self._least_refused < math.inf:
            return self._over_max_cost()
        if counts_trials and not self._trials_left:
            return BudgetExhausted(
                f"All {study.definition.max_trials} trials of the budget have been handed out. "
                "Raise max_trials to go on.",
                retry_after=seconds_until_a_place_may_free(study),
            )
        return None

    def _over_max_cost(self) -> BudgetExhausted:
        study = self._study
        spent, reserved = study.row.counters.cost_spent, cost_reserved(study)
        most = study.definition.max_cost or 0
        may_free = reserved > 0 and spent < most - self._slack
        facts = [f"The trials have cost {spent:g}"]
        if may_free:
            facts.append(f"those that are running reserve {reserved:g}")
        if 0 < self._least_refused < math.inf:
            facts.append(f"the next would cost {self._least_refused:g}")
        mend = "Raise max_cost, or cancel a running trial," if may_free else "Raise max_cost"
        return BudgetExhausted(
            f"{', '.join(facts)}, and max_cost is {most:g}. {mend} to go on.",
            retry_after=seconds_until_a_place_may_free(study) if may_free else None,
        )


def cost_reserved(study: StudyContext) -> float:
    """Return what the running trials will cost: exactly if that is known, or else at the mean."""
    counters = study.row.counters
    if is_cost_known(study.compiled):
        return counters.cost_reserved
    return counters.running * _mean_cost(study)


def seconds_until_a_place_may_free(study: StudyContext) -> int | None:
    """Return the time until the next lease ends, or None if no trial has one."""
    expiry = trials.next_expiry(study.connection, study.key)
    return None if expiry is None else max(1, math.ceil((expiry - study.now).total_seconds()))


def follow(study: StudyContext, changes: Sequence[Change]) -> list[Change]:
    """Update the totals after these changes were written, and return the costs to fill in."""
    counters = study.row.counters
    was_free = not counters.cost_spent
    if any(_spent(before) not in (0, _spent(after)) for before, after in changes):
        # Summed afresh, since taking a mistyped 1e18 off again would leave nothing of the rest.
        counters.cost_spent = trials.total_cost(study.connection, study.key)
    else:
        counters.cost_spent += sum(_spent(after) - _spent(before) for before, after in changes)
    reserved = sum(_reserved(after) - _reserved(before) for before, after in changes)
    counters.cost_reserved = max(counters.cost_reserved + reserved, 0) if counters.running else 0.0
    if was_free and counters.cost_spent:  # until now there was nothing to estimate from
        return _filled_in(study, _all_without_cost(study))
    return _filled_in(study, [after for _, after in changes if _lacks_cost(after)])


def recount(study: StudyContext) -> list[Change]:
    """Sum the totals afresh, and return the costs to fill in."""
    counters = study.row.counters
    counters.cost_spent = trials.total_cost(study.connection, study.key)
    counters.cost_reserved = samples.total_reserved(study.connection, study.key)
    return _filled_in(study, _all_without_cost(study))


def _all_without_cost(study: StudyContext) -> list[TrialRow]:
    return samples.without_cost(study.connection, study.key) if study.definition.cost else []


def _filled_in(study: StudyContext, ended: Sequence[TrialRow]) -> list[Change]:
    """Cost trials that ended without a cost: by their last report of it, or else by an estimate."""
    connection, name = study.connection, study.definition.cost
    if name is None:
        return []
    has_basis = ended and study.row.counters.cost_spent
    basis = samples.latest_costs(connection, study.key, _COSTS_COMPARED) if has_basis else []
    changes: list[Change] = []
    for trial in ended:
        has_curve = trial.last_step is not None
        last = samples.last_report(connection, study.key, trial.number, name) if has_curve else None
        if last is not None:
            changes.append((trial, trial._replace(cost=max(last, 0.0))))
        elif basis:
            cost = _estimate(trial, basis)
            changes.append((trial, trial._replace(cost=cost, cost_estimated=True)))
    return changes


def _estimate(trial: TrialRow, basis: Sequence[AnyRow]) -> float:
    """Return the median cost of other trials, by the step if both sides have counted steps."""
    rates: list[float] = [each.cost / each.last_step for each in basis if each.last_step]
    if trial.last_step is not None and rates:
        return median(rates) * max(trial.last_step, 1)
    return float(median(each.cost for each in basis))


def _mean_cost(study: StudyContext) -> float:
    counters = study.row.counters
    return counters.cost_spent / max(counters.costed, 1)


def _lacks_cost(trial: TrialRow) -> bool:
    """Whether a cost must be filled in. History was paid for from another budget, so is free."""
    return trial.cost is None and trial.state in INFORMATIVE and trial.started_at is not None


def _spent(trial: TrialRow | None) -> float:
    return 0.0 if trial is None or trial.excluded else trial.cost or 0.0


def _reserved(trial: TrialRow | None) -> float:
    return 0.0 if trial is None else trial.reserved_cost or 0.0
