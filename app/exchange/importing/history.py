"""Rows that become new trials."""

from typing import NamedTuple

from pydantic import ValidationError

from app.domain.errors import Invalid, TooLarge
from app.domain.trials import INFORMATIVE, NewTrial, TrialState
from app.domain.validation import explain
from app.exchange.importing.records import Record, RecordReader
from app.exchange.importing.repeats import fingerprint
from app.storage.rows import TrialRow
from app.studies.context import StudyContext
from app.studies.trials import additions

_FOR_BLANKS = {"skip": None, "queue": TrialState.QUEUED, "fail": TrialState.FAILED}


class Addition(NamedTuple):
    record: Record
    trial: TrialRow
    fingerprint: str


def drafted(study: StudyContext, reader: RecordReader, record: Record) -> Addition | None:
    """None for a row that is left out or has a problem; the reader's findings say which."""
    findings = reader.findings
    state = _state(reader, record)
    if state is None and record.row not in findings.bad_rows:
        cause = record.state if record.state and reader.has_result(record) else "no result"
        findings.leave_out(record.row, "without_result", f"{cause}, so not imported")
        return None
    point, missing = reader.point(record.row, record.cells)
    if record.row in findings.bad_rows or state is None:
        return None
    if missing and (state != TrialState.COMPLETED and (record.state or not point)):
        # Optuna has a trial's parameters only as far as its objective got.
        findings.leave_out(record.row, "without_result", "unfinished and without all parameters")
        return None
    reader.refuse_gaps(record.row, record.cells, missing)
    if not (ending := reader.ending(record, state)) or missing:
        return None
    try:
        given = NewTrial(
            params=point,
            metrics=record.metrics if record.metrics and state in INFORMATIVE else None,
            reason=record.reason if state == TrialState.FAILED else None,
            metadata=reader.notes(record) or None,
            **ending,
        )
        trial, warnings = additions.draft(study, given)
    except (Invalid, TooLarge, ValidationError) as error:
        known = explain(error.errors()) if isinstance(error, ValidationError) else error
        reader.problem(record, None, known.detail)
        return None
    for warning in warnings:
        findings.warn(f"row {record.row}: {warning}")
    trial = trial._replace(excluded=True) if record.excluded else trial
    return Addition(record, _timed(reader, record, trial), fingerprint(study, trial, record.row))


def _timed(reader: RecordReader, record: Record, trial: TrialRow) -> TrialRow:
    """History was never handed out, so where time is the cost it has its duration as a metric."""
    metrics = trial.metrics or {}
    is_needed = reader.definition.cost == "duration" and trial.state in INFORMATIVE
    if not is_needed or "duration" in metrics or "duration" in reader.definition.outcomes:
        return trial
    if (seconds := reader.durations.seconds(record.cells)) is None:
        reader.findings.note(record.row, "no cost, for lack of seconds in a column 'duration'")
        return trial
    return trial._replace(metrics=metrics | {"duration": seconds})


def _state(reader: RecordReader, record: Record) -> TrialState | None:
    has_result = reader.has_result(record)
    if record.state in (TrialState.COMPLETED, TrialState.FAILED):
        return record.state
    if record.state == TrialState.STOPPED:
        return record.state if has_result else None
    # Another tool's running trial shows its latest value; in our sheets someone has filled it in.
    if has_result and (record.state in (None, TrialState.QUEUED) or record.is_exported):
        return TrialState.COMPLETED
    if record.state is not None:
        return record.state if record.state == TrialState.QUEUED else None
    return _FOR_BLANKS[reader.options.blank or reader.columns.tool.blank]
