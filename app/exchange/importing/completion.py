"""Rows that name one of the study's trials: a sheet that was exported and filled in."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from app.domain.base import JsonScalar, Params, identity
from app.domain.errors import Invalid, ResultConflict, TooLarge, brief
from app.domain.trials import INFORMATIVE, PENDING, REPORTED, Result, TrialState
from app.domain.validation import explain
from app.exchange.export.sheet import note_cell
from app.exchange.formats.cells import Cell, is_blank, means_nothing, text_of
from app.exchange.formats.xlsx_writer import fitted
from app.exchange.importing.records import Record, RecordReader
from app.exchange.parsing.numbers import is_rounded, readings
from app.storage.rows import TrialRow
from app.studies.context import StudyContext
from app.studies.trials.report import with_result


def completed(
    study: StudyContext, reader: RecordReader, record: Record, trial: TrialRow, *, overwrite: bool
) -> TrialRow | None:
    """The trial as the row leaves it. None if it stays as it is; the findings say why."""
    findings, state = reader.findings, _state(reader, record, trial)
    if state is None:
        findings.leave_out(record.row, "without_result")
        return None
    if state == TrialState.CANCELLED:
        return trial._replace(state=state, finished_at=study.now)
    edits = _edits(reader, record, trial)
    if not overwrite and _were_suggested(edits, trial):
        edits = {}  # the sheet is older than the report of what was really run
    if record.row in findings.bad_rows or not reader.has_all_metrics(record, state):
        return None
    if not overwrite and any(_repeats(record, state, old) for old in trial.corrections or ()):
        findings.leave_out(record.row, "unchanged", "the result has since been corrected")
        return None
    try:
        result = _result(reader, record, trial, state, edits)
        ended, warnings = with_result(study, trial, result, overwrite=overwrite)
    except ResultConflict:
        _conflict(reader, record, trial, edits)
        return None
    except (Invalid, TooLarge, ValidationError) as error:
        known = explain(error.errors()) if isinstance(error, ValidationError) else error
        reader.problem(record, None, known.detail)
        return None
    if ended is trial:
        findings.leave_out(record.row, "unchanged")
        return None
    for name, value in edits.items():
        was = brief(trial.params.get(name))
        warnings.append(f"{brief(name)} was run as {brief(value)}, not {was}")
    for warning in warnings:
        findings.warn(f"row {record.row}: {warning}")
    return ended._replace(excluded=True) if record.excluded else ended


def _state(reader: RecordReader, record: Record, trial: TrialRow) -> TrialState | None:
    if record.state in INFORMATIVE:
        return record.state
    if not record.metrics.keys().isdisjoint(reader.definition.outcomes):
        is_as_stopped = trial.state == TrialState.STOPPED and record.metrics == trial.metrics
        return TrialState.STOPPED if is_as_stopped else TrialState.COMPLETED
    return record.state if record.state == TrialState.CANCELLED and trial.state in PENDING else None


def _is_same(seen: JsonScalar, original: JsonScalar) -> bool:
    if identity(seen) == identity(original):
        return True
    if isinstance(seen, bool) or isinstance(original, bool):
        return False
    return (
        isinstance(seen, int | float)
        and isinstance(original, int | float)
        and is_rounded(seen, original)
    )


def _edits(reader: RecordReader, record: Record, trial: TrialRow) -> Params:
    """The parameters that someone changed. An empty cell means that it ran as suggested."""
    edits: Params = {}
    compared = 0
    for name, index in reader.parameter_places.items():
        cell, column = record.cells[index], reader.parameters[name]
        if is_blank(cell):
            continue
        compared += 1
        try:
            value = column.read(cell)
        except ValueError as error:
            # The trial's own value may be a choice that the study has since dropped.
            if not means_nothing(cell) and not _shows(cell, trial.params.get(name)):
                reader.problem(record, index, str(error))
            continue
        if name not in trial.params or not _is_same(value, trial.params[name]):
            edits[name] = value
    is_doubtful = len(edits) * 2 > compared and not _were_suggested(edits, trial)
    if is_doubtful and not record.is_vouched_for:
        reader.problem(
            record,
            reader.trial_place,
            f"names a trial with other parameters, {brief(trial.params, 200)}. If the sheet is "
            'from another study, import it as history: columns={"quantiler_trial": null}',
        )
    return edits


def _were_suggested(edits: Params, trial: TrialRow) -> bool:
    suggested = trial.suggested_params or {}
    return all(name in suggested and _is_same(x, suggested[name]) for name, x in edits.items())


def _shows(cell: Cell, value: Any) -> bool:
    """Whether the cell is the value as exported, or as a spreadsheet then saved it."""
    text, exported = text_of(cell), text_of(note_cell(value))
    if text in (exported, fitted(exported), exported.replace("\0", "\ufffd")):
        return True
    if isinstance(value, bool):
        return text.lower() == exported
    originals = [value] if isinstance(value, int | float) else readings(exported).values()
    return any(_is_same(seen, each) for seen in readings(text).values() for each in originals)


def _result(
    reader: RecordReader, record: Record, trial: TrialRow, state: TrialState, edits: Params
) -> Result:
    """Whatever the sheet only shows is kept as the trial has it."""
    had, notes = trial.metrics or {}, trial.metadata or {}
    metrics = {
        name: had[name] if name in had and is_rounded(value, had[name]) else value
        for name, value in record.metrics.items()
    }
    if trial.state in REPORTED or trial.state == state:
        metrics = {name: x for name, x in had.items() if name not in reader.metric_places} | metrics
    is_new_reason = record.reason and not _shows(record.reason, trial.reason)
    reason = record.reason if is_new_reason else trial.reason
    return Result(
        metrics=metrics or None,
        failed=state == TrialState.FAILED,
        stopped=state == TrialState.STOPPED,
        reason=reason if state == TrialState.FAILED else None,
        params=edits or None,
        metadata={
            name: note
            for name, note in reader.notes(record).items()
            if name not in notes or not _shows(record.cells[reader.note_places[name]], notes[name])
        },
    )


def _repeats(record: Record, state: TrialState, earlier: Mapping[str, Any]) -> bool:
    had = earlier["metrics"]
    return state == earlier["state"] and all(
        name in had and is_rounded(value, had[name]) for name, value in record.metrics.items()
    )


def _conflict(reader: RecordReader, record: Record, trial: TrialRow, edits: Params) -> None:
    had = trial.metrics or {}
    places = [
        reader.metric_places[name]
        for name, value in record.metrics.items()
        if name not in had or not is_rounded(value, had[name])
    ]
    places += [reader.parameter_places[name] for name in edits]
    result = "a failure" if trial.state == TrialState.FAILED else brief(had, 200)
    reader.findings.conflict_count += 1
    reader.problem(
        record,
        next(iter(places), reader.state_place),
        f"differs from what trial {trial.number} already has ({result}); "
        "to correct that, give overwrite=true",
    )
