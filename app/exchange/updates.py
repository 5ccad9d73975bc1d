"""Applying a row to the trial that it is about, as in a sheet that was filled in."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from pydantic import ValidationError

from app.domain.base import Params
from app.domain.errors import Invalid, ResultConflict, TooLarge, brief
from app.domain.trials import INFORMATIVE, PENDING, REPORTED, Result, TrialState
from app.exchange.cells import is_blank, is_missing
from app.exchange.rows import Record, RecordReader
from app.exchange.values import is_same, shows
from app.storage import trials
from app.storage.rows import TrialRow
from app.studies.accounting.measured import Measured
from app.studies.trials.results import with_result

_DROP_NUMBERS = (
    "If the sheet is from another study, leave its numbers out with "
    '`columns={"quantiler_trial": null}`'
)
_REUSED_NUMBER = (
    "read as history: the trial of that number was created at another time, as happens when an "
    "older backup is restored"
)
_NO_TRIAL = "is not a trial of this study; leave the cell empty to add the row as history"


def update_numbered(reader: RecordReader, records: Sequence[Record]) -> None:
    """Apply each row that has a trial's number.

    If that trial was lost when an older backup was restored, the row's number is cleared instead.
    """
    study, diagnostics, column = reader.study, reader.diagnostics, reader.trial_column
    numbers = [record.number for record in records if record.number is not None]
    known = {x.number: x for x in trials.get_many(study.connection, study.key, numbers)}
    times = {_to_milliseconds(trial.created_at) for trial in known.values()}
    answered: dict[int, Record] = {}
    for record in records:
        if record.number is None:
            continue
        row, trial, first = record.row, known.get(record.number), answered.get(record.number)
        if trial:
            is_other = record.created_at not in (None, _to_milliseconds(trial.created_at))
        else:
            # With the time of a trial that is here, the number is a typing mistake.
            is_new_time = record.created_at is not None and record.created_at not in times
            is_other = is_new_time or record.may_precede_restore
        if is_other and record.names_this_study:
            record.number = None
            diagnostics.warn_row(row, _REUSED_NUMBER)
        elif is_other and record.metrics:
            cause = f"names a trial that was created at another time. {_DROP_NUMBERS}"
            diagnostics.problem(row, column, cause)
        elif diagnostics.is_bad(row):
            continue
        elif not trial:
            diagnostics.problem(row, column, _NO_TRIAL)
        elif first and first.row.cells == row.cells:
            diagnostics.skip_row(row, "unchanged")
        elif first and (record.metrics or update(reader, record, trial)):
            advice = "; leave the cell empty to add a replicate" if record.metrics else ""
            diagnostics.problem(row, column, f"is in row {first.row.number} too{advice}")
        elif not first and (update(reader, record, trial) or record.metrics):
            answered[trial.number] = record


def _to_milliseconds(time: datetime) -> datetime:
    return time.replace(microsecond=time.microsecond // 1_000 * 1_000)


def update(reader: RecordReader, record: Record, trial: TrialRow) -> bool:
    """Set the record's `change`, and return whether it has one. If not, the diagnostics say why."""
    diagnostics, state = reader.diagnostics, _state(reader, record, trial)
    if state == TrialState.CANCELLED:
        ended = trial._replace(state=state, finished_at=reader.study.now)
    elif state:
        ended = _ended(reader, record, trial, state)
    elif trial.state in PENDING and (block := _block(record, trial)) != trial.block:
        ended = trial._replace(block=block)
    else:
        ended = trial
    if diagnostics.is_bad(record.row):
        return False
    if record.excluded not in (None, trial.excluded):
        ended = ended._replace(excluded=bool(record.excluded))
        diagnostics.warn_row(record.row, f"{'now' if record.excluded else 'no longer'} excluded")
    if ended is trial:
        diagnostics.skip_row(record.row, "unchanged" if state else "without_result")
        return False
    record.change = trial, ended
    return True


def _state(reader: RecordReader, record: Record, trial: TrialRow) -> TrialState | None:
    """Return the state in which the row ends the trial, if it does."""
    if record.state in INFORMATIVE:
        return record.state
    if record.has_result:
        had = _reported(reader, trial).metrics
        is_as_stopped = trial.state == TrialState.STOPPED and record.metrics == had
        return TrialState.STOPPED if is_as_stopped else TrialState.COMPLETED
    return record.state if record.state == TrialState.CANCELLED and trial.state in PENDING else None


def _ended(reader: RecordReader, record: Record, trial: TrialRow, state: TrialState) -> TrialRow:
    """Return the trial with the row's result: the same object if that changes nothing."""
    diagnostics, overwrite, row = reader.diagnostics, reader.options.overwrite, record.row
    edits = _edits(reader, record, trial)
    if not overwrite and _were_suggested(edits, trial):
        edits = {}  # the sheet is older than the report of what was really run
    if diagnostics.is_bad(row):
        return trial
    flags = reader.result_flags(record, state, may_lack=trial.state == TrialState.COMPLETED)
    if not flags:
        return trial
    if not overwrite and _is_outdated(record, state, trial):
        diagnostics.warn_row(row, "the result has since been corrected")
        return trial
    # Adding what a trial lacks is no correction, with or without `overwrite`.
    flags["partial"] |= trial.lacks_metrics and state == TrialState.COMPLETED
    overwrite |= state == trial.state and not edits and _only_adds_errors(record, trial)
    try:
        result = _result(reader, record, trial, flags, edits)
        ended, warnings = with_result(reader.study, trial, result, overwrite=overwrite)
    except ResultConflict:
        _report_conflict(reader, record, trial, edits)
        return trial
    except (Invalid, TooLarge, ValidationError) as error:
        reader.refuse(row, error)
        return trial
    if trial.unconfirmed and ended.metrics != trial.metrics:  # a correction ends the hold
        had, has = trial.metrics or {}, ended.metrics or {}
        held = [name for name in trial.unconfirmed if has.get(name) == had.get(name)]
        ended = ended._replace(unconfirmed=held or None)
    for name, value in edits.items():
        was = brief(trial.params.get(name))
        warnings.append(f"{brief(name)} was run as {brief(value)}, not {was}")
    if ended is not trial:
        diagnostics.warn(*(f"row {row.number}: {warning}" for warning in warnings))
    return ended


