"""What a trial's result means under a definition: its formulas, value, loss and cost."""

from typing import Any

from app.domain.definition import StudyDefinition
from app.domain.fidelity import share_of_highest
from app.domain.trials import INFORMATIVE, TrialState
from app.storage.rows import TrialRow
from app.studies.definitions import CompiledDefinition

# Sums of costs, and distances from a target, must stay finite.
_LARGEST = 1e290


def outdated_fields(compiled: CompiledDefinition, trial: TrialRow) -> dict[str, Any]:
    """The right values of those derived fields that the trial has wrong."""
    fields = _derived(compiled, trial)
    return {name: value for name, value in fields.items() if getattr(trial, name) != value}


def _derived(compiled: CompiledDefinition, trial: TrialRow) -> dict[str, Any]:
    definition, metrics = compiled.definition, trial.metrics
    has_result = trial.state in (TrialState.COMPLETED, TrialState.STOPPED)
    if has_result and definition.formulas:
        metrics = compiled.formulas.complete(trial.params, metrics or {})
    known = metrics or {}
    is_completed = trial.state == TrialState.COMPLETED
    loss = None
    if is_completed and not trial.excluded and definition.is_feasible(known):
        name, goal = next(iter(definition.goals.items()))
        loss = goal.loss(known[name]) if _share(definition, trial) >= 1 else None
    return {
        "metrics": metrics,
        "value": known.get(definition.single_goal or "") if has_result else None,
        "loss": _LARGEST if loss == float("inf") else loss,
        "cost": _cost(compiled, trial, known) if definition.is_costed else None,
        "lacks_metrics": is_completed and not definition.outcomes.keys() <= known.keys(),
    }


def _cost(compiled: CompiledDefinition, trial: TrialRow, known: dict[str, float]) -> float | None:
    """A failed or stopped trial has cost something too."""
    definition = compiled.definition
    if trial.state not in INFORMATIVE:
        return None
    cost: float | None = None
    if definition.cost is None:
        cost = _share(definition, trial)
    elif definition.cost in definition.formulas:
        cost = compiled.formulas.complete(trial.params, known).get(definition.cost)
    elif definition.cost in definition.outcomes:
        cost = known.get(definition.cost)
    elif trial.started_at and trial.finished_at:
        cost = (trial.finished_at - trial.started_at).total_seconds()
    else:
        cost = known.get("duration")  # history was never handed out, and may bring its own
    return None if cost is None else min(max(cost, 0.0), _LARGEST)


def _share(definition: StudyDefinition, trial: TrialRow) -> float:
    if (name := definition.fidelity) is None:
        return 1.0
    return share_of_highest(definition.parameters[name], trial.params.get(name))
