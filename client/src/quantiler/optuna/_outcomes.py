"""An Optuna study's goals as metrics, and an ended trial as a result."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

import optuna
from optuna.trial import FrozenTrial, TrialState

from quantiler._definition import Fields, declared_metrics, goals, reported_metrics
from quantiler._results import Result, read_result
from quantiler._values import to_jsonable

# Optuna keeps a trial's attributes anyway, so bulky ones need not endanger its result.
_MAX_ATTRIBUTES_LENGTH = 64_000


def directions(study: optuna.Study) -> list[str]:
    """Return `minimize` or `maximize` for each objective."""
    return [direction.name.lower() for direction in study.directions]


def metrics_of(study: optuna.Study, trials: Iterable[FrozenTrial]) -> dict[str, Any]:
    """Return the `direction` or the `metrics` of a definition."""
    wanted = directions(study)
    # The view that Hyperband hands to a sampler hides this property.
    names = optuna.Study.metric_names.__get__(study)
    constraints = {name: {"max": 0} for trial in trials for name in _constraints(trial)}
    if len(wanted) == 1 and not constraints and not names:
        return {"direction": wanted[0]}
    numbered = [f"values_{index}" for index in range(len(wanted))] if len(wanted) > 1 else ["value"]
    pairs = zip(names or numbered, wanted, strict=True)
    return {"metrics": {name: {"goal": goal} for name, goal in pairs} | constraints}


def result_of(
    trial: FrozenTrial, state: TrialState, values: Sequence[float] | None, definition: Fields
) -> Result:
    """Return the result of a trial that has ended in this state, with these values."""
    declared, constraints = declared_metrics(definition), _constraints(trial)
    if state == TrialState.FAIL:
        result = Result(failure="failed in Optuna")
    elif not values:
        result = Result(failure="pruned before it reported a value")
    else:
        # As in Optuna, a constraint that a trial did not set holds.
        metrics: dict[str, Any] = {name: 0 for name in declared if name.startswith("constraint:")}
        metrics |= {name: value for name, value in trial.user_attrs.items() if name in declared}
        metrics |= constraints | dict(zip(goals(definition), values, strict=True))
        result = read_result(metrics, definition)
        if broken := [name for name, x in constraints.items() if x > 0 and name not in declared]:
            result.failure = f"broke {', '.join(broken)}"
    if state == TrialState.PRUNED:
        result.stopped_at = trial.last_step
    else:  # Past trials may not have set the attribute that holds the cost.
        lacking = set(reported_metrics(definition)) - result.metrics.keys()
        result.partial = lacking == {definition.get("cost")}
    if trial.user_attrs and len(json.dumps(to_jsonable(trial.user_attrs))) < _MAX_ATTRIBUTES_LENGTH:
        result.metadata["user_attrs"] = trial.user_attrs
    return result


def _constraints(trial: FrozenTrial) -> dict[str, float]:
    """Return those of `Trial.set_constraint`, in the releases of Optuna that have it."""
    return {f"constraint:{key}": each for key, each in getattr(trial, "constraints", {}).items()}
