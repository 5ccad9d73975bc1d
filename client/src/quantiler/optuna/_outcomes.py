"""How an Optuna trial ended, as a Quantiler result."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import optuna
from optuna.trial import FrozenTrial, TrialState

from quantiler import _definition, _results
from quantiler._trial import failure_from


def directions(study: optuna.Study) -> list[str]:
    return [direction.name.lower() for direction in study.directions]


def goals_and_limits(study: optuna.Study, trials: Iterable[FrozenTrial]) -> dict[str, Any]:
    """The `direction` or the `metrics` of a definition."""
    goals = directions(study)
    limits = {name: {"max": 0} for trial in trials for name in _constraints(trial)}
    if len(goals) == 1 and not limits and not study.metric_names:
        return {"direction": goals[0]}
    numbered = [f"values_{index}" for index in range(len(goals))] if len(goals) > 1 else ["value"]
    names = study.metric_names or numbered
    return {"metrics": {n: {"goal": goal} for n, goal in zip(names, goals, strict=True)} | limits}


def _constraints(trial: FrozenTrial) -> dict[str, float]:
    """Those of `Trial.set_constraint`, in the releases of Optuna that have it."""
    return {f"constraint:{key}": each for key, each in getattr(trial, "constraints", {}).items()}


def result(
    trial: FrozenTrial,
    state: TrialState,
    values: Sequence[float] | None,
    definition: Mapping[str, Any],
    error: BaseException | None = None,
) -> dict[str, Any]:
    if state == TrialState.FAIL:
        return _results.failure("failed in Optuna") if error is None else failure_from(error)
    if not values:
        return _results.failure("pruned before it reported a value")
    declared = _definition.metrics(definition)
    constraints = _constraints(trial)
    # As in Optuna, a constraint that a trial did not set holds.
    metrics: dict[str, Any] = {name: 0 for name in declared if name.startswith("constraint:")}
    metrics |= {name: value for name, value in trial.user_attrs.items() if name in declared}
    metrics |= constraints | dict(zip(_definition.goals(definition), values, strict=True))
    body = _results.result(metrics, definition)
    if broken := [name for name, each in constraints.items() if each > 0 and name not in declared]:
        return body | _results.failure(f"broke {', '.join(broken)}")
    return _results.stopped_at(body, trial.last_step if state == TrialState.PRUNED else None)
