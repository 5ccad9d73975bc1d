"""Reporting results, one or many at once, and editing and cancelling trials."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from app.domain.errors import Invalid, ResultConflict, TrialNotFound
from app.domain.patching import merge_patch
from app.domain.trials import (
    INFORMATIVE,
    PENDING,
    NumberedResult,
    Result,
    TrialPatch,
    TrialState,
    check_metadata,
)
from app.storage import progress
from app.storage.rows import TrialRow
from app.studies.accounting import ledger, scales
from app.studies.context import StudyContext, StudyRef
from app.studies.transactions import writing
from app.studies.trials.results import with_params, with_result
from app.studies.views import Document, TrialViewer

_CONFLICTS_IN_DETAIL = 5


def report(ref: StudyRef, number: int, result: Result, *, overwrite: bool = False) -> Document:
    """Store a trial's result, and return the trial. It is safe to send again."""
    with writing(ref) as study:
        trial, viewer = study.trial(number), TrialViewer(study, ref.grant)
        outcome = with_result(study, trial, result, overwrite=overwrite)
        ((ended, warnings),) = _stored(study, [trial], [outcome], [result])
    return viewer.one(ended) | ({"warnings": warnings} if warnings else {})


def report_many(ref: StudyRef, results: Sequence[NumberedResult]) -> Document:
    """Store many results, all or none, and return the trials. It is safe to send again."""
    with writing(ref) as study:
        found, viewer = _trials_of(study, results), TrialViewer(study, ref.grant)
        outcomes, conflicts = [], {}
        for index, (trial, result) in enumerate(zip(found, results, strict=True)):
            try:
                outcomes.append(_with_entry(study, trial, result, f"results.{index}."))
            except ResultConflict as conflict:
                conflicts[trial.number] = conflict.detail
        if conflicts:
            raise _joint_conflict(conflicts)
        stored = _stored(study, found, outcomes, results)
    views = zip(viewer.many([trial for trial, _ in stored]), stored, strict=True)
    return {"trials": [view | {"warnings": warnings} for view, (_, warnings) in views]}


def edit(ref: StudyRef, number: int, patch: TrialPatch) -> Document:
    """Change a trial's metadata or block, exclude it or confirm it, and return it."""
    with writing(ref) as study:
        edited = trial = study.trial(number)
        if "metadata" in patch.model_fields_set:
            edited = _with_metadata(edited, patch.metadata)
        if "block" in patch.model_fields_set:
            edited = edited._replace(block=patch.block)
        if "excluded" in patch.model_fields_set:
            edited = edited._replace(excluded=bool(patch.excluded))
            if patch.excluded and study.definition.early_stopping:
                progress.drop_rungs(study.connection, study.key, number)
        _check_unchanged(trial, edited, patch.if_unchanged_since, confirms=bool(patch.confirmed))
        edited = scales.check_one(study, trial, edited, "accept" if patch.confirmed else "hold")
        return TrialViewer(study, ref.grant).one(ledger.record_one(study, trial, edited))


def cancel(ref: StudyRef, numbers: Sequence[int]) -> list[Document]:
    """Cancel trials that have no result, all or none, which frees their points and their budget."""
    with writing(ref) as study:
        study.trial(min(numbers))
        study.trial(max(numbers))
        found, viewer = study.trials(list(dict.fromkeys(numbers))), TrialViewer(study, ref.grant)
        if ended := [trial for trial in found if trial.state in INFORMATIVE]:
            raise _joint_conflict(
                {
                    each.number: f"Trial {each.number} is already {each.state}. "
                    "To set its result aside, exclude it."
                    for each in ended
                }
            )
        changes = [
            (trial, trial._replace(state=TrialState.CANCELLED, finished_at=study.now))
            for trial in found
            if trial.state != TrialState.CANCELLED
        ]
        stored = {trial.number: trial for trial in ledger.record(study, changes)}
    return viewer.many([stored.get(trial.number, trial) for trial in found])


def _stored(
    study: StudyContext,
    found: Sequence[TrialRow],
    outcomes: Sequence[tuple[TrialRow, list[str]]],
    results: Sequence[Result],
) -> list[tuple[TrialRow, list[str]]]:
    """Check the scales and record what changed. Returns each trial with all warnings about it."""
    proposed = [(old, new) for old, (new, _) in zip(found, outcomes, strict=True)]
    changes, about_scales = scales.check(study, proposed, [x.unusual_scale for x in results])
    changes = [(before, after) for before, after in changes if after is not before]
    stored = {trial.number: trial for trial in ledger.record(study, changes)}
    return [
        (stored.get(trial.number, trial), warnings + more)
        for trial, (_, warnings), more in zip(found, outcomes, about_scales, strict=True)
    ]


def _trials_of(study: StudyContext, results: Sequence[NumberedResult]) -> list[TrialRow]:
    first: dict[int, int] = {}
    for index, result in enumerate(results):
        where = f"results.{index}.number"
        if result.number >= study.row.counters.next_number:
            raise TrialNotFound(f"{where}: the study has no trial {result.number}.")
        if first.setdefault(result.number, index) != index:
            raise Invalid(f"{where}: trial {result.number} is listed twice; give it one entry")
    return study.trials(list(first))


def _with_entry(
    study: StudyContext, trial: TrialRow, entry: NumberedResult, where: str
) -> tuple[TrialRow, list[str]]:
    ended, warnings = trial, list[str]()
    # Beside a result, null is what many clients send for absent, and must not remove the block.
    sets_block = entry.block or ("block" in entry.model_fields_set and not entry.is_given)
    is_open = trial.state in PENDING or trial.state == TrialState.EXPIRED
    if entry.params and is_open and not entry.is_given:
        ended, warnings = with_params(study, trial, entry.params, where)
        if warnings and trial.state == TrialState.QUEUED:
            raise Invalid(f"{warnings[0]}. A queued point must be valid.")
    elif entry.is_given or entry.params or (entry.metadata is None and not sets_block):
        result = entry.model_copy(update={"metadata": None})
        ended, warnings = with_result(study, trial, result, overwrite=entry.overwrite, where=where)
    if sets_block and entry.block != ended.block:
        ended = ended._replace(block=entry.block)
    if entry.metadata:
        noted = _with_metadata(ended, entry.metadata)
        ended = ended if noted.metadata == ended.metadata else noted
    _check_unchanged(trial, ended, entry.if_unchanged_since, entry.unusual_scale == "accept")
    return ended, [warning.removeprefix(where) for warning in warnings]


def _with_metadata(trial: TrialRow, patch: dict[str, Any] | None) -> TrialRow:
    merged = merge_patch(trial.metadata, patch)
    return trial._replace(metadata=merged and check_metadata(merged))


def _check_unchanged(
    trial: TrialRow, edited: TrialRow, since: datetime | None, confirms: bool
) -> None:
    """Refuse an edit of a stale copy. One that changes nothing passes, so it can be sent again."""
    is_stale = since and trial.changed_at and trial.changed_at > since
    if is_stale and (ledger.is_edited(trial, edited) or (confirms and trial.unconfirmed)):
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
