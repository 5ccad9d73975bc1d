"""Studies and trials as callers see them; `app.api.schemas` documents the fields."""

from typing import Any

from app.domain.trials import TrialState
from app.storage.rows import StudyRow, TrialRow
from app.studies.definitions import CompiledDefinition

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
}


def study_view(row: StudyRow, compiled: CompiledDefinition) -> Document:
    return {
        "id": row.id,
        **_DEFAULTS,
        **compiled.document,
        "strategy": compiled.definition.strategy.model_dump(),
        "noisy": compiled.noisy,
        "state": row.state,
        "counts": {state.value: getattr(row, state) for state in TrialState},
        "model": {
            "results_seen": row.model_results,
            "lag": row.data_version - row.model_version if row.results else 0,
            "fitted_at": row.fitted_at,
            "last_error": row.last_error or row.describe_error,
        },
        "created_at": row.created_at,
        "updated_at": row.updated_at,
        "deleted_at": row.deleted_at,
    }


def trial_view(trial: TrialRow, *, resumed: bool = False) -> Document:
    return {
        "number": trial.number,
        "state": trial.state,
        "params": trial.params,
        "value": trial.value,
        "metrics": trial.metrics or {},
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
