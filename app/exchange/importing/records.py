"""The results in a table's rows, and which trials they are about."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from app.domain.base import JsonScalar
from app.domain.errors import brief
from app.domain.trials import TrialState
from app.exchange.formats.cells import Cell, is_blank, loose, means_nothing, text_of
from app.exchange.importing.points import PointReader
from app.exchange.options import ImportOptions
from app.exchange.parsing.columns import Columns
from app.exchange.parsing.durations import Durations
from app.exchange.parsing.numbers import readings
from app.exchange.parsing.rows import aligned_rows
from app.exchange.parsing.states import is_excluded, state_in
from app.exchange.parsing.values import NumberColumn, note_in
from app.exchange.reports import Mend
from app.studies.context import StudyContext
from app.studies.trials.imports import Background

_UNKNOWN_STATE = "is no known state; say in `values` whether it is completed, failed or cancelled"


@dataclass(slots=True)
class Record:
    """What a row says, apart from its parameters, whose reading depends on what it is for."""

    row: int
    cells: list[Cell]
    number: int | None = None
    """The trial of this study that the row is about."""
    is_vouched_for: bool = False
    """The row names this study."""
    is_exported: bool = False
    state: TrialState | None = None
    metrics: dict[str, float] = field(default_factory=dict)
    reason: str | None = None
    excluded: bool | None = None
    """None if the table has no such column."""


class RecordReader(PointReader):
    def __init__(
        self, columns: Columns, study: StudyContext, options: ImportOptions, background: Background
    ) -> None:
        definition, tool = study.definition, columns.tool
        super().__init__(columns, definition, options)
        self.options, self._study_id, self._earlier_ids = options, study.row.id, background.ids
        self._needs = {
            TrialState.COMPLETED: definition.reported,
            TrialState.STOPPED: sorted(study.compiled.goal_inputs),
        }
        self.trial_place, self.state_place = columns.place("trial"), columns.place("state")
        self._study, self._excluded = columns.place("study"), columns.place("excluded")
        # A tool's own columns for the state and the reason are metadata as well.
        self.note_places = columns.named("metadata")
        self.note_places |= {name: i for name, i in columns.named("state").items() if name}
        self._reason = self.note_places.get(tool.reason or "", columns.place("reason"))
        self.metric_places = columns.named("metric")
        for name in definition.formulas:
            if self.metric_places.pop(name, None) is not None and self._study is None:
                self.findings.warn(f"{brief(name)}: is computed by its formula, and was not read")
        self.metrics = {
            name: NumberColumn(
                columns.cells(i), self.notation, options.percent, background.usual.get(name, ())
            )
            for name, i in self.metric_places.items()
        }
        for name, column in self.metrics.items():
            self._warn_of_fractions(name, column)
        self.durations = Durations(columns, self.notation)
        self._require_columns()

    def problem(
        self, record: Record, index: int | None, cause: str, mend: Mend | None = None
    ) -> None:
        self._problem(record.row, record.cells, index, cause, mend)

    def unreadable(self, record: Record, index: int, error: ValueError) -> None:
        self.findings.unreadable(record.row, self.table.label(index), record.cells[index], error)

    def records(self) -> Iterator[Record]:
        for row, cells in aligned_rows(self.table, self.findings):
            record = Record(row, cells)
            self._read_origin(record)
            self._read_result(record)
            yield record

    def notes(self, record: Record) -> dict[str, JsonScalar]:
        return {
            name: note_in(record.cells[index], self.notation)
            for name, index in self.note_places.items()
            if not is_blank(record.cells[index])
        }

    def has_result(self, record: Record) -> bool:
        return not record.metrics.keys().isdisjoint(self.definition.reported)

    def ending(
        self, record: Record, state: TrialState, *, may_lack: bool = False
    ) -> dict[str, Any] | None:
        """The flags of a result in that state. None, and problems, if the row lacks too much."""
        missing = [name for name in self._needs.get(state, ()) if name not in record.metrics]
        is_partial = bool(missing) and state == TrialState.COMPLETED and self.has_result(record)
        was_partial = record.is_exported and record.state == TrialState.COMPLETED
        if missing and not (is_partial and (self.options.partial or may_lack or was_partial)):
            for name in missing:
                cause = f"is no result, and a {state} trial needs its {brief(name)}"
                cause += "; if that comes later, use `partial=true`" if is_partial else ""
                place = self.metric_places.get(name)
                self.problem(record, place, cause, "partial" if is_partial else None)
            return None
        is_failed, is_stopped = state == TrialState.FAILED, state == TrialState.STOPPED
        return {"failed": is_failed, "stopped": is_stopped, "partial": is_partial}

    def _require_columns(self) -> None:
        """Rows that name their trial need not repeat its parameters, nor the metrics it has."""
        reported = self.definition.reported
        has_some = not self.metric_places.keys().isdisjoint(reported)
        if self.trial_place is None:
            self.require_parameters()
        may_lack = has_some and (self.options.partial or self.trial_place is not None)
        if self.options.blank != "queue" and not may_lack:
            advice = "; if it comes later, use `partial=true`" if has_some else ""
            self.columns.require([("metric", name) for name in reported], advice)

    def _read_origin(self, record: Record) -> None:
        named = "" if self._study is None else loose(text_of(record.cells[self._study]))
        record.is_exported = bool(named)
        if self.trial_place is None or means_nothing(cell := record.cells[self.trial_place]):
            return
        number = min(readings(text_of(cell)).values(), default=-1)
        record.is_vouched_for = named == self._study_id or number < self._earlier_ids.get(named, -1)
        if named and not record.is_vouched_for:
            self.findings.note(record.row, "exported from another study, so read as history")
        elif 0 <= number < 2**53 and number == int(number):
            record.number = int(number)
        else:
            self.problem(record, self.trial_place, "is not a trial's number")

    def _read_result(self, record: Record) -> None:
        cells = record.cells
        if self.state_place is not None and not means_nothing(cells[self.state_place]):
            record.state = state_in(cells[self.state_place], self.columns.tool)
            if record.state is None:
                self.problem(record, self.state_place, _UNKNOWN_STATE, "values")
        for name, index in self.metric_places.items():
            if not means_nothing(cells[index]):
                try:
                    record.metrics[name] = float(self.metrics[name].read(cells[index]))
                except ValueError as error:
                    if state_in(cells[index]) == TrialState.FAILED:
                        record.state = TrialState.FAILED
                    elif record.state != TrialState.FAILED:
                        self.unreadable(record, index, error)
        if self._reason is not None:
            record.reason = str(text_of(cells[self._reason])) or None
        if self._excluded is not None:
            record.excluded = is_excluded(cells[self._excluded])
            if record.excluded is None:
                self.problem(record, self._excluded, "is neither true nor false", "values")
