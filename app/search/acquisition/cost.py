"""Improvement for the cost spent, and what a cheap preview tells of the real thing."""

import numpy as np

from app.search.acquisition.factor import Factor
from app.search.acquisition.posterior import Posterior
from app.search.arrays import Floats
from app.search.models.bundle import Model
from app.search.models.cost import log_fidelity
from app.search.models.previews import LEAST_RESULTS
from app.search.problem import Problem

_FLOOR = 0.007  # of the budget that is left
_REAL_SHARE = (0.55, 0.25)
"""Of the cost: until there are enough real trials to judge the previews by, and after."""
_PREVIEWS_UNTIL = 0.7  # of the budget
_LEAST_SAVING = np.log(2.5)


def log_cost(model: Model, points: Floats) -> Floats:
    if (formula := model.exact.get(model.definition.cost or "")) is not None:
        costs = np.nan_to_num(formula(points), nan=np.inf)
        least = np.exp(model.cost.process.targets.min()) if model.cost else 1e-9
        return np.log(np.clip(costs, least / 2, 1e300))
    return model.cost.log_expected(points) if model.cost else log_fidelity(model.space, points)


def log_thrift(problem: Problem, points: Floats) -> Floats:
    """1/cost, and far less for a trial that may not end within the budget.

    Without a floor, the search would dwell on next to free trials and leave its budget unspent.
    """
    costs, budget = log_cost(problem.model, points), problem.definition.max_cost
    if budget is None:
        return -costs
    paid = np.nan_to_num(problem.observations.costs)
    left = max(budget - paid.sum(), budget / 100, 1e-300)
    floor = min(_FLOOR * left, paid.max(initial=0) / 10) + 1e-300
    return -np.logaddexp(costs, np.log(floor)) - np.logaddexp(0, 4 * (costs - np.log(left)))


class Preview(Factor):
    """The share of the doubt about the real thing that a result at this fidelity would remove.

    With expected improvement and cost, this is the rule of Huang et al. 2006. Only real results can
    be best, or show that previews mislead, so they are never left with too little of the cost.
    """

    def __init__(self, problem: Problem, busy: Floats) -> None:
        self._space, surrogate = problem.model.space, problem.model.surrogates[problem.goals[0]]
        self._previews, self._reals = (Posterior(surrogate, busy, True) for _ in range(2))
        self._model, tried = problem.model, np.vstack([problem.observations.points, busy])
        costs = np.append(problem.observations.costs, np.full(len(busy), np.nan))
        costs[np.isnan(costs)] = self._costs(tried[np.isnan(costs)])
        self._spent = np.bincount(self._space.is_real(tried), costs, 2)
        self._real_count = int(self._space.is_real(tried).sum())
        self._values, self._points = np.empty(0), tried[:0]

    def extend(self, points: Floats) -> None:
        previews, reals, new = self._previews, self._reals, slice(len(self._points), None)
        explained = (previews.extend(points) * reals.extend(self._space.real(points))).sum(axis=0)
        prior = previews.hyperparameters.paired_covariance(previews.inputs[new], reals.inputs[new])
        doubt = reals.unexplained[new]
        share = (prior - explained) ** 2 / (previews.unexplained[new] + previews.noise) / doubt
        share *= (doubt + previews.noise) / doubt
        # A preview that saves little is worth less than the model thinks, as it cannot be best.
        saving = log_cost(self._model, self._space.real(points)) - log_cost(self._model, points)
        # The very cheapest tell less than a model that has seen few of them thinks.
        usual = log_fidelity(self._space, self._space.previews(points))
        is_poor = (saving < _LEAST_SAVING) | (log_fidelity(self._space, points) < usual)
        values = np.log(np.clip(share, 1e-9, 1)) - 10 * is_poor
        self._values = np.append(self._values, np.where(self._space.is_real(points), 0, values))
        self._points = np.vstack([self._points, points])

    def log_values(self) -> Floats:
        previews, reals = self._spent
        budget = self._model.definition.max_cost
        is_late = budget is not None and previews + reals > _PREVIEWS_UNTIL * budget
        least = _REAL_SHARE[self._real_count >= LEAST_RESULTS]
        if reals >= least * (previews + reals) and not (is_late or self._model.ignores_previews):
            return self._values
        return np.where(self._space.is_real(self._points), 0, -1e4)

    def assume(self, pick: int) -> None:
        point = self._points[[pick]]
        is_real = int(self._space.is_real(point)[0])
        self._spent[is_real] += self._costs(point)[0]
        self._real_count += is_real

    def _costs(self, points: Floats) -> Floats:
        return np.exp(log_cost(self._model, points))
