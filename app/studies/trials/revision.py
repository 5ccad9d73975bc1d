"""Bringing a study's trials into line with a new definition."""

from collections.abc import Iterator

from app.domain.base import Params
from app.domain.definition import StudyDefinition
from app.domain.errors import Invalid
from app.domain.points import with_backfills
from app.domain.trials import TrialState, point_key
from app.storage import trials
from app.storage.rows import TrialRow
from app.studies.context import StudyContext
from app.studies.trials import lease, ledger
from app.studies.trials.changes import Change
from app.studies.trials.derived import outdated_fields


def revise_trials(study: StudyContext, old: StudyDefinition, backfills: Params) -> None:
    """Only the queue is read, unless the change bears on what the others hold."""
    new = study.definition
    concerns_all = may_leave_gaps(old, new) or _bearing(old) != _bearing(new)
    new_formulas = new.formulas.keys() - old.formulas.keys()

    def changes() -> Iterator[Change]:
        state = None if concerns_all else TrialState.QUEUED
        for batch in trials.in_batches(study.connection, study.key, state, study.slice):
            for trial in study.in_turns(batch):
                if clash := new_formulas.intersection(trial.metrics or ()):
                    raise Invalid(
                        f"metrics.{min(clash)}.formula: trial {trial.number} has reported a metric "
                        "of that name; choose another"
                    )
                if (revised := _revised(study, trial, backfills)) is not trial:
                    yield trial, revised

    ledger.store(study, changes())


def may_leave_gaps(old: StudyDefinition, new: StudyDefinition) -> bool:
    """Whether a stored point may now lack a value."""
    return bool(set(old.contexts) - set(new.contexts)) or any(
        name not in old.parameters or old.parameters[name].when != parameter.when
        for name, parameter in new.parameters.items()
    )


def _bearing(definition: StudyDefinition) -> object:
    """All that a trial's derived fields depend on. A formula may compare places on a list."""
    parameters = definition.parameters
    fidelity = definition.fidelity and (definition.fidelity, parameters[definition.fidelity])
    return definition.outcomes, definition.cost, fidelity, definition.formulas and parameters


def _revised(study: StudyContext, trial: TrialRow, backfills: Params) -> TrialRow:
    """The very same object if nothing changes."""
    whose = f"past trials, such as trial {trial.number}, were run with"
    params = with_backfills(study.definition, trial.params, backfills, whose)
    if params is not trial.params:
        trial = trial._replace(params=params, point_key=point_key(params))
    if before := trial.suggested_params:
        suggested = with_backfills(study.definition, before, params | backfills, whose)
        if suggested is not before:
            trial = trial._replace(suggested_params=suggested, suggested_key=point_key(suggested))
    if trial.state == TrialState.QUEUED and not lease.is_valid(study, trial):
        reason = "The study's definition no longer allows this point."
        return trial._replace(state=TrialState.CANCELLED, reason=reason, finished_at=study.now)
    outdated = outdated_fields(study.compiled, trial)
    return trial._replace(**outdated) if outdated else trial
