"""What a table's rows say to a study: their points, their results, and which trials they name."""

import re
from collections.abc import Container, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from pydantic import TypeAdapter, ValidationError

from app.domain.base import JsonScalar, Params, ParamValue, identity
from app.domain.errors import Invalid, QuantilerError, ResultConflict, brief
from app.domain.metrics import Side
from app.domain.trials import INFORMATIVE, PENDING, Block, TrialState
from app.domain.validation import explain
from app.exchange.cells import TRUTHS, Cell, Column, Row, is_blank, is_missing, normalized, text_of
from app.exchange.headers import ANY, GOAL_BY_PLACE, matched, state_in
from app.exchange.numbers import (
    NumberColumn,
    interpretations,
    is_infinite,
    is_percentage,
    is_rounded,
)
from app.exchange.options import ImportOptions
from app.exchange.reports import ImportReport
from app.exchange.table import Table
from app.exchange.values import ParameterColumn, metadata_value, shows
from app.storage import archive, trial_pages
from app.storage.rows import Change
from app.studies import definition_history
from app.studies.accounting.measured import Measured
from app.studies.context import StudyContext

PREVIEWED = 20
_RECENT_RESULTS = 100
_UNKNOWN_STATE = "is no known state; say in `values` whether it is completed, failed or cancelled"
_BLOCK: TypeAdapter[str] = TypeAdapter(Block)
_EXACT_TIME = re.compile(r"[0-9-]{10}[T ][0-9:]{8}\.[0-9]{3,9}(Z|[+-][0-9:]{5})")
_EXCLUDES = TRUTHS | dict.fromkeys(["x", "exclude", "excluded", "✓", "✔"], True)


class PointReader:
    """Reads the parameters in a table's rows."""

    def __init__(self, table: Table, study: StudyContext, options: ImportOptions) -> None:
        self.table, self.study, self.options = table, study, options
        self.definition, self.diagnostics = study.definition, table.diagnostics
        declared, dropped = study.definition.parameters, definition_history.dropped_choices(study)
        self.parameter_columns = table.named("parameter")
        numeric = [x for name, x in self.parameter_columns.items() if declared[name].is_numeric]
        measured = [column for column in table.columns if column.role in ("metric", "sem")]
        self.number_format = table.number_format(numeric + measured)
        self.parameters = {
            name: ParameterColumn(
                self.number_format, name, table.cells(x), declared[name], dropped.get(name, ())
            )
            for name, x in self.parameter_columns.items()
        }
        for name, reader in self.parameters.items():
            self._warn_of_fractions(name, reader.numbers)
        for header in (column.header for column in table.named("metadata").values()):
            if matched(ANY.parameter, header) or GOAL_BY_PLACE.fullmatch(header):
                self.diagnostics.warn(f"column {brief(header)}: is not in the study's definition")

    def was_listed(self, name: str, value: ParamValue) -> bool:
        """Whether an earlier definition had this choice."""
        return identity(value) in self.parameters[name].dropped

    def require_parameters(self, but: Container[str] = ()) -> None:
        """Refuse a table that lacks a column for a parameter that is always active."""
        needed = (x for x, each in self.definition.parameters.items() if not each.when)
        self.table.require("parameter", [name for name in needed if name not in but])

    def point(self, row: Row) -> tuple[Params, list[str]]:
        """Return the active parameters' values, and the names of those that have none."""
        point: Params = {}
        missing, parameters = [], self.definition.parameters
        for name in self.definition.evaluation_order:
            column = self.parameter_columns.get(name)
            cell = row.cells[column.index] if column else None
            if not parameters[name].is_active(point):
                if not is_missing(cell):
                    self.diagnostics.warn_row(row, f"{brief(name)} is inactive, so it was left out")
            elif not column:
                missing.append(name)
            else:
                try:
                    point[name] = self.parameters[name].read(cell)
                except ValueError as error:
                    if is_blank(cell) or (self.parameters[name].numbers and is_missing(cell)):
                        missing.append(name)
                    else:
                        self.diagnostics.unreadable(row, column, error)
        return point, missing

    def report_missing(self, row: Row, names: Sequence[str]) -> None:
        """Make a problem of each of these parameters, for which the row has no value."""
        for name in names:
            cause = f"has no value for {brief(name)}"
            self.diagnostics.problem(row, self.parameter_columns.get(name), cause)

    def report(self, added: int, updated: int = 0, **fields: Any) -> ImportReport:
        """Return the import's report, or raise for problems that the caller did not ask to skip."""
        diagnostics = self.diagnostics
        report = ImportReport(
            **self.table.report(),
            **fields,
            imported=added + updated,
            added=added,
            updated=updated,
            unchanged=diagnostics.left_out["unchanged"],
            without_result=diagnostics.left_out["without_result"],
            filtered=self.table.filtered,
            skipped=len(diagnostics.bad_rows),
            dry_run=self.options.dry_run,
            decimal=self.number_format.mark,
        )
        if not report.problem_count or self.options.on_invalid == "skip":
            return report
        error = ResultConflict if set(diagnostics.mends) == {"overwrite"} else Invalid
        detail = (
            f"Nothing was imported: {diagnostics.summary()}. `on_invalid=skip` imports the rest."
        )
        if any(not (each.value or "").isascii() for each in report.problems):
            detail += f" {self.table.encoding_warning}"
        raise error(
            detail.strip(), **report.model_dump() | {"imported": 0, "added": 0, "updated": 0}
        )

    def _warn_of_fractions(self, name: str, numbers: NumberColumn | None) -> None:
        if numbers and numbers.is_in_fractions and not self.options.percent:
            self.diagnostics.warn(
                f"{brief(name)}: percentages were read as fractions, 62% as 0.62; "
                "to read it as 62, use `percent=points`"
            )


