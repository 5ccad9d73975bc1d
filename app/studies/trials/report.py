"""All the rules about a result."""

from collections.abc import Iterable

from app.domain.definition import StudyDefinition
from app.domain.errors import Invalid, ResultConflict, brief
from app.domain.merge_patch import merge_patch
from app.domain.trials import (
    REPORTED,
    Measurement,
    Result,
    TrialPatch,
    TrialState,
    check_metadata,
    point_key,
)
from app.storage import progress
from app.storage.rows import TrialRow
from app.studies.context import StudyContext, StudyRef
from app.studies.model import schedule
from app.studies.transactions import writing
from app.studies.trials import ledger
from app.studies.trials.changes import lesson
from app.studies.views import Document, trial_view


def report(ref: StudyRef, number: int, result: Result, *, overwrite: bool = False) -> Document:
    with writing(ref) as study:
        trial = study.trial(number)
        ended, warnings = with_result(study, trial, result, overwrite=overwrite)
        if trial.state == TrialState.RUNNING:
            schedule.note_pace(study, trial)
        if ended is not trial:
            ended = ledger.record_one(study, trial, ended)
        return trial_view(ended) | ({"warnings": warnings} if warnings else {})


def edit(ref: StudyRef, number: int, patch: TrialPatch) -> Document:
    with writing(ref) as study:
        edited = trial = study.trial(number)
        if "metadata" in patch.model_fields_set:
            merged = merge_patch(trial.metadata, patch.metadata)
            edited = edited._replace(metadata=merged and check_metadata(merged))
        if "excluded" in patch.model_fields_set:
            edited = edited._replace(excluded=bool(patch.excluded))
            if patch.excluded and study.definition.early_stopping:
                progress.drop_rungs(study.connection, study.key, number)
        return trial_view(ledger.record_one(study, trial, edited))


def with_result(
    study: StudyContext,
    trial: TrialRow,
    result: Result,
    *,
    overwrite: bool = False,
    where: str = "",
) -> tuple[TrialRow, list[str]]:
    """The trial as the result leaves it (the very same object for a repeat), and warnings."""
    ended = trial._replace(
        state=_final_state(result, where),
        metrics=metrics_of(study.definition, result, _required(study.definition, result), where),
        reason=result.reason,
        last_step=trial.last_step if result.step is None else result.step,
        finished_at=study.now,
    )
    warnings: list[str] = []
    if result.params is not None and point_key(result.params) != trial.point_key:
        ended, warnings = _as_really_run(study, ended, result, where)
    if result.metadata:
        ended = ended._replace(metadata=check_metadata((trial.metadata or {}) | result.metadata))
    if _is_repeat(trial, ended, overwrite):
        is_unchanged = ended.metadata == trial.metadata
        return trial if is_unchanged else trial._replace(metadata=ended.metadata), warnings
    if trial.state in REPORTED:
        ended = _corrected(study, trial, ended, overwrite)
    return ended, warnings


def metrics_of(
    definition: StudyDefinition, given: Measurement, required: Iterable[str], where: str = ""
) -> dict[str, float] | None:
    metrics = dict(given.metrics or {})
    if given.value is not None:
        goal = definition.single_goal
        if goal is None:
            goals = brief(list(definition.goals), 200)
            raise Invalid(f"{where}value: this study has several goals; send metrics with {goals}")
        if metrics.setdefault(goal, given.value) != given.value:
            raise Invalid(f"{where}value: differs from metrics.{goal}; send one of them")
    if missing := [name for name in required if name not in metrics]:
        raise Invalid(f"{where}metrics: the declared {brief(missing, 200)} must be given")
    return metrics or None


def _required(definition: StudyDefinition, result: Result) -> Iterable[str]:
    if result.failed:
        return ()
    return definition.goals if result.stopped else definition.outcomes


def _final_state(result: Result, where: str) -> TrialState:
    if not result.is_given:
        raise Invalid(
            f"{where}value: is missing. Send value or metrics, or report a failure with "
            '{"failed": true}'
        )
    if result.failed:
        return TrialState.FAILED
    return TrialState.STOPPED if result.stopped else TrialState.COMPLETED


def _as_really_run(
    study: StudyContext, trial: TrialRow, result: Result, where: str
) -> tuple[TrialRow, list[str]]:
    """Parameters that the result leaves out ran as they were suggested."""
    given = result.params or {}
    params, warnings = study.compiled.read_point(trial.params | given, where + "params")
    key = point_key(params)
    if key == trial.point_key:
        return trial, warnings
    return trial._replace(
        params=params,
        point_key=key,
        suggested_params=trial.suggested_params or trial.params,
        suggested_key=trial.suggested_key or trial.point_key,
    ), warnings


def _is_repeat(trial: TrialRow, ended: TrialRow, overwrite: bool) -> bool:
    before, after = (lesson(each._replace(excluded=False)) for each in (trial, ended))
    return before == after and not (overwrite and trial.reason != ended.reason)


def _corrected(study: StudyContext, trial: TrialRow, ended: TrialRow, overwrite: bool) -> TrialRow:
    if not overwrite:
        had = "a failure" if trial.state == TrialState.FAILED else brief(trial.metrics, 200)
        raise ResultConflict(
            f"Trial {trial.number} already has another result ({had}). "
            "To correct it, send this one again with ?overwrite=true."
        )
    replaced = {
        "state": trial.state,
        "value": trial.value,
        "metrics": trial.metrics or {},
        "reason": trial.reason and trial.reason[:1_000],
        "params": trial.params,
        "replaced_at": study.now.isoformat().replace("+00:00", "Z"),
    }
    corrections = [*(trial.corrections or []), replaced]
    return ended._replace(corrections=corrections, finished_at=trial.finished_at)
