"""Studies and trials as callers see them; `app.api.schemas` documents the fields."""

from collections.abc import Sequence
from typing import Any

from app.domain.access import Grant
from app.domain.trials import TrialState
from app.storage.rows import TrialRow
from app.studies import sources
from app.studies.context import StudyContext
from app.studies.definitions import CompiledDefinition
from app.studies.model.status import model_view

Document = dict[str, Any]

_DEFAULTS: Document = {
    "name": None,
    "parameters": None,
    "direction": None,
    "metrics": None,
    "constraints": [],
    "strategy": None,
    "seed": None,
    "max_trials": None,
    "lease_seconds": None,
    "noisy": False,
    "early_stopping": None,
    "learn_from": [],
    "catalogue": False,
    "cost": None,
    "max_cost": None,
}


def view_for(study: StudyContext, grant: Grant, *, descriptors: bool = True) -> Document:
    """The study as this caller may see it. Descriptors can run to megabytes."""
    row, compiled = study.row, study.compiled
    return {
        "id": row.id,
        **_DEFAULTS,
        **compiled.document,
        **({} if descriptors else {"parameters": compiled.bare_parameters}),
        "learn_from": sources.visible(study.connection, compiled.definition.learn_from, grant),
        "strategy": compiled.definition.strategy.model_dump(),
        "noisy": compiled.noisy,
        "description": row.description,
        "tags": row.tags or [],
        "state": row.state,
        "counts": {state.value: getattr(row, state) for state in TrialState},
        "cost_spent": row.cost_spent if compiled.definition.is_costed else None,
        "catalogue_size": row.catalogue_size,
        "model": model_view(row),
        "created_at": row.created_at,
        "updated_at": row.updated_at,
        "deleted_at": row.deleted_at,
    }


def trial_view(trial: TrialRow, compiled: CompiledDefinition) -> Document:
    return trial_views([trial], compiled)[0]


def trial_views(
    trials: Sequence[TrialRow], compiled: CompiledDefinition, *, resumed: int = 0
) -> list[Document]:
    """The first `resumed` of them are marked so."""
    violations = compiled.violations([trial.params for trial in trials])
    outcomes = compiled.definition.outcomes
    return [
        _view(
            trial,
            violations[index],
            [x for x in outcomes if x not in (trial.metrics or ())] if trial.lacks_metrics else [],
            index < resumed,
        )
        for index, trial in enumerate(trials)
    ]


def _view(trial: TrialRow, violations: list[str], missing: list[str], resumed: bool) -> Document:
    return {
        "number": trial.number,
        "state": trial.state,
        "params": trial.params,
        "value": trial.value,
        "metrics": trial.metrics or {},
        "missing": missing,
        "violations": violations,
        "cost": trial.cost,
        "source": trial.source,
        "model_lag": trial.model_lag,
        "prediction": trial.prediction,
        "metadata": trial.metadata or {},
        "reason": trial.reason,
        "excluded": trial.excluded,
        "suggested_params": trial.suggested_params,
        "corrections": trial.corrections or [],
        "client_id": trial.client_id,
        "resumed": resumed,
        "last_step": trial.last_step,
        "lease_seconds": trial.lease_seconds,
        "lease_expires_at": trial.lease_expires_at,
        "created_at": trial.created_at,
        "started_at": trial.started_at,
        "finished_at": trial.finished_at,
        "updated_at": trial.updated_at,
    }