def _reported(reader: RecordReader, trial: TrialRow) -> Measured:
    return Measured.of(trial).without(reader.definition.formulas)


def _block(record: Record, trial: TrialRow) -> str | None:
    """Return the row's block; or the trial's, if the cell is empty or only shows that."""
    return trial.block if not record.block or shows(record.block, trial.block) else record.block


def _edits(reader: RecordReader, record: Record, trial: TrialRow) -> Params:
    """Return the parameters that someone changed. An empty cell means that it ran as suggested."""
    edits: Params = {}
    row, columns = record.row, reader.parameter_columns
    cells = {name: cell for name, x in columns.items() if not is_blank(cell := row.cells[x.index])}
    for name, cell in cells.items():
        try:
            value = reader.parameters[name].read(cell)
        except ValueError as error:
            # The trial's own value may be one that today's definition has no room for.
            if not is_missing(cell) and not shows(cell, trial.params.get(name)):
                reader.diagnostics.unreadable(row, columns[name], error)
            continue
        if name not in trial.params or not is_same(value, trial.params[name]):
            edits[name] = value
    if record.number is None or _were_suggested(edits, trial):
        return edits
    other = f"names a trial with other parameters, {brief(trial.params, 200)}"
    if record.may_precede_restore and not reader.options.overwrite:
        cause = (
            f"{other}, and may be from before this study was restored. If so, empty this cell to "
            "add the row as a new trial; if it is this trial, use `overwrite=true`"
        )
        reader.diagnostics.problem(row, reader.trial_column, cause)
    elif len(edits) * 2 > len(cells) and not record.names_this_study:
        reader.diagnostics.problem(row, reader.trial_column, f"{other}. {_DROP_NUMBERS}")
    return edits


def _were_suggested(edits: Params, trial: TrialRow) -> bool:
    suggested = trial.suggested_params or {}
    return all(name in suggested and is_same(x, suggested[name]) for name, x in edits.items())


def _result(
    reader: RecordReader, record: Record, trial: TrialRow, flags: dict[str, Any], edits: Params
) -> Result:
    """Return the row's result. What the sheet only shows rounded is kept as the trial has it."""
    had, metadata = _reported(reader, trial), trial.metadata or {}
    kept = {name for name in record.metrics if record.repeats(name, had)}
    if reader.options.overwrite:  # a standard error may have been deleted
        kept -= (reader.sem_columns.keys() & had.sem.keys()) - record.sem.keys()
    given = Measured(record.metrics, record.sem, record.censored)
    if trial.state in REPORTED or (trial.state == TrialState.STOPPED and flags["stopped"]):
        given = had.without(reader.metric_columns).updated(given)
    metrics, sem, censored = given.updated(had.without(had.metrics.keys() - kept))
    is_new_reason = record.reason and not shows(record.reason, trial.reason)
    reason = record.reason if is_new_reason else trial.reason
    unchanged = reader.shown_metadata(record.row, metadata)
    return Result(
        metrics=metrics or None,
        sem=sem or None,
        censored=censored or None,
        block=_block(record, trial),
        **flags,
        reason=reason if flags["failed"] else None,
        params=edits or None,
        metadata={k: x for k, x in reader.metadata(record.row).items() if k not in unchanged},
    )


def _only_adds_errors(record: Record, trial: TrialRow) -> bool:
    """Whether the row has the trial's results, and standard errors where the trial has none."""
    had = Measured.of(trial)
    both = had._replace(sem=record.sem | had.sem)
    is_same_run = trial.block in (None, _block(record, trial))
    return is_same_run and both != had and all(record.repeats(x, both) for x in record.metrics)


def _is_outdated(record: Record, state: TrialState, trial: TrialRow) -> bool:
    """Whether the row has a result that was corrected, and not the one that took its place."""

    def repeats(was: TrialRow) -> bool:
        is_alike = state == was.state and _block(record, was) == was.block
        return is_alike and all(record.repeats(name, Measured.of(was)) for name in record.metrics)

    return any(map(repeats, before_corrections(trial))) and not repeats(trial)


def before_corrections(trial: TrialRow) -> list[TrialRow]:
    """Return the trial with each of the results that it had before."""
    return [
        Measured(was["metrics"], was.get("sem", {}), was.get("censored", {})).into(
            trial._replace(state=was["state"], block=was.get("block", trial.block))
        )
        for was in trial.corrections or ()
    ]


def _report_conflict(reader: RecordReader, record: Record, trial: TrialRow, edits: Params) -> None:
    had = Measured.of(trial)
    columns = [reader.metric_columns[x] for x in record.metrics if not record.repeats(x, had)]
    columns += [reader.parameter_columns[name] for name in edits]
    result = "a failure" if trial.state == TrialState.FAILED else had.as_text()
    if reader.block_column and trial.block not in (None, _block(record, trial)):
        columns.append(reader.block_column)
        result += f" in block {brief(trial.block)}"
    cause = (
        f"differs from what trial {trial.number} already has ({result}); "
        "to correct that, use `overwrite=true`"
    )
    column = next(iter(columns), reader.state_column)
    reader.diagnostics.problem(record.row, column, cause, "overwrite")