@dataclass(slots=True, eq=False)
class Record:
    """What a row says, apart from its parameters, and what importing it does."""

    row: Row
    number: int | None = None
    """The trial of this study that the row is about."""
    is_exported: bool = False
    """The row names a study, so it comes from one of our sheets."""
    names_this_study: bool = False
    created_at: datetime | None = None
    """When the trial was created, by the sheet. With the number, it identifies the trial."""
    may_precede_restore: bool = False
    """The study gave this number out again after a restore, and the row does not say when."""
    state: TrialState | None = None
    metrics: dict[str, float] = field(default_factory=dict)
    sem: dict[str, float] = field(default_factory=dict)
    censored: dict[str, Side] = field(default_factory=dict)
    has_result: bool = False
    """Whether a declared metric is among `metrics`."""
    block: str | None = None
    reason: str | None = None
    unconfirmed: Sequence[str] = ()
    """The metrics that were on hold when the row was exported."""
    excluded: bool | None = None
    """None if the table has no such column."""
    change: Change | None = None
    """The trial that the row adds or updates, before and after."""

    def repeats(self, name: str, had: Measured) -> bool:
        """Whether the row has that metric as it was stored. It may leave out a standard error."""
        if name not in had.metrics or self.censored.get(name) != had.censored.get(name):
            return False
        is_same = is_rounded(self.metrics[name], had.metrics[name])
        if is_same and name in self.sem:
            return name in had.sem and is_rounded(self.sem[name], had.sem[name])
        return is_same


