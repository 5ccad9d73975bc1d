"""Reporting results, one or a plate's worth, and editing trials."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from app.domain.errors import Invalid, ResultConflict, TrialNotFound
from app.domain.merge_patch import merge_patch
from app.domain.trials import NumberedResult, Result, TrialPatch, TrialState, check_metadata
from app.storage import progress
from app.storage.rows import TrialRow
from app.studies.context import StudyContext, StudyRef
from app.studies.model import schedule
from app.studies.transactions import writing
from app.studies.trials import ledger
from app.studies.trials.changes import substance
from app.studies.trials.results import with_result
from app.studies.views import Document, trial_view, trial_views

_CONFLICTS_IN_DETAIL = 5


def report(ref: StudyRef, number: int, result: Result, *, overwrite: bool = False) -> Document:
    with writing(ref) as study:
        trial = study.trial(number)
        ended, warnings = with_result(study, trial, result, overwrite=overwrite)
        if trial.state == TrialState.RUNNING:
            schedule.note_pace(study, trial)
        if ended is not trial:
            ended = ledger.record_one(study, trial, ended)
    return trial_view(ended, study.compiled) | ({"warnings": warnings} if warnings else {})


def report_many(ref: StudyRef, results: Sequence[NumberedResult]) -> Document:
    """All or nothing, and safe to send again."""
    with writing(ref, long=True) as study:
        found, compiled = _trials_of(study, results), study.compiled
        outcomes, conflicts = [], {}
        for index, (trial, result) in study.in_turns(enumerate(zip(found, results, strict=True))):
            try:
                outcomes.append(_with_entry(study, trial, result, f"results.{index}."))
            except ResultConflict as conflict:
                conflicts[trial.number] = conflict.detail
        if conflicts:
            raise _joint_conflict(conflicts)
        changes = [
            (old, new) for old, (new, _) in zip(found, outcomes, strict=True) if new is not old
        ]
        for before, after in changes:
            if before.state == TrialState.RUNNING != after.state:
                schedule.note_pace(study, before)
        stored = {trial.number: trial for trial in ledger.record(study, changes)}
    views = trial_views([stored.get(trial.number, trial) for trial in found], compiled)
    warned = zip(views, outcomes, strict=True)
    return {"trials": [view | {"warnings": warnings} for view, (_, warnings) in warned]}


def edit(ref: StudyRef, number: int, patch: TrialPatch) -> Document:
    with writing(ref) as study:
        edited = trial = study.trial(number)
        if "metadata" in patch.model_fields_set:
            edited = _with_notes(edited, patch.metadata)
        if "excluded" in patch.model_fields_set:
            edited = edited._replace(excluded=bool(patch.excluded))
            if patch.excluded and study.definition.early_stopping:
                progress.drop_rungs(study.connection, study.key, number)
        _check_unchanged(trial, edited, patch.if_unchanged_since)
        return trial_view(ledger.record_one(study, trial, edited), study.compiled)


def _trials_of(study: StudyContext, results: Sequence[NumberedResult]) -> list[TrialRow]:
    first: dict[int, int] = {}
    for index, result in enumerate(results):
        where = f"results.{index}.number"
        if result.number >= study.row.next_number:
            raise TrialNotFound(f"{where}: the study has no trial {result.number}.")
        if first.setdefault(result.number, index) != index:
            raise Invalid(f"{where}: trial {result.number} is listed twice; give it one entry")
    return study.trials(list(first))


def _with_entry(
    study: StudyContext, trial: TrialRow, entry: NumberedResult, where: str
) -> tuple[TrialRow, list[str]]:
    ended, warnings = trial, list[str]()
    if entry.is_given or entry.params or entry.metadata is None:
        result = entry.model_copy(update={"metadata": None})
        ended, warnings = with_result(study, trial, result, overwrite=entry.overwrite, where=where)
    if entry.metadata and (noted := _with_notes(ended, entry.metadata)).metadata != ended.metadata:
        ended = noted
    _check_unchanged(trial, ended, entry.if_unchanged_since)
    return ended, [warning.removeprefix(where) for warning in warnings]


def _with_notes(trial: TrialRow, patch: dict[str, Any] | None) -> TrialRow:
    merged = merge_patch(trial.metadata, patch)
    return trial._replace(metadata=merged and check_metadata(merged))


def _check_unchanged(trial: TrialRow, edited: TrialRow, since: datetime | None) -> None:
    """An edit that changes nothing undoes nobody's, so a request can be sent again."""
    is_stale = since and trial.changed_at and trial.changed_at > since
    if is_stale and substance(edited) != substance(trial):
        raise ResultConflict(
            f"Trial {trial.number} was changed after you read it, and is now {trial.state}. "
            "Read it again, and repeat your change if it still applies.",
            trials=[trial.number],
        )


def _joint_conflict(conflicts: dict[int, str]) -> ResultConflict:
    details = list(conflicts.values())
    rest = len(details) - _CONFLICTS_IN_DETAIL
    more = f" The same goes for {rest} more." if rest > 0 else ""
    return ResultConflict(
        f"Nothing was saved. {' '.join(details[:_CONFLICTS_IN_DETAIL])}{more}",
        trials=list(conflicts),
    )
