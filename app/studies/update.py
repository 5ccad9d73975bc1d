"""Changing a study's plan. History stays; whatever was derived from the old plan goes."""

from typing import Any

from app.domain.base import JsonScalar, Params, check_scalar
from app.domain.definition import StudyDefinition
from app.domain.errors import Invalid, brief, nearest_hint
from app.domain.merge_patch import merge_patch
from app.domain.points import read_value
from app.domain.trials import TrialState, point_key
from app.domain.validation import parse
from app.storage import candidates, descriptions, progress, studies, trials
from app.storage.rows import TrialRow
from app.studies.context import StudyContext, StudyRef
from app.studies.definitions import CompiledDefinition, compile_definition
from app.studies.lifecycle import differences
from app.studies.model import bandit, schedule
from app.studies.transactions import reading, writing
from app.studies.trials import lease, ledger
from app.studies.views import Document, study_view

_FIXED = ("name", "direction", "metrics", "seed")
_LEAVE_THE_SEARCH_ALONE = {"max_trials", "lease_seconds", "early_stopping"}


def amend(ref: StudyRef, patch: dict[str, Any]) -> Document:
    patch = dict(patch)
    if "state" in patch and patch["state"] not in ("active", "paused"):
        raise Invalid(f"state: must be 'active' or 'paused', not {brief(patch['state'])}")
    state = patch.pop("state", None)
    while True:
        with reading(ref) as study:
            old = study.compiled
        # Checking constraints can take a while, so it happens outside the lock.
        new, backfills = _patched(old, patch)
        with writing(ref) as study:
            if study.compiled.digest == old.digest:
                study.row.state = state or study.row.state
                if new.digest != old.digest:
                    _adopt(study, new, backfills)
                return study_view(study.row, study.compiled)


def _patched(old: CompiledDefinition, patch: dict[str, Any]) -> tuple[CompiledDefinition, Params]:
    if not patch:
        return old, {}
    for field in patch:
        if field not in StudyDefinition.model_fields:
            known = ["state", *StudyDefinition.model_fields]
            raise Invalid(f"unknown field {brief(field)}. {nearest_hint(field, known)}")
    patch, backfills = _without_backfills(patch)
    document = dict(old.document)
    strategy, current = patch.get("strategy"), old.definition.strategy.name
    if isinstance(strategy, dict) and strategy.get("name", current) != current:
        document.pop("strategy", None)  # the old strategy's options mean nothing to the new
    definition = parse(StudyDefinition, merge_patch(document, patch))
    _check_what_stays(old.definition, definition)
    new = compile_definition(definition)
    return new, {name: _backfill(new, name, value) for name, value in backfills.items()}


def _without_backfills(patch: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Taken out before merging, where a `backfill` of null would read as a removal."""
    given = patch.get("parameters")
    if not isinstance(given, dict):
        return patch, {}
    parameters = {
        name: dict(each) if isinstance(each, dict) else each for name, each in given.items()
    }
    backfills = {
        name: each.pop("backfill")
        for name, each in parameters.items()
        if isinstance(each, dict) and "backfill" in each
    }
    return patch | {"parameters": parameters}, backfills


def _backfill(compiled: CompiledDefinition, name: str, value: Any) -> JsonScalar:
    try:
        return read_value(compiled.definition.parameters[name], check_scalar(value))[0]
    except ValueError as error:
        raise Invalid(f"parameters.{name}.backfill: {error}") from None


def _check_what_stays(old: StudyDefinition, new: StudyDefinition) -> None:
    for field in _FIXED:
        if getattr(old, field) != getattr(new, field):
            raise Invalid(f"{field}: cannot change. Create another study and import the trials.")
    for name, parameter in old.parameters.items():
        if name not in new.parameters:
            raise Invalid(f"parameters.{name}: cannot be removed; narrow it to one value instead")
        if new.parameters[name].type != parameter.type:
            raise Invalid(f"parameters.{name}.type: cannot change from {parameter.type}")


def _adopt(study: StudyContext, new: CompiledDefinition, backfills: Params) -> None:
    row, connection = study.row, study.connection
    changed = set(differences(study.compiled, new))
    old, study.compiled, row.definition_digest = study.compiled, new, new.digest
    studies.add_definition(connection, study.key, new.digest, new.document, study.now)
    if "early_stopping" in changed:
        progress.drop_rungs(connection, study.key)
    if changed <= _LEAVE_THE_SEARCH_ALONE:
        return
    if _may_leave_gaps(old.definition, new.definition):
        _fill_gaps(study, backfills)
    bandit.rebuild(study)
    _cancel_invalid_queue(study)
    candidates.replace(connection, row, [])
    descriptions.drop(connection, study.key)
    row.search_version += 1
    row.publications += 1
    row.list_is_whole = False
    row.fit_failures = row.described_results = 0
    row.fit_due_at = row.described_at = row.last_error = row.describe_error = None
    schedule.note_new_data(study, 1)


def _may_leave_gaps(old: StudyDefinition, new: StudyDefinition) -> bool:
    return any(
        name not in old.parameters or old.parameters[name].when != parameter.when
        for name, parameter in new.parameters.items()
    )


def _fill_gaps(study: StudyContext, backfills: Params) -> None:
    """Give every trial a value for each parameter that is now active for it."""
    for batch in trials.in_batches(study.connection, study.key):
        filled = [(trial, _filled(study, trial, backfills)) for trial in batch]
        trials.update(study.connection, [pair for pair in filled if pair[0] is not pair[1]])


def _filled(study: StudyContext, trial: TrialRow, backfills: Params) -> TrialRow:
    definition, params = study.definition, dict(trial.params)
    for name in definition.evaluation_order:
        if name not in params and definition.parameters[name].is_active(params):
            if name not in backfills:
                raise Invalid(
                    f"parameters.{name}.backfill: is missing. Give the value that past trials, "
                    f"such as trial {trial.number}, were run with."
                )
            params[name] = backfills[name]
    if len(params) == len(trial.params):
        return trial
    params = {name: params[name] for name in definition.parameters if name in params}
    suggested = trial.suggested_params and params | trial.suggested_params
    return trial._replace(
        params=params,
        point_key=point_key(params),
        suggested_key=point_key(suggested) if suggested else None,
        updated_at=study.now,
    )


def _cancel_invalid_queue(study: StudyContext) -> None:
    cancelled: dict[str, Any] = {
        "state": TrialState.CANCELLED,
        "reason": "The study's definition no longer allows this point.",
        "finished_at": study.now,
    }
    queue = trials.queued(study.connection, study.key, study.row.queued)
    invalid = [trial for trial in queue if not lease.is_valid(study, trial)]
    ledger.record(study, [(trial, trial._replace(**cancelled)) for trial in invalid])