class RecordReader(PointReader):
    """Reads the results in a table's rows too, and which trials they are about."""

    def __init__(self, table: Table, study: StudyContext, options: ImportOptions) -> None:
        super().__init__(table, study, options)
        definition, tool = study.definition, table.tool
        self._origins = dict(archive.records(study.connection, study.key, archive.ORIGIN))
        self.trial_column, self.state_column = table.column_of("trial"), table.column_of("state")
        self.block_column = table.column_of("block")
        self._study_column, self._excluded = table.column_of("study"), table.column_of("excluded")
        # A tool's own columns for the state and the reason are metadata as well.
        self.metadata_columns = table.named("metadata")
        self.metadata_columns |= {name: x for name, x in table.named("state").items() if name}
        self._reasons = [*table.named("reason").values(), *table.matching(tool.reason)]
        self._unconfirmed = table.matching("quantiler_unconfirmed")
        self._created = table.matching("quantiler_created_at")
        self._times = [column for pattern in tool.times for column in table.matching(pattern)]
        self._durations = {x: self._results("duration", x) for x in table.matching(tool.duration)}
        self.metric_columns = table.named("metric")
        for name in definition.formulas:
            if self.metric_columns.pop(name, None) and not self._study_column:
                self.diagnostics.warn(
                    f"{brief(name)}: is computed by its formula, and was not read"
                )
        usual = _usual_values(study)
        self.metrics = {
            name: self._results(name, column, usual.get(name, ()))
            for name, column in self.metric_columns.items()
        }
        for name, numbers in self.metrics.items():
            self._warn_of_fractions(name, numbers)
        self.sem_columns = {
            name: x for name, x in table.named("sem").items() if name in self.metrics
        }
        self._errors = {name: self._results(name, x) for name, x in self.sem_columns.items()}
        table.warn_of_blocks()
        # Rows that name their trial need only their results.
        if not self.trial_column:
            self.require_parameters()
        has_some = not self.metric_columns.keys().isdisjoint(definition.reported)
        if options.blank != "queue" and not (has_some and (options.partial or self.trial_column)):
            advice = "; if it comes later, use `partial=true`" if has_some else ""
            table.require("metric", definition.reported, advice)

    def record(self, row: Row) -> Record:
        """Read a row. Its problems go into the diagnostics."""
        record, problem = Record(row), self.diagnostics.problem
        self._read_origin(record)
        if self.state_column and not is_missing(cell := row.cells[self.state_column.index]):
            record.state = state_in(cell, self.table.tool)
            if record.state is None:
                problem(row, self.state_column, _UNKNOWN_STATE, "values")
        record.reason = next(filter(None, _texts(row, self._reasons)), None)
        for name, column in self.metric_columns.items():
            self._read_metric(record, name, column)
        record.has_result = not record.metrics.keys().isdisjoint(self.definition.reported)
        for text in _texts(row, self._unconfirmed):
            record.unconfirmed = [name for name in record.metrics if f", {name}, " in f", {text}, "]
        if self.block_column and not is_blank(cell := row.cells[self.block_column.index]):
            try:
                record.block = _BLOCK.validate_python(str(text_of(cell)))
            except ValidationError as error:
                cause = explain(error.errors(), "block").detail
                problem(row, self.block_column, f"is no block's name ({cause})")
        if self._excluded:
            cell = row.cells[self._excluded.index]
            word = normalized(text_of(cell)).replace(",", ".")
            record.excluded = False if is_missing(cell) else _EXCLUDES.get(word)
            if record.excluded is None:
                problem(row, self._excluded, "is neither true nor false", "values")
        return record

    def metadata(self, row: Row) -> dict[str, JsonScalar]:
        """Return the row's metadata."""
        return {
            name: metadata_value(cell, self.number_format)
            for name, column in self.metadata_columns.items()
            if not is_blank(cell := row.cells[column.index])
        }

    def shown_metadata(self, row: Row, metadata: dict[str, Any]) -> set[str]:
        """Return the keys of a trial's metadata whose values the row shows."""
        columns = ((name, x) for name, x in self.metadata_columns.items() if name in metadata)
        return {name for name, x in columns if shows(row.cells[x.index], metadata[name])}

    def seconds(self, row: Row) -> float | None:
        """Return how long the row's trial took, if the row says."""
        with suppress(ValueError, TypeError):
            start, end = map(datetime.fromisoformat, _texts(row, self._times))
            if start <= end:
                return (end - start).total_seconds()
        for column, numbers in self._durations.items():
            try:
                if (seconds := float(numbers.read(row.cells[column.index]))) >= 0:
                    return seconds
            except ValueError as error:
                if isinstance(row.cells[column.index], float):  # a number of unknown unit
                    self.diagnostics.unreadable(row, column, error)
        return None

    def result_flags(
        self, record: Record, state: TrialState, *, may_lack: bool = False
    ) -> dict[str, Any] | None:
        """Return the flags of a `Result` in that state, or None if the row lacks metrics for it."""
        is_completed, is_stopped = state == TrialState.COMPLETED, state == TrialState.STOPPED
        needed = self.definition.reported if is_completed else self.study.compiled.goal_inputs
        missing = [x for x in needed if x not in record.metrics and (is_completed or is_stopped)]
        is_partial = bool(missing) and is_completed and record.has_result
        was_partial = record.is_exported and record.state == TrialState.COMPLETED
        if not missing or (is_partial and (self.options.partial or may_lack or was_partial)):
            failed = state == TrialState.FAILED
            return {"failed": failed, "stopped": is_stopped, "partial": is_partial}
        for name in missing:
            cause = f"is no result, and a {state} trial needs its {brief(name)}"
            cause += "; if that comes later, use `partial=true`" if is_partial else ""
            column = self.metric_columns.get(name)
            self.diagnostics.problem(record.row, column, cause, "partial" if is_partial else None)
        return None

    def refuse(self, row: Row, error: QuantilerError | ValidationError) -> None:
        """Make a row's problem of the error that the same trial would get as JSON."""
        known = explain(error.errors()) if isinstance(error, ValidationError) else error
        self.diagnostics.problem(row, None, known.detail)

    def _results(self, name: str, column: Column, usual: Sequence[float] = ()) -> NumberColumn:
        cells = self.table.cells(column)
        return NumberColumn(self.number_format, name, cells, usual, is_result=True)

    def _read_origin(self, record: Record) -> None:
        """Read which trial of which study the row names."""
        row, column = record.row, self._study_column
        named = normalized(text_of(row.cells[column.index])) if column else ""
        record.is_exported = bool(named)
        if not self.trial_column or is_missing(cell := row.cells[self.trial_column.index]):
            return
        number = min(interpretations(text_of(cell)).values(), default=-1)
        is_inherited = number < self._origins.get(named, -1)
        record.names_this_study = named == self.study.row.id or is_inherited
        if named and not record.names_this_study:
            self.diagnostics.warn_row(row, "exported from another study, so read as history")
            return
        if 0 <= number < 2**53 and number == int(number):
            record.number = int(number)
        else:
            self.diagnostics.problem(row, self.trial_column, "is not a trial's number")
        # A spreadsheet may have cut the time, or shifted it.
        for text in filter(_EXACT_TIME.match, _texts(row, self._created)):
            with suppress(ValueError):
                record.created_at = datetime.fromisoformat(text)
        is_reused = named in self._origins and not is_inherited
        record.may_precede_restore = is_reused and record.created_at is None

    def _read_metric(self, record: Record, name: str, column: Column) -> None:
        row, is_program = record.row, self.table.tool.is_program
        cell = row.cells[column.index]
        is_nan = record.state == TrialState.COMPLETED and text_of(cell).lower() == "nan"
        if is_program and (is_nan or is_infinite(cell)):  # the run diverged
            if name in self.definition.reported and record.state in (None, *INFORMATIVE):
                record.state = TrialState.FAILED
                record.reason = record.reason or f"{name} is {text_of(cell)}"
            return
        if is_missing(cell):
            return
        is_binary = name in self.definition.binary_metrics
        try:
            value, sem, side = self.metrics[name].read_result(cell, is_binary=is_binary)
        except ValueError as error:
            if state_in(cell) == TrialState.FAILED:
                record.state = TrialState.FAILED
            # EDBO+ writes PENDING for a result that is still to come.
            elif record.state != TrialState.FAILED and state_in(cell) not in PENDING:
                self.diagnostics.unreadable(row, column, error)
            return
        if (errors := self.sem_columns.get(name)) and not is_missing(row.cells[errors.index]):
            try:
                sem = self._standard_error(name, row.cells[errors.index], cell, sem)
            except ValueError as error:
                self.diagnostics.unreadable(row, errors, error)
        record.metrics[name] = value
        if sem is not None:
            record.sem[name] = sem
        if side:
            record.censored[name] = side

    def _standard_error(self, name: str, cell: Cell, result: Cell, inline: float | None) -> float:
        """Read a cell of the metric's `sem` column. `inline` is what followed ± in the result."""
        sem = float(self._errors[name].read(cell))
        if sem < 0:
            raise ValueError("is negative, which no standard error is")
        if inline is not None and not is_rounded(sem, inline):
            raise ValueError("differs from the standard error in the result's cell; keep one")
        if (
            sem
            and is_percentage(cell) != is_percentage(result)
            and self.options.percent != "points"
        ):
            raise ValueError("must be a percentage if its result is one, and only then")
        return sem


def _texts(row: Row, columns: Sequence[Column]) -> list[str]:
    return [str(text_of(row.cells[column.index])) for column in columns]


def _usual_values(study: StudyContext) -> dict[str, list[float]]:
    """Return each declared metric's bounds, target and latest values, which show its scale."""
    latest = trial_pages.Selection((TrialState.COMPLETED,), sort="-number")
    recent = trial_pages.page(study.connection, study.key, latest, None, _RECENT_RESULTS)
    results = [x.metrics for x in recent if x.metrics and not (x.excluded or x.unconfirmed)]
    return {
        name: [x for x in (metric.min, metric.max, metric.target) if x is not None]
        + [metrics[name] for metrics in results if name in metrics]
        for name, metric in study.definition.outcomes.items()
    }
