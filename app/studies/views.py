"""Studies and trials as callers see them; `app.api.schemas` documents the fields."""

from collections.abc import Sequence
from typing import Any

from app.domain.access import Grant
from app.domain.definition import StudyDefinition, StudyNotes
from app.domain.trials import TrialState
from app.storage.rows import StudyRow, TrialRow
from app.studies import sources
from app.studies.accounting.budget import cost_reserved
from app.studies.context import StudyContext
from app.studies.model.status import model_view

Document = dict[str, Any]

_DEFAULTS = {name: field.default for name, field in StudyDefinition.model_fields.items()}


def view_for(study: StudyContext, grant: Grant, *, descriptors: bool = True) -> Document:
    """Return the study as this caller may see it. Descriptors can run to megabytes."""
    row, counters, compiled = study.row, study.row.counters, study.compiled
    model, is_costed = model_view(row), compiled.definition.is_costed
    if model["suspects"] and not sources.may_use_model(study, grant):
        model["suspects"] = []
    return {
        "id": row.id,
        **_DEFAULTS,
        **compiled.document,
        **({} if descriptors else {"parameters": compiled.bare_parameters}),
        "learn_from": sources.visible(study.connection, compiled.definition.learn_from, grant),
        "strategy": compiled.definition.strategy.model_dump(),
        "noisy": compiled.noisy,
        "baseline": compiled.baseline,
        **notes_of(row),
        "state": row.state,
        "revision": revision_of(row),
        "counts": {state.value: getattr(counters, state) for state in TrialState},
        "unconfirmed": counters.unconfirmed,
        "cost_spent": counters.cost_spent if is_costed else None,
        "cost_reserved": cost_reserved(study) if is_costed else None,
        "catalogue_size": counters.catalogue_size,
        "model": model,
        "created_at": row.created_at,
        "updated_at": row.updated_at,
        "deleted_at": row.deleted_at,
    }


def notes_of(row: StudyRow) -> Document:
    """Return the fields of `StudyNotes`, with the default where the row has null."""
    stored = {name: getattr(row, name) for name in StudyNotes.model_fields}
    return {
        name: StudyNotes.model_fields[name].default if value is None else value
        for name, value in stored.items()
    }


def revision_of(row: StudyRow) -> str:
    """Return the study's `revision`. The time of creation tells it from a namesake's."""
    return f"{row.revision}-{row.created_at:%H%M%S%f}"


def shown(
    definition: StudyDefinition, value: float | None, metrics: dict[str, float]
) -> tuple[float | None, dict[str, float]]:
    """Return a result's value and metrics as answers give them: true and false where binary."""
    if not (binary := definition.binary_metrics):
        return value, metrics
    if value is not None and definition.value_metric in binary:
        value = bool(value)
    return value, {k: bool(x) if k in binary and x in (0, 1) else x for k, x in metrics.items()}


class TrialViewer:
    """Shows trials to one caller. Make it inside the transaction; it needs none afterwards."""

    def __init__(self, study: StudyContext, grant: Grant) -> None:
        self._compiled = study.compiled
        self._first_prediction = sources.first_visible_prediction(study, grant)

    def one(self, trial: TrialRow) -> Document:
        """Return the trial's view."""
        return self.many([trial])[0]

    def many(self, trials: Sequence[TrialRow], *, resumed: int = 0) -> list[Document]:
        """Return the trials' views, with the first `resumed` of them marked so."""
        violations = self._compiled.violations([trial.params for trial in trials])
        return [self._view(trial, violations[i], i < resumed) for i, trial in enumerate(trials)]

    def _correction(self, stored: Document) -> Document:
        value, metrics = shown(self._compiled.definition, stored["value"], stored["metrics"])
        absent: Document = {"sem": {}, "censored": {}, "block": None}
        return absent | stored | {"value": value, "metrics": metrics}

    def _view(self, trial: TrialRow, violations: list[str], resumed: bool) -> Document:
        definition = self._compiled.definition
        value, metrics = shown(definition, trial.value, trial.metrics or {})
        declared = definition.outcomes if trial.lacks_metrics else ()
        return {
            "number": trial.number,
            "state": trial.state,
            "params": trial.params,
            "value": value,
            "metrics": metrics,
            "sem": trial.sem or {},
            "censored": trial.censored or {},
            "block": trial.block,
            "missing": [name for name in declared if name not in metrics],
            "unconfirmed": trial.unconfirmed or [],
            "violations": violations,
            "cost": trial.cost,
            "cost_estimated": trial.cost_estimated,
            "source": trial.source,
            "rule": trial.rule,
            "confirmation": trial.confirmation,
            "model_lag": trial.model_lag,
            "prediction": trial.prediction if trial.number >= self._first_prediction else None,
            "metadata": trial.metadata or {},
            "reason": trial.reason,
            "excluded": trial.excluded,
            "suggested_params": trial.suggested_params,
            "corrections": [self._correction(each) for each in trial.corrections or ()],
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
