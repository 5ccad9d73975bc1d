"""Rows that become new trials."""

import json
from hashlib import blake2b

from pydantic import ValidationError

from app.domain.errors import Invalid, TooLarge, brief
from app.domain.trials import INFORMATIVE, NewTrial, TrialState
from app.domain.validation import explain
from app.exchange.importing.records import Record, RecordReader
from app.storage.rows import TrialRow
from app.studies.context import StudyContext
from app.studies.trials import additions

_FOR_BLANKS = {"skip": None, "queue": TrialState.QUEUED, "fail": TrialState.FAILED}


def drafted(
    study: StudyContext, reader: RecordReader, record: Record, blank: str
) -> TrialRow | None:
    """None for a row that is left out or has a problem; the reader's findings say which."""
    findings = reader.findings
    state = _state(reader, record, blank)
    if state is None and record.row not in findings.bad_rows:
        findings.leave_out(record.row, "without_result", "no result, so not imported")
        return None
    point, missing = reader.point(record)
    if record.row in findings.bad_rows or state is None:
        return None
    if missing and (state != TrialState.COMPLETED and (record.state or not point)):
        # Optuna has a trial's parameters only as far as its objective got.
        findings.leave_out(record.row, "without_result", "unfinished and without all parameters")
        return None
    for name in missing:
        reader.problem(record, reader.parameter_places.get(name), f"has no value for {brief(name)}")
    if not reader.has_all_metrics(record, state) or missing:
        return None
    try:
        given = NewTrial(
            params=point,
            metrics=record.metrics if record.metrics and state in INFORMATIVE else None,
            failed=state == TrialState.FAILED,
            stopped=state == TrialState.STOPPED,
            reason=record.reason if state == TrialState.FAILED else None,
            metadata=reader.notes(record) or None,
        )
        trial, warnings = additions.draft(study, given)
    except (Invalid, TooLarge, ValidationError) as error:
        known = explain(error.errors()) if isinstance(error, ValidationError) else error
        reader.problem(record, None, known.detail)
        return None
    for warning in warnings:
        findings.warn(f"row {record.row}: {warning}")
    return trial._replace(excluded=True) if record.excluded else trial


def _state(reader: RecordReader, record: Record, blank: str) -> TrialState | None:
    has_result = not record.metrics.keys().isdisjoint(reader.definition.outcomes)
    if record.state in (TrialState.COMPLETED, TrialState.FAILED):
        return record.state
    if record.state == TrialState.STOPPED:
        return record.state if has_result else None
    # Another tool's running trial shows its latest value; in our sheets someone has filled it in.
    if has_result and (record.state in (None, TrialState.QUEUED) or record.is_exported):
        return TrialState.COMPLETED
    if record.state == TrialState.QUEUED:
        return record.state
    return _FOR_BLANKS[blank] if record.state is None else None


def fingerprint(trial: TrialRow, row: int | None) -> str:
    """Equal for rows that say the same, however the file was saved. Receipts store it."""
    notes = {
        name: float(note) if type(note) is int and abs(note) < 2**53 else note
        for name, note in (trial.metadata or {}).items()
    }
    # Well under the fifteen digits that a spreadsheet keeps, so that its rounding does not show.
    said = [row, trial.state] + [
        {name: f"{x:.10g}" if isinstance(x, float) else x for name, x in values.items()}
        for values in (trial.params, trial.metrics or {}, notes)
    ]
    return blake2b(json.dumps(said, sort_keys=True).encode(), digest_size=8).hexdigest()
